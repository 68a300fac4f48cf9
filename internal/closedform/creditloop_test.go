package closedform_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

func oneFlow(t *testing.T, sets ...string) (*bench.Scenario, closedform.Hop) {
	t.Helper()
	s, err := bench.Parse("test", []byte(`
chip: {ports: 4}
links: [{name: long, hosts: 2, length: 100m, medium: fibre}]
traffic: [{from: 2, to: 1, load: 1, size: 4096}]
run: {warmup: 50us, duration: 2ms}`), sets...)
	require.NoError(t, err)
	hop, found := closedform.Binding(closedform.Hops(s.Network(), s.Demands()), closedform.IntoSwitch)
	require.True(t, found)
	return s, hop
}

func TestTheClosedFormPredictsTheModel(t *testing.T) {
	for _, sets := range [][]string{
		{"chip.buffer.per_vl=16KiB"},
		{"chip.buffer.per_vl=16KiB", "chip.forwarding=store-and-forward"},
		{"chip.buffer.per_vl=8KiB", "chip.preset=edr36"},
		{"chip.buffer.per_vl=8KiB", "traffic.size=256", "run.duration=300us"},
		{"chip.buffer.per_vl=128KiB", "links.long.length=500m"},
		{"chip.buffer.per_vl=512KiB", "links.long.length=500m"},
	} {
		s, hop := oneFlow(t, sets...)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		assert.InEpsilon(t, r.Traffic[0].Throughput, hop.Throughput(hop.Capacity), 0.01, "%v", sets)
	}
}

func TestBufferIsTheLeastThatGivesAThroughput(t *testing.T) {
	_, hop := oneFlow(t)
	assert.Equal(t, "host2 to switch0 port 3, VL0", hop.Name)
	for _, want := range []float64{0.1, 0.5, 0.99, 1} {
		size, ok := hop.Buffer(want)
		assert.True(t, ok)
		assert.GreaterOrEqual(t, hop.Throughput(size), want)
		assert.Less(t, hop.Throughput(size-1), want)
	}
	_, far := oneFlow(t, "links.long.length=1km")
	_, ok := far.Buffer(0.99)
	assert.False(t, ok, "the credit limit binds")
}

func TestPFCHeadroomAddsUpTheStandardsTerms(t *testing.T) {
	_, hop := oneFlow(t)
	// 50 bytes a nanosecond; 513 ns of fibre and 55.6 ns of PHY and FEC each way.
	want := closedform.Headroom{Cable: 51300, PHY: 5560, Frames: 2*4182 + 84, Response: 463360 / 8}
	assert.Equal(t, want, closedform.PFCHeadroom(hop.Link))
	assert.Equal(t, units.Bytes(123228), want.Total())
}

func TestTheWarningOfTheCreditLimitGivesWhatALinkCarries(t *testing.T) {
	for _, length := range []string{"260m", "400m", "1km"} {
		s, _ := oneFlow(t, "chip.buffer.per_vl=1MiB", "links.long.length="+length)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		assert.Contains(t, r.Warnings[0], fmt.Sprintf("at most about %.0f%%", 100*r.Traffic[0].Throughput))
	}
}
