package topology

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
)

// Detached is the tier of a switch that no host can reach.
const Detached Tier = "detached"

// InferTiers gives each switch without a tier one by its level in the tree. A
// fabric that is nothing like a tree gets them as from TiersByDistance.
func (t *Topology) InferTiers() {
	if levels, tree := t.Levels(); tree {
		distance := t.distancesFromHosts()
		for s, level := range levels {
			if distance[s] != 0 {
				t.Switches[s].nameTier(1 + max(level, 0))
			}
		}
	}
	t.TiersByDistance()
}

// TiersByDistance gives each switch without a tier one by its distance from the
// nearest host: leaf, spine, core, then level4 and so on.
func (t *Topology) TiersByDistance() {
	for s, distance := range t.distancesFromHosts() {
		t.Switches[s].nameTier(distance)
	}
}

// nameTier names the nth tier, of which the leaves are the first, unless the switch has one.
func (sw *Switch) nameTier(n int) {
	switch named := []Tier{Detached, Leaf, Spine, Core}; {
	case sw.Tier != "":
	case n < len(named):
		sw.Tier = named[n]
	default:
		sw.Tier = Tier(fmt.Sprint("level", n))
	}
}

// distancesFromHosts returns the cables from each switch to the nearest host, or 0 if there is no way to one.
func (t *Topology) distancesFromHosts() []int {
	peers := t.Peers()
	distance := make([]int, len(t.Switches))
	var queue []sim.NodeID
	visit := func(from sim.NodeID, d int) {
		for _, far := range peers[from] {
			if far.Port != 0 && t.IsSwitch(far.Node) && distance[far.Node] == 0 {
				distance[far.Node] = d
				queue = append(queue, far.Node)
			}
		}
	}
	for h := range t.Hosts {
		visit(t.HostNode(h), 1)
	}
	for i := 0; i < len(queue); i++ {
		visit(queue[i], distance[queue[i]]+1)
	}
	return distance
}
