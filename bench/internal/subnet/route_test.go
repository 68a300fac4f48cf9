package subnet

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

type spec = topology.FatTreeSpec

func TestTreesGetShortestPathsWithoutLoops(t *testing.T) {
	trees := map[string]*topology.Topology{
		"single":        must(topology.Single(8, 0)),
		"director":      must(topology.Director()),
		"a100 2":        must(topology.SuperPODA100(2)),
		"a100 7":        must(topology.SuperPODA100(7)),
		"h100":          must(topology.SuperPODH100(4, 127)),
		"partly filled": must(topology.FatTree(spec{Ports: 8, Hosts: 77, Levels: 3})),
		"split":         must(topology.FatTree(spec{Ports: 8, Levels: 2, Split: true})),
		"3 to 1":        must(topology.FatTree(spec{Ports: 8, Levels: 3, Oversubscription: 3, Parallel: 2})),
		"empty leaf":    cabled(5, []int{0, 0, 1, 1}, [2]int{0, 3}, [2]int{0, 4}, [2]int{1, 3}, [2]int{1, 4}, [2]int{2, 3}, [2]int{2, 4}),
		"host on spine": cabled(4, []int{2, 0, 1}, [2]int{0, 2}, [2]int{0, 3}, [2]int{1, 2}, [2]int{1, 3}, [2]int{3, 3}),
	}
	for name, f := range trees {
		for _, engine := range engines {
			t.Run(name+"/"+string(engine), func(t *testing.T) {
				lfts := routed(t, f, engine, 0)
				report := checkStatic(f, lfts)
				assert.True(t, report.OK(), "%+v", report)
				assert.Zero(t, detours(t, f, lfts, 1+len(f.Hosts)/20))
				for s, sw := range f.Switches {
					hops, err := Trace(f, lfts, f.Hosts[len(f.Hosts)-1].LID, sw.LID)
					require.NoError(t, err)
					require.Equal(t, Hop{s, hops[len(hops)-1].In, 0}, hops[len(hops)-1])
				}
			})
		}
	}
}

func TestFTreeSharesNoCableInAShift(t *testing.T) {
	for _, c := range []struct {
		*topology.Topology
		lmc  uint8
		want int
	}{
		{must(topology.Director()), 0, 1},
		{must(topology.SuperPODH100(2, 0)), 0, 1},
		{must(topology.SuperPODA100(4)), 0, 1},
		{must(topology.FatTree(spec{Ports: 12, Levels: 2, Parallel: 3})), 1, 1},
		{must(topology.FatTree(spec{Ports: 6, Levels: 3})), 2, 1},
		{must(topology.FatTree(spec{Ports: 10, Levels: 3})), 0, 1},
		{must(topology.FatTree(spec{Ports: 12, Levels: 3, Parallel: 2})), 1, 1},
		{must(topology.FatTree(spec{Ports: 12, Levels: 3, Parallel: 3})), 0, 1},
		{must(topology.FatTree(spec{Ports: 12, Levels: 2, Oversubscription: 2})), 0, 2},
		{must(topology.FatTree(spec{Ports: 8, Levels: 3, Oversubscription: 3})), 0, 3},
	} {
		t.Run(fmt.Sprintf("%d hosts on %d switches", len(c.Hosts), len(c.Switches)), func(t *testing.T) {
			lfts, peers := routed(t, c.Topology, FTree, c.lmc), c.Peers()
			for path := range units.LID(1) << c.lmc {
				most := 0
				for shift := 1; shift < len(c.Hosts); shift++ {
					most = max(most, busiest(c.Topology, peers, lfts, path, shift))
				}
				assert.Equal(t, c.want, most, "path %d", path)
			}
		})
	}
}

func TestRing(t *testing.T) {
	f := must(topology.Ring(8, 5, 10))
	lfts := routed(t, f, MinHop, 0)
	assert.Len(t, checkStatic(f, lfts).CreditLoop, 5)
	assert.Zero(t, detours(t, f, lfts, 1))

	lfts = routed(t, f, UpDn, 0)
	assert.True(t, checkStatic(f, lfts).OK())
	assert.Equal(t, 8, detours(t, f, lfts, 1))
	assert.Equal(t, []int{0}, rootsOf(f))
}

