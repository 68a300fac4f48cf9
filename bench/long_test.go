package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// The engine keeps short times and sums, which it must carry over every 2³¹ cycles.
func TestOccupancyIsRightOverSeconds(t *testing.T) {
	s, err := bench.Parse("long.yaml", []byte(`
chip: {ports: 2, vls: 1}
host: {buffer: 4160B, withhold: [{from: 0s, until: 5.5s}]}
traffic: [{pattern: shift, from: 0, messages: 6, start: 2.5s}]
run: {warmup: 0s, duration: 6s}`))
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 6, r.Packets.Delivered)

	// One packet has credit. For half the run, three wait in the egress queue and two at the input.
	in, out := r.Ports[0].VLs[0], r.Ports[1].VLs[0]
	assert.InEpsilon(t, 2*4160/2, in.Input.Mean, 1e-6)
	assert.EqualValues(t, 2*4160, in.Input.P99)
	assert.InEpsilon(t, 3*4122/2, out.Egress.Mean, 1e-6)
}
