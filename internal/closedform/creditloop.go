package closedform

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// UpdateBytes is the length of a credit update.
const UpdateBytes = 6

// Terms is the time from sending a packet to having its credit back, in nanoseconds.
type Terms struct {
	Cable    float64 `json:"cable_ns"`       // there and back
	PHY      float64 `json:"phy_fec_ns"`     // PHY and FEC, there and back
	Packet   float64 `json:"packet_ns"`      // taking the packet in, and out of the buffer
	Pipeline float64 `json:"pipeline_ns"`    // from header to grant; 0 at a host
	Update   float64 `json:"update_wait_ns"` // the update falls due, waits for the wire and is sent
}

// Total returns the whole loop.
func (t Terms) Total() float64 { return t.Cable + t.PHY + t.Packet + t.Pipeline + t.Update }

// CreditLoop is the credit loop of one direction of a link, for packets of one length. It knows
// nothing of contention: a packet that waits for its output holds its credit for longer.
type CreditLoop struct {
	Terms
	Link     *sim.Link
	Length   units.Bytes // of a packet, from LRH to VCRC
	PacketNS float64     // the time of its wire bytes: from its start to that of the next

	// Stay is how long a packet that need not wait holds the buffer. It does so from when the receiver sees it.
	Stay float64

	// AtLimit is the shorter loop of a buffer that exceeds the credit limit. It
	// grants new credit as soon as it sees a packet, and need not wait for it to leave.
	AtLimit float64
}

// CreditLoopInto returns the loop into one end of a link whose way back is idle.
func CreditLoopInto(n *sim.Network, link *sim.Link, receiver sim.End, length units.Bytes) CreditLoop {
	if n.IsSwitch(receiver.Node) {
		return CreditLoopOf(link, new(ChipOf(n.Clock, &n.Switches[receiver.Node])), length)
	}
	return CreditLoopOf(link, nil, length)
}

// CreditLoopOf is CreditLoopInto for a link that leads to a chip, or with nil to a host.
func CreditLoopOf(link *sim.Link, chip *Chip, length units.Bytes) CreditLoop {
	byteNS := 8 / link.Rate.Gbps()
	l := CreditLoop{Link: link, Length: length, PacketNS: float64(link.WireBytes(length)) * byteNS}
	l.Cable, l.PHY = 2*link.Cable.Nanoseconds(), 2*(link.PHY+link.FEC).Nanoseconds()

	// Short packets share an update, which waits for the last of them or for the timer.
	batch := math.Ceil(float64(link.UpdateBlocks) / float64(l.blocks()))
	l.Update = min((batch-1)*l.PacketNS, link.UpdateTimeout.Nanoseconds()) + float64(UpdateBytes+link.Framing)*byteNS

	tail := float64(length+link.Framing) * byteNS
	l.Packet = tail
	seen := tail
	if chip != nil {
		crossing := chip.ns(chip.Reading(length))
		seen = headerBytes * byteNS
		l.Pipeline = chip.ns(chip.HeaderToGrant())
		l.Packet = max(seen+crossing, tail+chip.ns(1)-l.Pipeline)
		if chip.StoreAndForward {
			l.Packet = tail + crossing
		}
	}
	l.Stay, l.AtLimit = l.Packet+l.Pipeline-seen, l.Cable+l.PHY+seen+l.Update
	return l
}

// Behind returns the loop when packets of some length fill a share of the way
// back. An update then waits for half of one, on average.
func (l CreditLoop) Behind(share float64, length units.Bytes) CreditLoop {
	wait := min(share, 1) * float64(length+l.Link.Framing) * 8 / l.Link.Rate.Gbps() / 2
	l.Update += wait
	l.AtLimit += wait
	return l
}

func (l CreditLoop) blocks() units.Blocks { return units.BlocksOf(l.Length, l.Link.CreditBlock) }

// Footprint returns the buffer that one packet takes: whole credit blocks.
func (l CreditLoop) Footprint() units.Bytes { return units.Bytes(l.blocks()) * l.Link.CreditBlock }

// Limit returns the most credit that a VL can have outstanding.
func (l CreditLoop) Limit() units.Bytes { return units.Bytes(sim.CreditLimit) * l.Link.CreditBlock }

// Ceiling returns the share of the link's rate that the credit limit allows, however large the buffer.
func (l CreditLoop) Ceiling() float64 {
	return min(1, float64(l.Limit()/l.Footprint())*l.PacketNS/l.AtLimit)
}

// Throughput returns the share of the link's rate that a buffer allows.
func (l CreditLoop) Throughput(buffer units.Bytes) float64 {
	return min(l.Ceiling(), float64(buffer/l.Footprint())*l.PacketNS/l.Total())
}

// Buffer returns the least buffer, in whole packets, for a share of the link's
// rate. If that share is above the Ceiling no buffer will do, and ok is false.
func (l CreditLoop) Buffer(throughput float64) (size units.Bytes, ok bool) {
	const rounding = 1e-9
	packets := max(1, math.Ceil(throughput*l.Total()/l.PacketNS-rounding))
	return units.Bytes(packets) * l.Footprint(), throughput <= l.Ceiling()+rounding
}
