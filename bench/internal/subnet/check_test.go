package subnet

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

func TestCheckAgreesWithWalkingEveryPair(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var sound, looping, cyclic int
	for i := range 600 {
		f := randomFabric(r)
		lfts := routed(t, f, MinHop, uint8(r.IntN(2)))
		for range r.IntN(12) {
			s := r.IntN(len(lfts))
			lfts[s][r.IntN(len(lfts[s]))] = units.Port(r.IntN(f.Switches[s].Ports + 2))
		}
		report := checkStatic(f, lfts)
		unreachable, loops, waits := everyPair(f, lfts)
		require.Equal(t, unreachable, report.Unreachable, "fabric %d", i)
		require.Equal(t, loops, report.ForwardingLoops, "fabric %d", i)
		require.Equal(t, waits.cyclic(), report.CreditLoop != nil, "fabric %d", i)
		for j, c := range report.CreditLoop {
			require.True(t, waits[[2]Channel{c, report.CreditLoop[(j+1)%len(report.CreditLoop)]}], "fabric %d", i)
		}
		require.Len(t, report.UnreachableSamples, int(min(unreachable, MaxSamples)))
		for _, p := range report.UnreachableSamples {
			_, err := Trace(f, lfts, f.Hosts[p.Source].LID, p.DLID)
			require.Error(t, err)
		}
		looping, cyclic = looping+min(loops, 1), cyclic+min(len(report.CreditLoop), 1)
		if report.OK() {
			sound++
		}
	}
	assert.Greater(t, min(sound, looping, cyclic-looping), 5, "every verdict occurs")
}

func TestTrace(t *testing.T) {
	f := cabled(2, []int{0, 1, 1}, [2]int{0, 1})
	f.Switches[1].Aggregation = &topology.AggregationNode{Port: 4}
	lfts := routed(t, f, MinHop, 0)
	for lids, want := range map[[2]units.LID][]Hop{
		{1, 3}: {{0, 1, 2}, {1, 3, 2}},
		{4, 5}: {{0, 0, 2}, {1, 3, 0}},
		{1, 6}: {{0, 1, 2}, {1, 3, 4}},
	} {
		hops, err := Trace(f, lfts, lids[0], lids[1])
		require.NoError(t, err)
		assert.Equal(t, want, hops)
	}
	_, err := Trace(f, lfts, 1, 7)
	assert.ErrorIs(t, err, ErrUnknownLID)
	_, err = Trace(f, nil, 1, 3)
	assert.ErrorIs(t, err, ErrNoRoute)
	assert.EqualValues(t, 6, checkStatic(f, nil).Unreachable)

	for port, want := range map[units.Port]string{
		255: `no route from LID 1 to LID 3: switch "s1" has no entry for it`,
		0:   "which is the switch itself",
		9:   "port 9, which has no cable",
		1:   `port 1, which leads to "h1"`,
		3:   `forwarding loop from LID 1 to LID 3: "s0" port 2 -> "s1" port 3 -> "s0"`,
	} {
		lfts[1][3] = port
		_, err := Trace(f, lfts, 1, 3)
		assert.ErrorContains(t, err, want)
	}
	lfts[1][3] = 3
	assert.Equal(t, 1, checkStatic(f, lfts).ForwardingLoops)
}

func TestHostWithoutACable(t *testing.T) {
	f := cabled(1, []int{0, 0, 0})
	f.Cables = f.Cables[:2]
	assert.EqualValues(t, 4, checkStatic(f, routed(t, f, FTree, 0)).Unreachable)
	_, err := MulticastTree(f, Tables{}, Policy{}, []int{0, 2})
	assert.ErrorContains(t, err, `"h2" has no cable`)
}
