package topology

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
)

// Detached is the tier of a switch that no host can reach.
const Detached Tier = "detached"

// InferTiers gives each switch without a tier one by its distance from the
// nearest host: leaf, spine, core, then level4 and so on.
func (t *Topology) InferTiers() {
	peers := t.Peers()
	distance := make([]int, len(t.Switches)) // 0 until reached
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
	named := []Tier{Detached, Leaf, Spine, Core}
	for i, d := range distance {
		switch sw := &t.Switches[i]; {
		case sw.Tier != "":
		case d < len(named):
			sw.Tier = named[d]
		default:
			sw.Tier = Tier(fmt.Sprint("level", d))
		}
	}
}
