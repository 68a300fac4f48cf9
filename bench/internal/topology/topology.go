// Package topology describes what is cabled to what, and builds the usual shapes.
package topology

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Topology is switches, hosts and cables. Nodes are numbered as in a
// sim.Network: the switches from 0, and the hosts after them.
type Topology struct {
	Switches []Switch
	Hosts    []Host
	Cables   []Cable
	File     string // that it was read from, if any; the Line fields refer to it
	Warnings []string
	// Regular says that this is a built-in tree: all subtrees of a level are cabled alike and numbered in step.
	Regular bool
}

// GUID identifies a node or a port.
type GUID uint64

// Tier names a level of a fabric.
type Tier string

// The tiers of a tree. Other fabrics may name their own.
const (
	Leaf  Tier = "leaf"
	Spine Tier = "spine"
	Core  Tier = "core"
)

// Switch is one chip.
type Switch struct {
	Name        string // unique among all nodes
	Description string // as the fabric gives it, which may repeat
	GUID        GUID
	DeviceID    uint16
	Tier        Tier
	Ports       int          // that can take a cable; an aggregation node's port is not one
	Halves      []units.Port // ports that are half of a split port, and have half its memory
	LID         units.LID    // 0 until one is assigned
	Aggregation *AggregationNode
	Line        int
}

// AggregationNode is the adapter as which a switch's aggregation engine shows in a dump.
type AggregationNode struct {
	Port           units.Port
	GUID, PortGUID GUID
	LID            units.LID
}

// Host is one cabled port of an adapter or a router. As a node it has the one port 1.
type Host struct {
	Name           string // unique among all nodes
	Description    string
	GUID, PortGUID GUID
	Port           units.Port // its number on the adapter
	Router         bool
	LID            units.LID // the first of 1<<LMC; 0 until one is assigned
	LMC            uint8
	Line           int
}

// Cable joins two ports, which may be on one switch. At least one is on a
// switch, and that one is first.
type Cable struct {
	Ends  [2]sim.End
	Speed serdes.Speed // "" leaves it to the scenario
	Width serdes.Width // 0 likewise
	Line  int
}

// HostNode returns the node of host h.
func (t *Topology) HostNode(h int) sim.NodeID { return sim.NodeID(len(t.Switches) + h) }

// IsSwitch reports whether node is a switch.
func (t *Topology) IsSwitch(node sim.NodeID) bool { return int(node) < len(t.Switches) }

// Name returns the name of a node.
func (t *Topology) Name(node sim.NodeID) string {
	if t.IsSwitch(node) {
		return t.Switches[node].Name
	}
	return t.Hosts[int(node)-len(t.Switches)].Name
}

// Peers holds the far end of each port's cable, by node and port number. Port 0 means no cable.
type Peers [][]sim.End

// Peers returns the cables as seen from each port.
func (t *Topology) Peers() Peers {
	peers := make(Peers, t.HostNode(len(t.Hosts)))
	for node := range peers {
		ports := 1
		if node < len(t.Switches) {
			ports = t.Switches[node].Ports
		}
		peers[node] = make([]sim.End, 1+ports)
	}
	for _, c := range t.Cables {
		for side, end := range c.Ends {
			peers[end.Node][end.Port] = c.Ends[1-side]
		}
	}
	return peers
}

// LFTs is the unicast forwarding tables, by switch and DLID. Beyond a table's
// end, and at units.NoPort, there is no route.
type LFTs [][]units.Port