func TestRefusals(t *testing.T) {
	ring5, ring6 := must(topology.Ring(8, 5, 5)), must(topology.Ring(8, 6, 6))
	twoParts := cabled(4, []int{0, 1, 2, 3}, [2]int{0, 1}, [2]int{2, 3})
	_, err := route(ring5, MinHop)
	assert.ErrorContains(t, err, "has no LID")
	for _, c := range []struct {
		*topology.Topology
		engine Engine
		roots  []int
		want   string
	}{
		{ring5, FTree, nil, "on the same level; use updn$"},
		{ring6, FTree, nil, "no path that goes up and then down .*; use updn$"},
		{must(topology.Ring(8, 12, 12)), UpDn, []int{0, 3, 6, 9}, "no path that goes up and then down .*; use updn without roots"},
		{twoParts, UpDn, []int{0}, `no root is in the part of the fabric that has "s2"`},
		{ring5, UpDn, []int{5}, "root 5 is not one of the 5 switches"},
		{ring5, MinHop, []int{0}, "minhop has no roots"},
		{ring5, "best", nil, "use auto, minhop, updn or ftree"},
		{ring5, "dor", nil, "give the tables that OpenSM made with it"},
	} {
		require.NoError(t, AssignLIDs(c.Topology, 0))
		_, err := route(c.Topology, c.engine, c.roots...)
		require.Error(t, err, c.want)
		assert.Regexp(t, c.want, err.Error())
	}
}

func TestAHostsLIDsCrossDifferentSpines(t *testing.T) {
	f := must(topology.FatTree(spec{Ports: 16, Levels: 2, Parallel: 2}))
	for _, engine := range engines {
		lfts, peers := routed(t, f, engine, 2), f.Peers()
		for _, host := range f.Hosts[8:] {
			spines := map[int]bool{}
			for path := range units.LID(4) {
				ports, _ := walk(f, peers, lfts, 0, host.LID+path)
				spines[ports[1].Switch] = true
			}
			require.Len(t, spines, 4, "%s to %s", engine, host.Name)
		}
	}
}

func TestEnginesLoadUplinksEqually(t *testing.T) {
	f := must(topology.FatTree(spec{Ports: 8, Levels: 2}))
	for _, engine := range engines {
		table, lids := routed(t, f, engine, 0)[0], map[units.Port]int{}
		for _, host := range f.Hosts[4:] {
			lids[table[host.LID]]++
		}
		assert.Equal(t, map[units.Port]int{5: 7, 6: 7, 7: 7, 8: 7}, lids, engine)
	}
}

func TestRandomFabrics(t *testing.T) {
	t.Parallel()
	r, trees := rand.New(rand.NewPCG(1, 1)), 0
	for i := range 400 {
		f := randomFabric(r)
		lfts := routed(t, f, MinHop, uint8(r.IntN(2)))
		require.Zero(t, detours(t, f, lfts, 1), "fabric %d", i)
		apart, _, _ := everyPair(f, lfts)
		for _, c := range []struct {
			engine Engine
			roots  []int
		}{{UpDn, nil}, {FTree, nil}, {UpDn, []int{r.IntN(len(f.Switches)), r.IntN(len(f.Switches))}}} {
			lfts, err := route(f, c.engine, c.roots...)
			if err != nil {
				require.True(t, c.engine == FTree || c.roots != nil, "fabric %d: %v", i, err)
				continue
			}
			if c.engine == FTree {
				trees++
			}
			unreachable, _, waits := everyPair(f, lfts)
			require.Equal(t, apart, unreachable, "fabric %d, %v", i, c)
			require.False(t, waits.cyclic(), "fabric %d, %v", i, c)
		}
	}
	assert.Greater(t, trees, 50)
}

func BenchmarkFTree40960Hosts(b *testing.B) {
	f := must(topology.FatTree(spec{Ports: 64, Hosts: 40960, Levels: 3}))
	for b.Loop() {
		routed(b, f, FTree, 0)
	}
	b.ReportMetric(float64(len(f.Switches)), "switches")
}

func BenchmarkCheck40960Hosts(b *testing.B) {
	f := must(topology.FatTree(spec{Ports: 64, Hosts: 40960, Levels: 3}))
	lfts := routed(b, f, FTree, 0)
	for b.Loop() {
		require.True(b, checkStatic(f, lfts).OK())
	}
}
