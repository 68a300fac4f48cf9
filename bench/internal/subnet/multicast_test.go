package subnet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/bench/internal/topology/topologytest"
)

func TestMulticastReachesEachMemberOnceAndAddsNoLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for i := range 300 {
		f, p := randomFabric(r), Policy{Engine: UpDn}
		switch i % 30 {
		case 0:
			f, p.Engine = must(topology.FatTree(spec{Ports: 6, Levels: 3})), FTree
		case 1: // these get the roots that OpenSM finds, which rank them in another way than ours
			f = topologytest.Irregular([]uint64{37, 45, 52, 57}[i/30%4])
		}
		require.NoError(t, AssignLIDs(f, 0))
		tables, err := Route(f, p)
		require.NoError(t, err)
		_, _, waits := everyPair(f, tables.LFTs)
		peers := f.Peers()
		for range 3 {
			members := r.Perm(len(f.Hosts))[:1+r.IntN(len(f.Hosts))]
			dist := distances(peers, f.HostNode(members[0]))
			members = slices.DeleteFunc(members, func(h int) bool { return dist[f.HostNode(h)] < 0 })
			tree, err := MulticastTree(f, tables, p, members)
			require.NoError(t, err)
			for _, ports := range tree {
				require.True(t, slices.IsSorted(ports) && (len(ports) != 1 || len(members) == 1), "fabric %d: %v", i, tree)
			}
			for _, source := range members {
				reached := []int{source}
				var flood func(path []Channel)
				flood = func(path []Channel) {
					require.LessOrEqual(t, len(path), len(f.Switches)+1)
					last := path[len(path)-1]
					at := peers[last.Switch][last.Port]
					if !f.IsSwitch(at.Node) {
						reached = append(reached, int(at.Node)-len(f.Switches))
						waits.add(path[1:])
						return
					}
					for _, port := range tree[at.Node] {
						if port != at.Port {
							flood(append(path, Channel{int(at.Node), port}))
						}
					}
				}
				flood([]Channel{{int(f.HostNode(source)), 1}})
				require.Equal(t, slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(reached)), "fabric %d", i)
			}
		}
		require.False(t, waits.cyclic(), "fabric %d", i)
	}
}

func TestMulticastRefusals(t *testing.T) {
	f := cabled(2, []int{0, 1})
	_, err := MulticastTree(f, Tables{}, Policy{}, []int{0, 1})
	assert.ErrorContains(t, err, `no cables join the multicast members "h0" and "h1"`)
	_, err = MulticastTree(f, Tables{}, Policy{}, []int{2})
	assert.ErrorContains(t, err, "not one of the 2 hosts")
}
