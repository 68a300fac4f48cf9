package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
)

func TestFilledInFabricsBuildTheSameNetwork(t *testing.T) {
	t.Parallel()
	for seed := range testenv.Pick[uint64](25, 100) {
		text := randscenario.Fabric(seed)
		s, err := bench.Parse("s.yaml", []byte(text))
		require.NoError(t, err, text)
		require.NoError(t, s.Network().Validate(), text)
		filled, err := s.MarshalJSON()
		require.NoError(t, err)
		again, err := bench.Parse("s.json", filled)
		require.NoError(t, err, text)
		require.Equal(t, s.Network(), again.Network(), text)
	}
}

func TestStimulusCrossesAFabric(t *testing.T) {
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte("from,to,size,start\n0,15,8192,0us\n9,2,100,0us\n"), 0o600))
	for _, c := range []struct {
		stimulus           string
		delivered, dropped int
	}{
		{"traffic: [{pattern: all-to-all, messages: 15, qps: 4}]", 16 * 15, 0},
		{"traffic: [{pattern: ping-pong, offset: 8, messages: 2}]", 16 * 2 * 2, 0},
		{"traffic: [{pattern: multicast, from: '0,7,15', to: '7,8,12', messages: 1}]", 3 + 2 + 3, 0},
		{"packets: [{from: 0, dlid: 0xC001}, {from: host3, to: host12}]", 2 + 1, 0},
		{fmt.Sprintf("traffic: [{flows: %q}]", flows), 3, 0},
		{"traffic: [{partition: blue, from: 14-15, to: 0, messages: 1}]", 2, 0},
		{"traffic: [{partition: blue, from: 14, to: 15, messages: 1}]", 0, 1},
		{"packets: [{from: 14, to: 0, pkey: 0x8005}, {from: 14, to: 0, partition: blue}]", 1, 1},
	} {
		s, err := bench.Parse("s.yaml", []byte(c.stimulus), "chip.ports=4",
			"fabric={topology: fat-tree, levels: 3, lmc: 1, groups: {0xC001: [5, 14]}, partitions: [{name: blue, pkey: 5, full: 0, limited: 14-15}]}")
		require.NoError(t, err, c.stimulus)
		r, err := bench.Run(t.Context(), s, bench.Options{Check: true})
		require.NoError(t, err)
		assert.EqualValues(t, c.delivered, r.Packets.Delivered, c.stimulus)
		assert.EqualValues(t, c.dropped, r.Packets.Dropped, c.stimulus)
	}
}
