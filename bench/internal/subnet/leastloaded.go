package subnet

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// leastLoaded balances as OpenSM's minhop and updn do: each switch, on its own, gives each destination the port that has
// the fewest so far. Which cables end up sharing traffic then depends on the order of the destinations and on what is
// counted, so both follow OpenSM exactly.
type leastLoaded struct {
	*paths
	// count is the destinations by switch and port. The second holds those that only a pivot can reach,
	// which OpenSM does not route, so that they do not disturb the first.
	count [2][][256]int32

	// OpenSM gives an aggregation node as many LIDs as any adapter. The model has one, so the ports of the others are here.
	unmodelled map[[2]int32][]units.Port // by switch and destination
	used       []int32                   // by switch: the LIDs of the current adapter that go to it
}

func newLeastLoaded(w *paths) *leastLoaded {
	n := len(w.g.links)
	return &leastLoaded{
		paths: w, count: [2][][256]int32{make([][256]int32, n), make([][256]int32, n)},
		unmodelled: map[[2]int32][]units.Port{}, used: make([]int32, n),
	}
}

// adapter is a host or an aggregation node.
type adapter struct {
	port        units.Port // of its switch
	lid, lids   units.LID  // the first, and how many
	aggregation bool
}

// adapters returns those of switch d in the order of their ports.
func (g *graph) adapters(d int32) (list []adapter) {
	for _, h := range g.hosts[d] {
		_, port := g.attachment(h)
		list = append(list, adapter{port, g.Hosts[h].LID, 1 << g.Hosts[h].LMC, false})
	}
	if node := g.Switches[d].Aggregation; node != nil {
		list = append(list, adapter{node.Port, node.LID, 1, true})
	}
	slices.SortFunc(list, func(a, b adapter) int { return cmp.Compare(a.port, b.port) })
	return list
}

// order has the switches with most adapters first. OpenSM on a little-endian machine takes
// equals in the order of their GUIDs with the bytes reversed. Invented GUIDs decide nothing.
func (b *leastLoaded) order() (order []int32) {
	g, adapters := b.g, make([]int, len(b.g.links))
	for s := range int32(len(adapters)) {
		if adapters[s] = len(g.adapters(s)); adapters[s] > 0 {
			order = append(order, s)
		}
	}
	key := func(s int32) uint64 {
		if g.File == "" {
			return 0
		}
		return bits.ReverseBytes64(uint64(g.Switches[s].GUID))
	}
	slices.SortStableFunc(order, func(x, y int32) int { return cmp.Or(adapters[y]-adapters[x], cmp.Compare(key(x), key(y))) })
	return order
}

func (b *leastLoaded) choose(lfts topology.LFTs, path units.LID) {
	d := b.destination()
	adapters := b.g.adapters(d)
	for _, s := range b.paths.order[1:] {
		count := &b.count[0][s]
		if b.ranking.needsPivot(s, d) {
			count = &b.count[1][s]
		}
		for _, a := range adapters {
			switch ports := lfts[s][a.lid:]; {
			case path < a.lids:
				if ports[path] = b.keep(s, a.lid+path); ports[path] == units.NoPort {
					ports[path] = b.pick(s, count, ports[:path])
				}
				count[ports[path]]++
			case a.aggregation:
				key := [2]int32{s, d}
				if path == 1 {
					b.unmodelled[key] = []units.Port{ports[0]}
				}
				port := b.pick(s, count, b.unmodelled[key])
				b.unmodelled[key] = append(b.unmodelled[key], port)
				count[port]++
			}
		}
	}
}

// pick returns the least loaded port of switch s, and among equals the lowest. earlier is the ports of the
// adapter's lower LIDs. If there are any, a switch that none of them leads to comes first, and the search starts after the last.
func (b *leastLoaded) pick(s int32, count *[256]int32, earlier []units.Port) (best units.Port) {
	var start units.Port
	for _, port := range earlier {
		b.used[b.g.next[s][port]]++
		start = port + 1
	}
	least := int64(math.MaxInt64)
	for _, l := range b.choices[s] {
		cost := int64(count[l.port])<<16 | int64(l.port-start)
		if used := int64(b.used[l.to]); used > 0 {
			cost |= 1<<48 | used<<8
		}
		if cost < least {
			best, least = l.port, cost
		}
	}
	for _, port := range earlier {
		b.used[b.g.next[s][port]] = 0
	}
	return best
}
