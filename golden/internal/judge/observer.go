package judge

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// Observer is told what the judge has established at one switch, in the order of the trace's lines,
// and only once a line has passed the judge's own rules. It must change nothing that it is given.
type Observer interface {
	// PacketIn is called for each packet, even one that must be dropped. The pointer identifies the packet in later calls.
	PacketIn(*Packet) *Violation
	CopyOut(Copy) *Violation
	Dropped(Drop) *Violation
	Updated(Update) *Violation
	// Ended is called last, if the judge's own rules have held. It may add to the report's NotJudged.
	Ended(End, *Report) *Violation
}

// Passive is an Observer that does nothing. Embed it to leave out some methods.
type Passive struct{}

// PacketIn implements Observer.
func (Passive) PacketIn(*Packet) *Violation { return nil }

// CopyOut implements Observer.
func (Passive) CopyOut(Copy) *Violation { return nil }

// Dropped implements Observer.
func (Passive) Dropped(Drop) *Violation { return nil }

// Updated implements Observer.
func (Passive) Updated(Update) *Violation { return nil }

// Ended implements Observer.
func (Passive) Ended(End, *Report) *Violation { return nil }

// Times is when something crossed the pins.
type Times struct {
	Line       int
	Cycle      units.Cycle // of that line
	Timed      bool        // the line has Head and Tail
	Head, Tail units.Tick  // of the first and the last bit
}

// Packet is a packet that has come in.
type Packet struct {
	ID trace.PacketID
	Times
	From   fate.Lane
	Length units.Bytes
	DLID   units.LID
	SL     units.SL
	Flags  packet.Flags
	fate.Fate
	Optional bool        // it has outputs, and yet a rule allows its drop
	Blocks   fate.Blocks // that it takes of the input's credit
	Credit   fate.Blocks // that its sender had, before it; meaningless on VL15
	Sent     fate.Blocks // on its input lane so far, with it
}

// Copy is a packet, or one copy of a multicast packet, that has left.
type Copy struct {
	*Packet
	To  fate.Lane
	Out Times
	// Start is the cycle in which it began to leave, by start= or head=. If Started is false,
	// the line has neither, and Start is the line's cycle, which may be that of its start or of its end.
	Start   units.Cycle
	Started bool
	End     units.Cycle // that of its tail, or else the latest in which that can have left
	BadEnd  bool

	OutBlocks fate.Blocks // that it takes of the output's credit
	OutCredit fate.Blocks // that the output had at Start; meaningless on VL15
	OutSent   fate.Blocks // on its output lane so far, with it
}

// Drop is a packet or a copy that will not leave. Each output and each refusal of a packet ends in one Copy or one Drop,
// and a packet without outputs in one Drop. What the rules demand is told right after PacketIn. What they only allow
// is told at a drop line, when a later packet of its flow leaves, or at the end.
type Drop struct {
	*Packet
	To     fate.Lane // port 0 if the packet has no outputs; VL 0 for a refusal
	Reason packet.Drop
	Now    units.Cycle // when the judge learnt of it
	Whole  bool        // this is the packet's last Drop, and no copy of it has left or will
}

// Update is a flow-control packet.
type Update struct {
	Times
	At  fate.Lane
	Out bool // the switch sent it, for its input buffer; otherwise it is credit for that output
	// Limit is the FCCL, and Sent the blocks charged against it so far. Neither wraps.
	Limit, Sent fate.Blocks
}

// End is the end of a trace.
type End struct {
	Ending Ending
	Line   int         // the last at this switch
	Cycle  units.Cycle // of that line
}

// tell returns the first observer's violation.
func tell[T any](s *Switch, method func(Observer, T) *Violation, what T) *Violation {
	for _, o := range s.observers {
		if v := method(o, what); v != nil {
			return v
		}
	}
	return nil
}

func (s *Switch) tellUpdate(e *portEvent, a account) *Violation {
	return tell(s, Observer.Updated, Update{e.Times, e.lane(), e.Kind == sim.CreditOut, a.limit, a.sent})
}

// tellArrival tells of a packet, and of the drops that the rules demand.
func (s *Switch) tellArrival(p *Packet) *Violation {
	if v := tell(s, Observer.PacketIn, p); v != nil {
		return v
	}
	if p.Outputs == nil {
		return tell(s, Observer.Dropped, Drop{Packet: p, Reason: p.Drop, Now: p.Cycle, Whole: true})
	}
	for _, r := range p.Refusals {
		if v := tell(s, Observer.Dropped, Drop{Packet: p, To: fate.Lane{Port: r.Port}, Reason: r.Reason, Now: p.Cycle}); v != nil {
			return v
		}
	}
	return nil
}
