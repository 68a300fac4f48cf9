package sim

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/registry"
)

// Node is a switch of your own design. It takes the place of the built-in chip wherever a scenario
// names it in chip.model. It sees what is on its wires, and all between them is up to it: buffers,
// routing, arbitration and the return of credit. The engine times the wires, and counts what crosses them.
//
// Each switch has its own Node. Different switches may run at the same time, so they must share nothing that changes.
type Node interface {
	// RunUntil simulates the cycles of a window, and returns the first cycle after them in which the node has
	// something to do if nothing more arrives, or Never. The engine skips the cycles before that. How it cuts
	// time into windows is its own affair, so what the node does must not depend on it. An error ends the run.
	RunUntil(w Window, ports Ports) (next Cycle, err error)
}

// Window is the cycles from From up to, but without, Until, with all that a Node sees in them.
type Window struct {
	From, Until Cycle
	Arrivals    []Arrival // in order of cycle and port; the slice is valid during the call
}

// Arrival is a packet whose header is in, or a credit update.
type Arrival struct {
	Cycle  Cycle
	Port   Port
	Frame  *Frame // nil for an update
	Update Update
}

// Frame is a packet in a Node. The pointer stands for it in calls of Ports, and nobody changes what it points to.
type Frame struct {
	Packet
	In         Port
	Head, Tail Tick // when its first and last bit arrive
}

// Update is a flow-control packet: the credit limit of a data VL. Package buffers works these out.
type Update struct {
	VL   VL
	FCCL buffers.Counter
}

// Ports is how a Node acts. Each call names a cycle of the window, and none an earlier cycle than the call before.
// A call that breaks a rule ends the run with an error that says which.
type Ports interface {
	// WireFree reports whether something can start on a port in this cycle. After a short packet, that waits for the link's PacketSpacing.
	WireFree(now Cycle, port Port) bool
	// HasCredit reports whether the far end has given a VL the credit for a packet. If not, the VL counts as stalled until it has.
	HasCredit(now Cycle, port Port, vl VL, length Bytes) bool
	// Send starts a frame on a free wire, with credit. It must not end there before its tail
	// has arrived. A multicast frame is sent once for each copy. One that is damaged, or whose PktLen is wrong, gets a bad end.
	Send(now Cycle, port Port, vl VL, f *Frame)
	// SendUpdate starts a credit update on a free wire, or in the idles that PacketSpacing leaves.
	SendUpdate(now Cycle, port Port, u Update)
	// Release says that a frame whose tail is in has left its input buffer, which is where occupancy is measured.
	Release(now Cycle, f *Frame)
	// Drop is Release for a frame that will not be sent. It raises the counter for the reason.
	Drop(now Cycle, f *Frame, reason packet.Drop)
}

// NodeConfig describes the switch that a Node stands for.
type NodeConfig struct {
	Network *Network
	ID      NodeID
	Switch  *Switch // its forwarding tables, its ports' settings and its Params
	// Links has the cable of each port, or nil; element 0 is port 1. At cycle 0 the far end
	// holds the first credit of each VL, as from buffers.NewInput for the port's Input size.
	Links []*Link
}

// NewNode makes a Node at cycle 0.
type NewNode func(NodeConfig) (Node, error)

var nodes registry.Table[NewNode]

// RegisterNode adds a model that scenarios can name in chip.model.
// Call it from an init function. It panics if the name is taken.
func RegisterNode(name string, newNode NewNode) { nodes.Add(name, newNode) }

// Models lists the registered models.
func Models() []string { return nodes.Names() }

// NewNode makes the Node of a switch that has a Model.
func (n *Network) NewNode(id NodeID) (Node, error) {
	s := &n.Switches[id]
	newNode := s.StandIn
	if newNode == nil {
		newNode, _ = nodes.Get(s.Model)
	}
	if newNode == nil {
		return nil, fmt.Errorf("the model %q is not registered in this program, which has %v", s.Model, Models())
	}
	c := NodeConfig{Network: n, ID: id, Switch: s, Links: n.LinksOf(id)}
	if part := n.builtInPart(c); part != "" {
		return nil, fmt.Errorf("only the built-in chip can have %s, and this switch is the model %q", part, s.Model)
	}
	return newNode(c)
}

// LinksOf returns the cable of each port of a switch, or nil; element 0 is port 1.
func (n *Network) LinksOf(id NodeID) []*Link {
	links := make([]*Link, len(n.Switches[id].Ports))
	for i := range n.Links {
		for _, end := range n.Links[i].Ends {
			if end.Node == id {
				links[end.Port-1] = &n.Links[i]
			}
		}
	}
	return links
}

// builtInPart names a setting that a Node would leave without effect, or returns "".
func (n *Network) builtInPart(c NodeConfig) string {
	s := c.Switch
	switch {
	case s.Aggregator != nil && len(s.Aggregator.Trees) != 0:
		return "aggregation trees (collectives)"
	case len(s.Reroutes) != 0:
		return string(Rerouting)
	case len(s.Adaptive.Group) != 0:
		return string(AdaptiveRouting)
	case slices.ContainsFunc(n.Outages, func(o Outage) bool { return slices.Contains(c.Links, &n.Links[o.Link]) }):
		return string(LinkOutages)
	}
	for i, l := range c.Links {
		switch p := s.Ports[i]; {
		case l == nil:
		case l.Errors.Unit != 0:
			return string(BitErrors)
		case p.Lifetimes.Switch != 0 || p.Lifetimes.HeadOfQueue != 0:
			return string(PacketLifetimes)
		case p.Marking.Threshold != 0:
			return string(CongestionMarking)
		case s.StandIn == nil && (p.Shared.Size != 0 || s.Shared.Size != 0):
			return "shared pools (chip.buffer)"
		}
	}
	return ""
}
