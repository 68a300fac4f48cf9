package hca

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// order is the sequence number that follows the latest-sent packet to have arrived on a connection.
// Unlike a PSN it rises with a retransmission too, so only the network puts a packet behind it.
type order int64

func (o *order) note(p *packet.Packet, c *Counts) {
	c.Arrived++
	if order(p.Seq) < *o {
		c.Reordered++
	} else {
		*o = order(p.Seq + 1)
	}
}

// origin names an unreliable connection at its receiver.
type origin struct {
	source int32
	qp     uint32
	flow   uint32
}

// assembly is the receiving end of an unreliable connection.
type assembly struct {
	order    order
	expected uint32 // PSN
	intact   bool   // the message under way
	dlid     units.LID
	counted  units.Bytes // of that message's payload, in its sender's tally for the window
}

// continued is set in a sender's next PSN while a message is under way.
const continued = 1 << 31

// check has the receivers of an unreliable entry look for loss and reordering. Packets that are
// given one by one have no connections.
func (e *entry) check() {
	p := e.plan
	e.checked = !e.listed || p.Workload != nil
	e.assembled = e.checked && (e.listed || slices.ContainsFunc(p.Sizes, func(w scenario.WeightedSize) bool { return w.Size > e.mtu }))
}

// deliverChecked is Deliver where the network may lose or reorder. A receiver takes any packet that starts a
// message, and then only the next PSN: anything else ends that message, which it discards.
func (h *host) deliverChecked(e *entry, at units.Tick, p *packet.Packet) {
	if h.cold.assemblies == nil {
		h.cold.assemblies = map[origin]assembly{}
	}
	from, counts := origin{p.Source, p.QP, uint32(p.Flow)}, &h.group.counts[p.Flow]
	a := h.cold.assemblies[from]
	a.order.note(p, counts)
	op := packetfmt.Opcode(p.Opcode)
	starts := op != packetfmt.UCSendMiddle && op != packetfmt.UCSendLast && p.Count == 0
	continues := !starts && a.intact && p.PSN == a.expected
	a.intact, a.expected, a.dlid = starts || continues, (p.PSN+1)&psnMask, p.DLID

	taken, payload := *p, p.Length-e.overhead-units.Bytes(p.Pad)
	if p.Flags&packet.EndOfMessage != 0 {
		if !a.intact {
			taken.Flags &^= packet.EndOfMessage
			counts.Discarded++
		} else if p.Flags&packet.Reply == 0 {
			counts.Completed++
		}
	}
	h.record(e, at, &taken, p.Source, payload)

	if !continues {
		h.uncount(from, &a)
	}
	if p.Flags&packet.Reply == 0 {
		a.counted += payload
	}
	if !a.intact {
		h.uncount(from, &a)
	} else if p.Flags&packet.EndOfMessage != 0 {
		a.counted = 0
	}
	h.cold.assemblies[from] = a
}

func (e *entry) assemblesDatagrams() bool { return e.assembled && e.plan.Op == scenario.UDSend }
