package subnet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

const everySL = 0xFFFF

// sweptAfter returns what a manager on host 0 makes of some changes, and the fabric that it finds.
func sweptAfter(t *testing.T, top *topology.Topology, engine Engine, changes ...Change) (Routing, View, *topology.Topology) {
	t.Helper()
	require.NoError(t, AssignLIDs(top, 0))
	tables, err := Route(top, Policy{Engine: engine, AdaptiveSLs: everySL})
	require.NoError(t, err)
	router, err := NewRouter(top, tables, Policy{Engine: engine, AdaptiveSLs: everySL})
	require.NoError(t, err)
	steps, _, err := Timeline(top, changes, Managers{Nodes: []sim.NodeID{top.HostNode(0)}}, 1)
	require.NoError(t, err)
	view, left := steps[0].View, *top
	left.Cables = nil
	for c, cable := range top.Cables {
		if view.Cables[c] {
			left.Cables = append(left.Cables, cable)
		}
	}
	return router.Route(view), view, &left
}

func TestFTreeSpreadsOverTheSpinesThatAreLeft(t *testing.T) {
	top, err := topology.FatTree(topology.FatTreeSpec{Ports: 36, Hosts: 648, Levels: 2, Oversubscription: 1, Parallel: 1})
	require.NoError(t, err)
	routing, _, _ := sweptAfter(t, top, FTree, Change{Switch: true, Index: 36, Down: true})
	assert.Equal(t, FTree, routing.Engine)
	for leaf := range 36 {
		up := make([]int, 18)
		for _, h := range top.Hosts {
			if port := routing.LFTs[leaf][h.LID]; port > 18 {
				up[port-19]++
				assert.Len(t, routing.Choices(leaf, h.LID), 17)
			}
		}
		assert.Zero(t, up[0])
		// A port has 38 or 39 of the 648 LIDs, less 1 or 2 of the leaf's own.
		assert.Subset(t, []int{36, 37, 38}, up[1:], "leaf %d", leaf)
	}
}

func TestDamagedFabricsAreRoutedWithoutLoops(t *testing.T) {
	random, fellBack := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 200 {
		top, err := topology.FatTree(topology.FatTreeSpec{Ports: 4, Hosts: 16, Levels: 3, Oversubscription: 1, Parallel: 1})
		require.NoError(t, err)
		var changes []Change
		for _, c := range random.Perm(len(top.Cables))[:1+round%10] {
			if top.Cables[c].Ends[1].Node != top.HostNode(0) {
				changes = append(changes, Change{Index: c, Down: true})
			}
		}
		if changes == nil {
			continue
		}
		engine := []Engine{FTree, UpDn, MinHop}[round%3]
		routing, view, left := sweptAfter(t, top, engine, changes...)
		if routing.Note != "" {
			fellBack++
		}
		found := int64(len(slices.DeleteFunc(slices.Clone(view.Hosts), func(there bool) bool { return !there })))
		report := CheckTables(left, routing.Tables)
		require.Equal(t, found*(found-1), report.Pairs-report.Unreachable, "round %d", round)
		if engine != MinHop || checkStatic(left, routing.LFTs).CreditLoop == nil {
			require.Nil(t, report.CreditLoop, "round %d", round)
		}
	}
	assert.Greater(t, fellBack, 10)
}

// Round a ring of four, opposite switches have two shortest paths, and the choice closes a circle.
func TestAChoiceThatClosesALoopIsFound(t *testing.T) {
	top, err := topology.Ring(4, 4, 4)
	require.NoError(t, err)
	require.NoError(t, AssignLIDs(top, 0))
	w := newPaths(newGraph(top), nil)
	tables := w.fill(newLeastLoaded(w), 9, everySL)
	static, err := route(top, UpDn)
	require.NoError(t, err)
	tables.LFTs = static
	assert.Nil(t, checkStatic(top, static).CreditLoop)
	assert.Len(t, CheckTables(top, tables).CreditLoop, 4)
}

func TestTimelineStopsAtItsLimit(t *testing.T) {
	top, err := topology.Single(4, 4)
	require.NoError(t, err)
	var changes []Change
	for i := range units.Cycle(4) {
		changes = append(changes, Change{At: 10 * i, Down: i%2 == 0})
	}
	_, outages, err := Timeline(top, changes, Managers{Nodes: []sim.NodeID{0}, SweepDelay: 1}, 4)
	require.NoError(t, err)
	assert.Equal(t, []sim.Outage{{Interval: sim.Interval{From: 0, Until: 11}}, {Interval: sim.Interval{From: 20, Until: 31}}}, outages)
	_, _, err = Timeline(top, changes, Managers{Nodes: []sim.NodeID{0}, SweepDelay: 1}, 3)
	assert.ErrorIs(t, err, ErrTooManySweeps)
}

