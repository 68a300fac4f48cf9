package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
)

// core is the rules of what lies between a node's input buffers and its wires.
// Each method is about the event being judged, which happened at the given port.
type core interface {
	// observe judges an event that no link rule covers, such as Request or Discard.
	observe(p *port)
	// transmit judges where a packet that goes on the wire came from.
	transmit(out *port)
	// leave judges the end of a packet's stay in an input buffer.
	leave(in *port, s *stay)
	// fits reports whether the event can come next in a stay. It picks among the stays of a packet in a forwarding loop.
	fits(s *stay) bool
}

// coreOf chooses the rules for a node. A new switch organisation gets a case here.
func (c *Checker) coreOf(id sim.NodeID, n *node) core {
	switch net := c.network; {
	case !net.IsSwitch(id):
		return &hostCore{run: &c.run, pauses: net.Hosts[id-net.HostNode(0)].Pauses}
	case net.Switches[id].Model != "":
		return unknownCore{}
	}
	switch common := newBuiltIn(n, &c.network.Switches[id], &c.chips); common.chip.Organisation {
	case sim.Tiled, sim.BufferedCrosspoints:
		return newBuffered(common)
	case sim.SharedMemory:
		return newSharedMemory(common)
	default:
		return crossbar{common}
	}
}

// unknownCore is a user's own switch, of which only the links are checked.
type unknownCore struct{}

func (unknownCore) observe(*port)      {}
func (unknownCore) transmit(*port)     {}
func (unknownCore) leave(*port, *stay) {}
func (unknownCore) fits(*stay) bool    { return true }

// hostCore is a host: it numbers its packets, and delivers only sound ones of its partitions, outside its pauses.
type hostCore struct {
	*run
	pauses  []sim.Interval
	nextSeq int64
}

func (h *hostCore) observe(p *port) {
	if e := h.event; e.Kind != sim.Discard {
		h.fail("a host has no event %s", e.Kind)
	} else if e.Reason != packet.DropInactive || !p.Down(e.Cycle) {
		h.fail("a host discards only for an outage, and as inactive")
	}
	h.transmit(p) // a discarded packet uses up its number too
}

func (h *hostCore) transmit(*port) {
	if h.event.Packet.Seq != h.nextSeq {
		h.fail("the host's next packet is number %d", h.nextSeq)
	}
	h.nextSeq++
}

func (h *hostCore) leave(in *port, s *stay) {
	switch e := h.event; {
	case e.Kind == sim.Drop && e.Reason == packet.DropPartitionIn && in.Settings.Accepts(&e.Packet):
		h.fail("it is dropped for its P_Key, which the host has")
	case e.Kind == sim.Drop:
	case e.Kind != sim.Deliver:
		h.fail("a host has no event %s", e.Kind)
	case s.flags&(packet.BadCRC|packet.BadEnd) != 0:
		h.fail("it is delivered damaged")
	case !in.Settings.Accepts(&e.Packet):
		h.fail("it is delivered with a P_Key that the host lacks")
	case sim.Upcoming(h.pauses, e.Cycle).From <= e.Cycle:
		h.fail("it is delivered in a pause")
	}
}

func (*hostCore) fits(*stay) bool { return true }
