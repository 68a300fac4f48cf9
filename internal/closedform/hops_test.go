package closedform_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// arrivals adds up the ticks for which each input VL receives.
type arrivals map[sim.Lane]units.Tick

func (a arrivals) Observe(e *sim.Event) {
	if e.Kind == sim.Receive {
		a[sim.Lane{End: sim.End{Node: e.Node, Port: e.Port}, VL: e.VL}] += e.Tail - e.Head
	}
}

func TestHopsCarryWhatAFabricDoes(t *testing.T) {
	for traffic, lmc := range map[string]int{
		"{pattern: uniform, from: 0-4, to: 3-7, load: 0.4}":          0,
		"{pattern: shift, offset: 3, load: 0.4, sl: 1}":              0,
		"{pattern: hotspot, load: 0.15}":                             0,
		"{pattern: multicast, from: '0,1,5', to: 1-6, load: 0.2}":    0,
		"{pattern: shift, from: 0-2, offset: 4, load: 0.4}":          1,
		"{pattern: shift, from: 0-2, offset: 4, load: 0.45, qps: 3}": 1,
	} {
		s, err := bench.Parse("test", fmt.Appendf(nil, `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2, routing: minhop, lmc: %d}
traffic: [%s]
run: {warmup: 0us, duration: 300us}`, lmc, traffic))
		require.NoError(t, err)
		seen := arrivals{}
		r, err := bench.Run(t.Context(), s, bench.Options{Probe: seen})
		require.NoError(t, err)
		hops := closedform.Hops(s.Network(), s.Demands())
		assert.Len(t, hops, len(seen), traffic)
		for _, h := range hops {
			busy := float64(seen[sim.Lane{End: h.Receiver, VL: h.VL}]) / float64(r.Cycles.Tick())
			assert.Positive(t, busy, "%s: %s", traffic, h.Name)
			assert.InDelta(t, busy, h.Load, 0.035, "%s: %s", traffic, h.Name)
		}
	}
}

func BenchmarkHopsOfUniformTraffic(b *testing.B) {
	s, err := bench.Parse("test", []byte("{fabric: {topology: fat-tree, hosts: 8192, levels: 3}, traffic: [{pattern: uniform}]}"))
	require.NoError(b, err)
	net := s.Network()
	for b.Loop() {
		closedform.Hops(net, s.Demands())
	}
}
