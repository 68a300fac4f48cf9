package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// routed reports whether the output of a request is one that the packet could take when its header was seen.
// Which of several candidates it takes is a policy.
func (c *Checker) routed(in *port, s *stay) bool {
	e := c.event
	tables, dlid := c.network.Switches[e.Node].TablesAt(s.header), e.Packet.DLID
	if dlid.Multicast() {
		return slices.Contains(tables.MFT[dlid], e.Out)
	}
	mustChoose := false
	if e.VL != units.VL15 && e.Packet.Flags&packet.ByTable == 0 {
		for _, number := range tables.Adaptive.Ports(dlid, e.Packet.SL) {
			out := c.ports[e.Node][number]
			if out == nil || out == in || out.down(s.header) || !out.carries(&e.Packet) {
				continue
			}
			if number == e.Out {
				return true
			}
			mustChoose = mustChoose || out.settings.PKeys == nil // a P_Key table may refuse it
		}
	}
	return !mustChoose && int(dlid) < len(tables.LFT) && tables.LFT[dlid] == e.Out
}

// carries reports whether an output has a data VL and the room for a packet.
func (p *port) carries(pk *packet.Packet) bool {
	vl := p.settings.SL2VL[pk.SL]
	return int(vl) < p.link.VLs && pk.Length <= min(p.link.MTU+sim.MaxOverhead, p.settings.Egress[vl])
}

// mark judges the FECN of a packet that a switch sends, which came in with it or not.
func (c *Checker) mark(out *port, had bool) {
	e, marking := c.event, &out.settings.Marking
	switch has := e.Packet.Flags&packet.FECN != 0; {
	case has == had:
	case had:
		c.fail("it has lost its FECN")
	case marking.Threshold == 0:
		c.fail("it gets FECN at a port that does not mark")
	case e.Packet.DLID.Multicast(), e.VL == units.VL15, e.Packet.Flags&(packet.NoBTH|packet.BECN) != 0, e.Packet.Length < marking.Shortest:
		c.fail("it gets FECN, and is not eligible")
	default:
		if waiting := out.asked[e.VL] + out.taken[e.VL] - out.leaving[e.VL] - e.Packet.Length; waiting < marking.Threshold {
			c.fail("it gets FECN with %d bytes waiting, under the threshold of %d", waiting, marking.Threshold)
		}
	}
}
