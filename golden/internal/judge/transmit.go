package judge

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

func (s *Switch) transmit(e *portEvent) *Violation {
	if value(e.text, trace.Underrun) != 0 {
		return Violated(RuleUnderrun, "the wire needs more of a packet for DLID %d after %d bytes, and the design has none ready", value(e.text, trace.DLID), e.Length)
	}
	t, sure, v := s.identify(e)
	if v != nil {
		return v
	}
	e.text.Packet = t.ID
	if v := s.checkCopy(t, e); v != nil {
		return v
	}
	to, port := e.lane(), s.chip.Cabled[e.Port]
	if v := s.overtake(t, to, sure); v != nil {
		return v
	}
	if v := s.ports[e.Port].out.occupy(port, e); v != nil {
		return v
	}
	c := Copy{Packet: &t.Packet, To: to, Out: e.Times, End: e.end(port), BadEnd: e.Flags&fate.Damage != 0, OutBlocks: port.Blocks(e.VL, e.Length)}
	c.Start, c.Started = e.start()
	if v := s.lane(to).out.charge(&c); v != nil {
		return v
	}
	s.count(&c, e)
	t.taken = append(t.taken, e.Port)
	t.leaves = max(t.leaves, e.Cycle+port.WireTime(t.Length).Edge()+releaseGrace)
	s.removeCopy(t, to)
	return tell(s, Observer.CopyOut, c)
}

// checkCopy compares a packet that leaves with the one that came in.
func (s *Switch) checkCopy(t *transit, e *portEvent) *Violation {
	if v := t.mayTake(e.lane()); v != nil {
		return v
	}
	if t.Flags&fate.Spoilt == packet.BadLength && e.Flags&fate.Damage == 0 {
		return Violated(RuleMustDrop, "packet %s of line %d must be dropped as %s, or leave with a bad end", t.ID, t.Line, packet.DropBadLength)
	}
	if change := t.changed(e); change != "" {
		return Violated(RuleContent, "packet %s differs from line %d: %s", t.ID, t.Line, change)
	}
	if v := t.early(e); v != nil {
		return v
	}
	return s.checkVCRC(t, e)
}

// count enters a copy in the report, with what its lines leave open.
func (s *Switch) count(c *Copy, e *portEvent) {
	s.report.Out++
	s.held(RuleContent, has(e.text, trace.Sum))
	if has(e.text, trace.Sum) {
		s.report.Summed++
	} else {
		s.report.Skip("payloads", "transmit lines have no sum=")
	}
	if e.Timed && c.Timed {
		s.report.Timed++
	} else {
		s.report.Skip(whatTiming, whyUntimed)
	}
	if !c.Started {
		s.report.Skip("credit in the cycle in which a packet starts", "transmit lines have no start=")
	}
}
