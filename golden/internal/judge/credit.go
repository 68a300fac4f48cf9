package judge

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	creditModulus = 4096
	// releaseGrace is how long a chip may keep a packet's room after its last bit has left.
	releaseGrace = units.Cycle(64)
)

// account is the credit of one direction of a lane.
type account struct{ sent, limit fate.Blocks }

// unwrap returns the count, within 2048 of the blocks sent, for which an FCCL stands.
func (a *account) unwrap(fccl uint16) fate.Blocks {
	ahead := (fate.Blocks(fccl) - a.sent) & (creditModulus - 1)
	if ahead > fate.Blocks(sim.CreditLimit) {
		ahead -= creditModulus
	}
	return a.sent + ahead
}

// laneState is what the pins show of one VL of a port.
type laneState struct {
	at            fate.Lane
	in            account
	out           outputCredit
	loan          loan
	ignoresCredit bool // its partner has ignored credit

	sends    []*flow     // from this input
	takes    []*flow     // to this output
	mayHold  fate.Blocks // of packets that may still be in the buffer
	leaving  []release
	doomed   []*transit  // packets that must be dropped, whose room is free only after a drop line or a long rest
	active   units.Cycle // when a packet last came in or left
	borrowed units.Bytes // the least that it had borrowed from the pools at its last update
}

// backlog is the bytes from one input buffer that must leave by one output VL, and have not.
type backlog struct {
	unicast, multicast units.Bytes
	room               room
}

func (b *backlog) add(p *Packet, sign units.Bytes) {
	if p.DLID.Multicast() {
		b.multicast += sign * p.Length
	} else {
		b.unicast += sign * p.Length
	}
}

type release struct {
	at     units.Cycle
	blocks fate.Blocks
}

// restTime is how long, beyond the scenario's pipeline, a design may keep a packet that it must drop in an otherwise empty buffer.
const restTime = units.Cycle(2000)

// freeDoomed is called as a packet comes in. Without it, a bench that writes no drop lines would make a buffer look full for ever.
func (s *Switch) freeDoomed(l *laneState, e *portEvent) {
	rested := e.Cycle > l.active+s.chip.Pipeline+restTime && !slices.ContainsFunc(l.sends, func(f *flow) bool { return len(f.queue) != 0 })
	if rested {
		for _, t := range l.doomed {
			s.free(t, l.active)
		}
	}
	for len(l.doomed) != 0 && (l.doomed[0].freed || len(l.doomed) > remembered) {
		l.doomed[0], l.doomed = nil, l.doomed[1:]
	}
	l.active = max(l.active, e.end(s.chip.Cabled[e.Port]))
}

// most returns an upper bound on the blocks in the input buffer.
func (l *laneState) most(now units.Cycle) fate.Blocks {
	l.leaving = slices.DeleteFunc(l.leaving, func(r release) bool {
		if r.at < now {
			l.mayHold -= r.blocks
		}
		return r.at < now
	})
	return l.mayHold
}

// least returns a lower bound on the blocks in an input buffer. The pins do not show the core,
// so every memory between that buffer and the wires is taken to be full of its packets.
func (s *Switch) least(at fate.Lane) fate.Blocks {
	var sum, worst units.Bytes
	shared := map[fate.Lane]units.Bytes{}
	for _, b := range s.lane(at).sends {
		beyond := max(b.unicast-b.room.own, 0)
		if share := min(beyond, b.room.share, b.room.common-shared[b.room.sharedWith]); share > 0 {
			beyond -= share
			shared[b.room.sharedWith] += share
		}
		sum += beyond
		worst = max(worst, b.unicast+b.multicast-b.room.own-b.room.share) // copies share their room
	}
	return s.chip.Cabled[at.Port].Blocks(at.VL, max(sum, worst))
}

func (s *Switch) creditOut(e *portEvent) *Violation {
	at := e.lane()
	l := s.lane(at)
	limit := l.in.unwrap(e.FCCL)
	if l.ignoresCredit && limit > l.in.limit {
		limit -= (limit - l.in.limit) / creditModulus * creditModulus // overruns that are not yet counted may put it any way behind
	}
	if first := s.chip.Cabled[e.Port].FirstCredit(e.VL); limit < l.in.limit && l.in.limit == first {
		return Violated(RuleCreditBack, "FCCL %d is behind the scenario's first credit of %d, which the sender holds from the start, "+
			"or over 2048 blocks ahead of the %d received; if the design's buffer is smaller, set chip.buffer.per_vl to its size",
			e.FCCL, first, l.in.sent%creditModulus)
	}
	if limit < l.in.limit {
		return Violated(RuleCreditBack, "FCCL %d is behind the %d already advertised, or over 2048 blocks ahead of the %d received",
			e.FCCL, l.in.limit%creditModulus, l.in.sent%creditModulus)
	}
	if free := s.mostCapacity(e.Port, e.VL) - s.least(at); limit-l.in.sent > max(free, 0) {
		return Violated(RuleBeyondBuffer, "FCCL %d offers %d blocks, and at most %d of the buffer's %d are free",
			e.FCCL, limit-l.in.sent, max(free, 0), s.mostCapacity(e.Port, e.VL))
	}
	l.in.limit = limit
	if v := s.ports[e.Port].out.occupy(s.chip.Cabled[e.Port], e); v != nil {
		return v
	}
	if v := s.checkPools(e); v != nil {
		return v
	}
	if v := l.out.checkFCTBS(e); v != nil {
		return v
	}
	s.held(RuleFCTBS, has(e.text, trace.FCTBS) && l.out.sent > 0)
	if !has(e.text, trace.FCTBS) {
		s.report.Skip("FCTBS", "credit-out lines have no fctbs=")
	}
	if !e.Timed {
		s.report.Skip(whatTiming, whyUntimed)
	}
	l.loan.advertise(e.Cycle, s.shortfall(l))
	return s.tellUpdate(e, l.in)
}

// spend charges a packet, and returns the credit that there was for it.
func (a *account) spend(n fate.Blocks) (had fate.Blocks) {
	had = a.limit - a.sent
	a.sent += n
	return had
}