// rerouted returns a policy's tables for a fabric, and what a manager on host 0 makes of some changes.
func rerouted(t *testing.T, top *topology.Topology, p Policy, changes ...Change) (whole Tables, _ Routing) {
	t.Helper()
	require.NoError(t, AssignLIDs(top, 0))
	whole, err := Route(top, p)
	require.NoError(t, err)
	router, err := NewRouter(top, whole, p)
	require.NoError(t, err)
	steps, _, err := Timeline(top, changes, Managers{Nodes: []sim.NodeID{top.HostNode(0)}}, 1)
	require.NoError(t, err)
	return whole, router.Route(steps[0].View)
}

func lose(s int) Change { return Change{Switch: true, Index: s, Down: true} }

func cut(top *topology.Topology, a, b sim.NodeID) Change {
	return Change{Down: true, Index: slices.IndexFunc(top.Cables, func(c topology.Cable) bool { return c.Ends[0].Node == a && c.Ends[1].Node == b })}
}

func TestAPivotStaysUnlessANoteSaysOtherwise(t *testing.T) {
	top, p := hostsOnSpines(), Policy{Engine: FTree}
	require.NoError(t, AssignLIDs(top, 0))
	pivots := newGraph(top).defaultRanking().pivots
	require.Equal(t, []int32{0}, pivots)

	_, routing := rerouted(t, top, p, lose(7)) // no host needs it now, but packets may be on their way through it
	assert.Equal(t, pivots, routing.ranking.pivots)
	assert.Empty(t, routing.Note)

	_, routing = rerouted(t, top, p, cut(top, 0, 4))
	assert.Contains(t, routing.Note, `turn at "s1"`)
}

func TestLiteralRootsRankWhatIsLeftAfresh(t *testing.T) {
	// Three leaves under the spines 3 and 4.
	top := cabled(5, []int{0, 1, 2}, [2]int{0, 3}, [2]int{1, 3}, [2]int{2, 3}, [2]int{0, 4}, [2]int{1, 4}, [2]int{2, 4})
	from := func(roots ...int) Policy { return Policy{Engine: UpDn, Roots: roots, Literal: true} }

	_, routing := rerouted(t, top, from(3), cut(top, 2, 3))
	assert.NoError(t, routing.Gap(top), "the leaf is now below the other spine")
	assert.Empty(t, routing.Note)

	_, routing = rerouted(t, top, from(3), lose(3))
	assert.NoError(t, routing.Gap(top))
	assert.Equal(t, MinHop, routing.Engine)
	assert.Contains(t, routing.Note, "none of updn's roots is left")

	_, routing = rerouted(t, top, from(3, 4), cut(top, 1, 3), cut(top, 2, 4))
	assert.Contains(t, routing.Note, `no route joins the hosts on "s1" and "s2"`)

	_, routing = rerouted(t, top, from(3, 4), lose(2))
	assert.Empty(t, routing.Note, "hosts that are lost need no route")
}

// withOpenSMRoots returns an imported tree whose spines OpenSM takes for the roots.
func withOpenSMRoots(t *testing.T) *topology.Topology {
	t.Helper()
	top := must(topology.FatTree(spec{Ports: 8, Levels: 2}))
	top.File, top.Regular = "dump", false
	require.Equal(t, []int{8, 9, 10, 11}, OpenSMRoots(top))
	return top
}

func TestOpenSMsRootsStayUnlessANoteSaysOtherwise(t *testing.T) {
	top := withOpenSMRoots(t)
	whole, routing := rerouted(t, top, Policy{Engine: UpDn}, lose(7))
	assert.Equal(t, whole.openSMLevel, routing.ranking.level, "a lost leaf is no reason for other roots")
	assert.Empty(t, routing.Note)

	_, routing = rerouted(t, top, Policy{Engine: UpDn}, cut(top, 1, 8), cut(top, 1, 9), cut(top, 2, 10), cut(top, 2, 11))
	assert.NoError(t, routing.Gap(top))
	assert.Contains(t, routing.Note, "from new roots")
}
