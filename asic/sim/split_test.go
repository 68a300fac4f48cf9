package sim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cabled returns switches with so many hosts each, and cables between pairs of them.
func cabled(hosts []int, cables ...[2]NodeID) *Network {
	n := &Network{Switches: make([]Switch, len(hosts))}
	for s, count := range hosts {
		for range count {
			ends := [2]End{{Node: NodeID(s)}, {Node: n.HostNode(len(n.Hosts))}}
			if len(n.Hosts)%2 == 1 {
				slices.Reverse(ends[:])
			}
			n.Hosts, n.Links = append(n.Hosts, Host{}), append(n.Links, Link{Ends: ends})
		}
	}
	for _, c := range cables {
		n.Links = append(n.Links, Link{Ends: [2]End{{Node: c[0]}, {Node: c[1]}}})
	}
	return n
}

func ringOf(switches int) *Network {
	var cables [][2]NodeID
	for s := range switches {
		cables = append(cables, [2]NodeID{NodeID(s), NodeID((s + 1) % switches)})
	}
	return cabled(slices.Repeat([]int{1}, switches), cables...)
}

func TestSplitGivesEachWorkerLeavesAndSpines(t *testing.T) {
	var cables [][2]NodeID
	for leaf := range NodeID(4) {
		cables = append(cables, [2]NodeID{leaf, 4}, [2]NodeID{5, leaf})
	}
	assert.Equal(t, Split{
		Workers: 2, Worker: []int{0, 0, 1, 1, 0, 1}, Host: []int{0, 0, 0, 0, 1, 1, 1, 1},
		Sides: 2, Side: []int{0, 0, 0, 0, 1, 1},
	}, cabled([]int{2, 2, 2, 2, 0, 0}, cables...).Split(2))
}

func TestSplitHasTwoSidesOnlyIfNoCableJoinsOne(t *testing.T) {
	even, odd := ringOf(6).Split(3), ringOf(5).Split(5)
	assert.Equal(t, Split{Workers: 3, Worker: []int{0, 0, 1, 1, 2, 2}, Host: []int{0, 0, 1, 1, 2, 2}, Sides: 2, Side: []int{0, 1, 0, 1, 0, 1}}, even)
	assert.Equal(t, Split{Workers: 5, Worker: []int{0, 1, 2, 3, 4}, Host: []int{0, 1, 2, 3, 4}, Sides: 1, Side: make([]int, 5)}, odd)
	assert.Equal(t, 1, cabled([]int{1, 1}, [2]NodeID{0, 1}, [2]NodeID{1, 1}).Split(2).Sides, "a switch cabled to itself")
}

func TestSplitWeighsSwitchesByTheirCables(t *testing.T) {
	assert.Equal(t, []int{0, 1, 1, 1}, cabled([]int{6, 2, 2, 2}).Split(2).Worker)
}

func TestSplitLimitsTheWorkers(t *testing.T) {
	assert.Equal(t, Split{Workers: 1, Worker: []int{0}, Host: []int{0, 0}, Sides: 1, Side: []int{0}}, pair().Split(8))
	for asked, want := range map[int]int{-1: 1, 0: 1, 1: 1, 4: 4, 9: 4} {
		assert.Equal(t, want, ringOf(8).Split(asked).Workers, asked)
	}
	assert.Equal(t, MaxWorkers, ringOf(4*MaxWorkers).Split(2*MaxWorkers).Workers)
}

func TestSplitOfAnyNetworkKeepsItsPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 1))
	for range 500 {
		hosts := make([]int, 1+random.IntN(12))
		for i := range hosts {
			hosts[i] = random.IntN(5)
		}
		cables := make([][2]NodeID, random.IntN(len(hosts)+2))
		for i := range cables {
			cables[i] = [2]NodeID{NodeID(random.IntN(len(hosts))), NodeID(random.IntN(len(hosts)))}
		}
		n, asked := cabled(hosts, cables...), 1+random.IntN(8)
		s := n.Split(asked)
		require.Equal(t, s, n.Split(asked), "the bench and the engine each work it out")
		require.LessOrEqual(t, s.Workers, asked)
		require.GreaterOrEqual(t, slices.Min(s.Worker), 0)
		require.Equal(t, s.Workers-1, slices.Max(s.Worker))
		require.Equal(t, s.Sides-1, slices.Max(s.Side))
		for _, c := range cables {
			require.True(t, s.Sides == 1 || s.Side[c[0]] != s.Side[c[1]], "%v", cables)
		}
		want := []int{}
		for i, count := range hosts {
			want = append(want, slices.Repeat(s.Worker[i:i+1], count)...)
		}
		require.Equal(t, want, s.Host)
	}
}
