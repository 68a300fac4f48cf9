package hca

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// arrivalOrder is one more than the highest Seq that has arrived on a connection. Unlike a PSN,
// Seq rises with a retransmission too, so only the network can put a packet behind it.
type arrivalOrder int64

func (o *arrivalOrder) note(p *packet.Packet, c *Counts) {
	c.Arrived++
	if arrivalOrder(p.Seq) < *o {
		c.Reordered++
	} else {
		*o = arrivalOrder(p.Seq + 1)
	}
}

// origin names an unreliable connection at its receiver. It is one word, which a map hashes fastest.
type origin uint64

func originOf(p *packet.Packet) origin {
	return origin(p.Flow)<<48 | origin(p.Source)<<24 | origin(p.QP)
}

// reassembly is the receiving side of UC and UD, where the network may lose or reorder packets.
//
// Payload counts as goodput when it arrives, so that a message longer than the window has some.
// It is taken back once it is known that the message will never be whole.
type reassembly struct {
	from     peer
	entry    uint16
	order    arrivalOrder
	expected uint32 // PSN
	intact   bool   // the message under way has lost nothing
	dlid     units.LID
	counted  units.Bytes // of that message's payload, in its sender's tally for the window
}

// reassemble takes any packet that starts a message, and then only the next PSN.
// Anything else ends the message under way, which is discarded.
func (a *adapter) reassemble(e *entry, at units.Tick, p *packet.Packet) {
	r, counts := a.reassemblies[originOf(p)], &a.group.counts[p.Flow]
	if r == nil {
		if a.reassemblies == nil {
			a.reassemblies = map[origin]*reassembly{}
		}
		r = &reassembly{from: peer{p.Source, p.QP}, entry: p.Flow}
		a.reassemblies[originOf(p)] = r
	}
	r.order.note(p, counts)
	op := packetfmt.Opcode(p.Opcode)
	starts := op != packetfmt.UCSendMiddle && op != packetfmt.UCSendLast && p.Count == 0
	continues := !starts && r.intact && p.PSN == r.expected
	r.intact, r.expected, r.dlid = starts || continues, (p.PSN+1)&psnMask, p.DLID

	answer := p.Flags&packet.Reply != 0
	if endsMessage(p) && !r.intact {
		a.group.scratch, p = *p, &a.group.scratch
		p.Flags &^= packet.EndOfMessage
		counts.Discarded++
	} else if endsMessage(p) && !answer {
		counts.Completed++
	}
	if e.listener == nil {
		a.log(at, p)
	} else {
		a.accept(e, at, p, p.Source)
	}

	if !continues {
		a.takeBack(r)
	}
	if !answer {
		r.counted += payloadOf(p)
	}
	if !r.intact {
		a.takeBack(r)
	} else if endsMessage(p) {
		r.counted = 0
	}
}

// takeBack takes the payload of the message under way out of its sender's tally.
func (a *adapter) takeBack(r *reassembly) {
	if r.counted != 0 {
		a.group.meter.Flows[r.entry].Source(r.from.host).Payload -= r.counted
		r.counted = 0
	}
}

// forgetCounted is for the start of a window, which empties the tallies.
func (a *adapter) forgetCounted() {
	for _, r := range a.reassemblies {
		r.counted = 0
	}
}

// Abandon takes back the payload of the messages whose next packet is neither in flight nor still
// to be sent. Their receivers would learn that only from a later packet, and there may be none.
func (s *Set) Abandon(inFlight iter.Seq[*packet.Packet]) {
	if !slices.ContainsFunc(s.traffic, func(e entry) bool { return e.reassembles && e.segmented() }) {
		return
	}
	type awaited struct {
		origin
		dlid units.LID
		psn  uint32
	}
	coming := map[awaited]bool{}
	for p := range inFlight {
		coming[awaited{originOf(p), p.DLID, p.PSN}] = true
	}
	for i := range s.adapters {
		a := &s.adapters[i]
		for from, r := range a.reassemblies {
			if r.counted == 0 || coming[awaited{from, r.dlid, r.expected}] {
				continue
			}
			if s.adapters[r.from.host].psns.of(r.dlid, r.from.qp).next != r.expected {
				a.takeBack(r)
			}
		}
	}
}
