package topology_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/bench/internal/topology/topologytest"
)

// inferred returns the switches with the tiers that their cabling gives.
func inferred(f topology.Topology) []topology.Switch {
	f.Switches = slices.Clone(f.Switches)
	for s := range f.Switches {
		f.Switches[s].Tier = ""
	}
	f.InferTiers()
	return f.Switches
}

func TestTiersOfIrregularTrees(t *testing.T) {
	for seed := range uint64(200) {
		f := topologytest.Irregular(seed)
		require.Equal(t, f.Switches, inferred(*f), "seed %d", seed)
	}
}

func TestAnEmptyLeafIsALeaf(t *testing.T) {
	for _, levels := range []int{2, 3} {
		f, err := topology.FatTree(topology.FatTreeSpec{Ports: 6, Levels: levels})
		require.NoError(t, err)
		f.Hosts = f.Hosts[:len(f.Hosts)-3]
		f.Cables = slices.DeleteFunc(f.Cables, func(c topology.Cable) bool { return c.Ends[1].Node >= f.HostNode(len(f.Hosts)) })
		assert.Equal(t, f.Switches, inferred(*f))
	}
}

func TestACableBetweenTwoLeavesChangesNoTier(t *testing.T) {
	for _, levels := range []int{2, 3} {
		f, err := topology.FatTree(topology.FatTreeSpec{Ports: 12, Levels: levels, Hosts: 72})
		require.NoError(t, err)
		cables := slices.Clip(f.Cables)
		for s := range f.Switches {
			f.Switches[s].Ports++
		}
		for other := sim.NodeID(1); f.Switches[other].Tier == topology.Leaf; other++ {
			f.Cables = append(cables, topology.Cable{Ends: [2]sim.End{{Node: 0, Port: 13}, {Node: other, Port: 13}}})
			require.Equal(t, f.Switches, inferred(*f), "%d levels, leaf %d", levels, other)
		}
	}
}

func TestARingHasOnlyLeaves(t *testing.T) {
	for switches := 3; switches < 10; switches++ {
		for hosts := switches; hosts <= 2*switches; hosts++ {
			f, err := topology.Ring(8, switches, hosts)
			require.NoError(t, err)
			for _, sw := range inferred(*f) {
				require.Equal(t, topology.Leaf, sw.Tier, "%d hosts on %d switches", hosts, switches)
			}
		}
	}
}
