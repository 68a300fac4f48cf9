package subnet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/bench/internal/topology/topologytest"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// uniform returns the most pairs of a host and another's LID on one cable between switches.
func uniform(f *topology.Topology, lfts topology.LFTs) (most int) {
	peers, load := f.Peers(), map[Channel]int{}
	for from := range f.Hosts {
		for _, to := range f.Hosts {
			for path := range units.LID(1) << to.LMC {
				ports, _ := walk(f, peers, lfts, from, to.LID+path)
				for _, c := range ports[:len(ports)-1] {
					load[c]++
					most = max(most, load[c])
				}
			}
		}
	}
	return most
}

func TestIrregularTreesAreJoinedWithoutLoopsAndFTreeBeatsMinHop(t *testing.T) {
	t.Parallel()
	pivoted := 0
	for seed := range testenv.Pick[uint64](40, 1000) {
		f := topologytest.Irregular(seed)
		require.NoError(t, AssignLIDs(f, uint8(seed%4/3)))
		load := map[Engine]int{MinHop: uniform(f, routed(t, f, MinHop, 0))}
		for _, engine := range []Engine{UpDn, FTree} {
			tables, err := Route(f, Policy{Engine: engine, AdaptiveSLs: everySL})
			require.NoError(t, err, "seed %d", seed)
			require.True(t, CheckTables(f, tables).OK(), "seed %d, %s", seed, engine)
			load[engine] = uniform(f, tables.LFTs)
		}
		require.LessOrEqual(t, load[FTree], min(load[MinHop], load[UpDn]), "seed %d", seed)
		pivoted += len(newGraph(f).defaultRanking().pivots)
	}
	assert.Greater(t, pivoted, 10)
}

func TestFTreeIsNoWorseThanMinHopOnABuiltInTreeWithRemainders(t *testing.T) {
	for _, s := range []spec{
		{Ports: 6, Levels: 2, Oversubscription: 1.5, Hosts: 7},
		{Ports: 8, Levels: 3, Oversubscription: 5. / 3, Hosts: 11},
		{Ports: 12, Levels: 2, Oversubscription: 1.5, Parallel: 2, Hosts: 14},
		{Ports: 12, Levels: 3, Oversubscription: 1.5, Hosts: 100},
	} {
		f := must(topology.FatTree(s))
		assert.LessOrEqual(t, uniform(f, routed(t, f, FTree, 0)), uniform(f, routed(t, f, MinHop, 0)), "%+v", s)
	}
}

// shuffled returns a built-in tree as a dump might give it: the same hosts, with the switches in any order.
func shuffled(f *topology.Topology, random *rand.Rand) *topology.Topology {
	out, place := *f, random.Perm(len(f.Switches))
	out.Regular, out.Switches, out.Cables = false, slices.Clone(f.Switches), slices.Clone(f.Cables)
	for s, sw := range f.Switches {
		sw.GUID = topology.GUID(random.Uint64())
		out.Switches[place[s]] = sw
	}
	for c := range out.Cables {
		for side, end := range out.Cables[c].Ends {
			if f.IsSwitch(end.Node) {
				out.Cables[c].Ends[side].Node = sim.NodeID(place[end.Node])
			}
		}
	}
	return &out
}

func TestFTreeSharesNoCableInAShiftHoweverATreeIsNumbered(t *testing.T) {
	for _, s := range []spec{{Ports: 12, Levels: 2, Parallel: 3}, {Ports: 6, Levels: 3}, {Ports: 8, Levels: 3, Parallel: 2}} {
		f := shuffled(must(topology.FatTree(s)), rand.New(rand.NewPCG(1, 1)))
		lfts, peers := routed(t, f, FTree, 1), f.Peers()
		for shift := 1; shift < len(f.Hosts); shift++ {
			for path := range units.LID(2) {
				require.LessOrEqual(t, busiest(f, peers, lfts, path, shift), 1, "%+v, shift %d of path %d", s, shift, path)
			}
		}
		last := f.Hosts[len(f.Hosts)-1].LID
		first, _ := walk(f, peers, lfts, 0, last)
		second, _ := walk(f, peers, lfts, 0, last+1)
		assert.NotEqual(t, first[1].Switch, second[1].Switch, "a host's LIDs cross different spines")
	}
}

// hostsOnSpines has two pods of two leaves and two spines, two cores, and a host on a spine of each plane.
func hostsOnSpines() *topology.Topology {
	return cabled(10, []int{0, 0, 1, 1, 2, 2, 3, 3, 4, 7},
		[2]int{0, 4}, [2]int{0, 5}, [2]int{1, 4}, [2]int{1, 5}, [2]int{2, 6}, [2]int{2, 7}, [2]int{3, 6}, [2]int{3, 7},
		[2]int{4, 8}, [2]int{6, 8}, [2]int{5, 9}, [2]int{7, 9})
}

