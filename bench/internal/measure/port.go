package measure

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// Port is a port of a switch or a host, and the direction of its link that starts there.
type Port struct {
	Net    *Network
	Node   *Node
	Number units.Port
	Link   *sim.Link // nil without a cable, like Peer
	Peer   *Port

	// Utilization is the share of the window for which the port sent data packets and their idles. Busy adds link-level replays.
	Utilization, Busy float64
	Down              bool // in the longest part of the window in which nothing fails or recovers

	stats  *sim.PortStats
	warmup *sim.Counters // nil if it had counted no errors or marks when the window started
}

// End returns the port's place in the simulated network.
func (p *Port) End() sim.End { return sim.End{Node: p.Node.ID, Port: p.Number} }

// Compare orders ports by node and number.
func (p *Port) Compare(other *Port) int {
	return cmp.Or(cmp.Compare(p.Node.ID, other.Node.ID), cmp.Compare(p.Number, other.Number))
}

// Settings returns the port's memory and tables.
func (p *Port) Settings() *sim.PortSettings { return p.Net.Model.Settings(p.End()) }

// Chip returns what the idle latency of the port's switch depends on.
func (p *Port) Chip() closedform.Chip { return closedform.ChipOf(p.Net.Window.Clock, p.Node.Switch) }

// Gbps returns the data rate of the port's link.
func (p *Port) Gbps() float64 { return p.Link.Rate.Gbps() }

// WireTime returns the nanoseconds that n bytes take on the port's link.
func (p *Port) WireTime(n units.Bytes) float64 { return closedform.WireTime(n, p.Gbps()) }

// shareOfWindow returns the part of the window that sending some bytes takes.
// A packet counts whole in the window in which it starts, hence the cap.
func (p *Port) shareOfWindow(sent units.Bytes) float64 {
	return min(1, Ratio(p.WireTime(sent), p.Net.Window.NS()))
}

// Counters returns the port's counters, which cover the whole run.
func (p *Port) Counters() *sim.Counters { return &p.stats.Counters }

// Rise returns how far a counter of errors, discards, replays or marks rose in the window.
func (p *Port) Rise(counter func(*sim.Counters) uint64) int64 {
	if p.warmup == nil {
		return int64(counter(p.Counters()))
	}
	return int64(counter(p.Counters()) - counter(p.warmup))
}

// Replays returns the link-level retransmissions of the window.
func (p *Port) Replays() int64 {
	return p.Rise(func(c *sim.Counters) uint64 { return c.PortXmitReplays })
}

// Replaying returns the share of the window for which replays held up the wire.
func (p *Port) Replaying() float64 {
	errors := &p.Link.Errors
	return min(1, Ratio(float64(p.Replays())*float64(errors.Replay)*float64(errors.Unit), p.Net.Window.ticks()))
}

// Idling returns the part of Utilization that is the idles of the packet spacing.
func (p *Port) Idling() float64 {
	var idles units.Bytes
	for i := range p.stats.Lanes {
		idles += p.stats.Lanes[i].Idles
	}
	return p.shareOfWindow(idles)
}

// Pool returns what the port's own pool has lent to its VLs.
func (p *Port) Pool() sim.Occupancy { return p.stats.Pool }

// Lane returns one VL of the port.
func (p *Port) Lane(vl units.VL) Lane { return Lane{p, vl} }

// Lanes yields the operational data VLs in order, and then VL15.
func (p *Port) Lanes(yield func(Lane) bool) {
	for i := range p.stats.Lanes {
		if !yield(Lane{p, p.stats.Lanes[i].VL}) {
			return
		}
	}
}

// Lane is one VL of a port. Its methods are about the packets that leave there, unless they say otherwise.
type Lane struct {
	*Port
	VL units.VL
}

// absent is the counts of a VL that a port does not have.
var absent sim.LaneStats

// Stats returns the lane's counts, which must not be changed.
func (l Lane) Stats() *sim.LaneStats {
	for i := range l.stats.Lanes {
		if l.stats.Lanes[i].VL == l.VL {
			return &l.stats.Lanes[i]
		}
	}
	return &absent
}

// Far returns the same VL at the other end of the link, whose input buffer gives this lane its credit.
func (l Lane) Far() Lane { return Lane{l.Peer, l.VL} }

// Sending returns the share of the window for which the wire carried the lane's packets.
func (l Lane) Sending() float64 { return l.shareOfWindow(l.Stats().Sent) }

// Stall returns the share of the window for which the lane's next packet lacked credit.
func (l Lane) Stall() float64 { return l.Net.Window.Share(l.Stats().CreditStall) }

// MeanLength returns the mean length of the lane's packets, without framing or idles. It must have sent some.
func (l Lane) MeanLength() units.Bytes {
	s := l.Stats()
	return (s.Sent-s.Idles)/units.Bytes(s.SentPackets) - l.Link.Framing
}

// PacketTime returns the mean nanoseconds for which one of the lane's packets holds the wire.
func (l Lane) PacketTime() float64 {
	s := l.Stats()
	return Ratio(l.WireTime(s.Sent), float64(s.SentPackets))
}

// HeadOfLineWait returns the mean nanoseconds for which the lane's packets are blocked in the input buffer at the far end.
func (l Lane) HeadOfLineWait() float64 {
	return l.Net.Window.MeanWait(l.Far().Stats().Wait, l.Stats().SentPackets).HeadOfLine
}

// MostInput returns the most that the lane's own input buffer can hold, with all that it may borrow from pools.
func (l Lane) MostInput() units.Bytes { return l.Net.Model.MostInput(l.Link, l.End(), l.VL) }

// MostEgress returns the most that the egress queue of a switch's lane can hold, with all that it may borrow from a shared memory.
func (l Lane) MostEgress() units.Bytes { return l.Node.Switch.MostEgress(l.Settings(), l.VL) }