func TestHostsOnSpinesOfDifferentPlanesAreJoined(t *testing.T) {
	f := hostsOnSpines()
	require.NoError(t, AssignLIDs(f, 0))
	f.InferTiers()
	var tiers []topology.Tier
	for _, sw := range f.Switches {
		tiers = append(tiers, sw.Tier)
	}
	assert.Equal(t, "[leaf leaf leaf leaf spine spine spine spine core core]", fmt.Sprint(tiers))
	for _, p := range []Policy{{Engine: FTree}, {Engine: FTree, Roots: []int{8, 9}}, {Engine: UpDn, Roots: []int{8, 9}}} {
		tables, err := Route(f, p)
		require.NoError(t, err)
		report := CheckTables(f, tables)
		assert.True(t, report.OK(), "%+v", p)
		assert.EqualValues(t, 90, report.Pairs)
		assert.NoError(t, tables.Gap(f))
	}
	tables, err := Route(f, Policy{Engine: UpDn, Roots: []int{8, 9}, Literal: true})
	require.NoError(t, err)
	assert.EqualValues(t, 2, CheckTables(f, tables).Unreachable)
	assert.ErrorContains(t, tables.Gap(f), `"s4" and "s7"`)
}

func TestAutoTakesMinHopOnlyIfItIsBetterAndHasNoLoop(t *testing.T) {
	random, chosen := rand.New(rand.NewPCG(3, 3)), map[Engine]int{}
	for i := range 300 {
		f := randomFabric(random)
		if len(f.Hosts) < 2 || checkStatic(f, routed(t, f, MinHop, 0)).Unreachable > 0 {
			continue
		}
		tables, err := Route(f, Policy{Engine: Auto})
		require.NoError(t, err)
		require.True(t, CheckTables(f, tables).OK(), "fabric %d", i)
		chosen[tables.Engine]++
		for _, engine := range engines {
			if lfts, err := route(f, engine); err == nil && checkStatic(f, lfts).OK() {
				require.LessOrEqual(t, uniform(f, tables.LFTs), uniform(f, lfts), "fabric %d, %s", i, engine)
			}
		}
	}
	assert.Len(t, chosen, 3)
}

func TestARerouteMovesOnlyTheEntriesThatLostTheirPath(t *testing.T) {
	f := must(topology.FatTree(spec{Ports: 16, Levels: 2}))
	require.NoError(t, AssignLIDs(f, 0))
	var uplinks []int // of the first leaf
	for c, cable := range f.Cables {
		if cable.Ends[0].Node == 0 && f.IsSwitch(cable.Ends[1].Node) {
			uplinks = append(uplinks, c)
		}
	}
	steps, _, err := Timeline(f, []Change{
		{At: 0, Index: uplinks[0], Down: true}, {At: 10, Index: uplinks[3], Down: true}, {At: 20, Index: uplinks[0]}, {At: 30, Index: uplinks[3]},
	}, Managers{Nodes: []sim.NodeID{0}}, 4)
	require.NoError(t, err)
	for _, engine := range engines {
		whole, err := Route(f, Policy{Engine: engine})
		require.NoError(t, err)
		router, err := NewRouter(f, whole, Policy{Engine: engine})
		require.NoError(t, err)
		before := whole.LFTs
		for i, pulled := range []int{uplinks[0], uplinks[3]} {
			after, ends := router.Route(steps[i].View).LFTs, f.Cables[pulled].Ends
			for from := 0; from < len(f.Hosts); from += 8 {
				for _, to := range f.Hosts {
					old, _ := walk(f, f.Peers(), before, from, to.LID)
					now, _ := walk(f, f.Peers(), after, from, to.LID)
					broken := slices.Contains(old, Channel{0, ends[0].Port}) || slices.Contains(old, Channel{int(ends[1].Node), ends[1].Port})
					require.Equal(t, broken, !slices.Equal(old, now), "%s, step %d, host%d to %s", engine, i, from, to.Name)
				}
			}
			before = after
		}
		assert.Contains(t, router.Route(steps[2].View).LFTs[0], f.Cables[uplinks[0]].Ends[0].Port, "a cable that is back is used again")
		assert.Equal(t, whole.LFTs, router.Route(steps[3].View).LFTs)
	}
}

func TestThePivotIsNearTheHostsThatNeedIt(t *testing.T) {
	f := hostsOnSpines()
	f.Cables[8].Ends[0] = sim.End{Node: 6, Port: 4} // the host of spine 4 joins the one on spine 7 in the second pod
	f.Switches[6].Ports++
	path, last := walk(f, f.Peers(), routed(t, f, FTree, 0), 8, f.Hosts[9].LID)
	assert.Equal(t, f.HostNode(9), last)
	assert.Len(t, path, 3)
}
