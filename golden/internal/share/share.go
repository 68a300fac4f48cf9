// Package share judges each VL's share of an output, while it provably had packets and credit.
// docs/reference/rtl-rules.md derives the bound.
package share

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// Rule is the name of the rule.
const Rule = "wrong-share"

// Observer holds one switch to the rule.
type Observer struct {
	core     core
	inputs   []input   // by port
	outputs  []*output // by port; nil until used
	findings Findings
}

// New returns the rule for a switch.
func New(chip *fate.Chip) *Observer {
	s := &Observer{core: core{Chip: chip}, inputs: make([]input, len(chip.Cabled)), outputs: make([]*output, len(chip.Cabled))}
	for i := range s.inputs {
		s.inputs[i].byVL = chip.Organisation != sim.FlatCrossbar
	}
	return s
}

// Findings returns how hard the trace has tested the arbiters so far.
func (s *Observer) Findings() Findings { return s.findings }

func (s *Observer) output(port units.Port) *output {
	if s.outputs[port] == nil {
		s.outputs[port] = newOutput(s.core.Cabled[port], &s.core)
	}
	return s.outputs[port]
}

// whole returns the cycle by which a packet's tail is in.
func (s *Observer) whole(p *judge.Packet) units.Cycle {
	if p.Timed {
		return max(p.Cycle, p.Tail.Edge())
	}
	return p.Cycle + s.core.Cabled[p.From.Port].WireTime(p.Length).Edge()
}

// PacketIn implements judge.Observer.
func (s *Observer) PacketIn(p *judge.Packet) *judge.Violation {
	in, whole := &s.inputs[p.From.Port], s.whole(p)
	s.core.arrive(p.Length, len(p.Outputs))
	for _, to := range p.Outputs {
		in.count(p, to, 1)
		s.output(to.Port).add(p, in, to.VL, whole)
	}
	return nil
}

// CopyOut implements judge.Observer.
func (s *Observer) CopyOut(c judge.Copy) *judge.Violation {
	v := s.output(c.To.Port).transmit(&c, &s.findings)
	s.remove(c.Packet, c.To, c.End)
	return v
}

func (s *Observer) remove(p *judge.Packet, to fate.Lane, by units.Cycle) {
	in := &s.inputs[p.From.Port]
	in.remove(p, to, max(by, s.whole(p)))
	s.core.leave(p.Length)
	s.output(to.Port).remove(in, to.VL)
}

// Dropped implements judge.Observer.
func (s *Observer) Dropped(d judge.Drop) *judge.Violation {
	queued := slices.Contains(d.Outputs, d.To)
	if queued {
		s.output(d.To.Port).reconsider()
		s.remove(d.Packet, d.To, d.Now)
	}
	if queued || d.Outputs == nil {
		whole := s.whole(d.Packet)
		s.inputs[d.From.Port].discard(max(d.Now, whole), max(whole-d.Cycle, units.Cycle(units.BlocksOf(d.Length, s.core.Datapath))))
	}
	return nil
}

// Updated implements judge.Observer.
func (s *Observer) Updated(u judge.Update) *judge.Violation {
	if u.Out {
		return nil
	}
	o, at := s.output(u.At.Port), u.Cycle
	if u.Timed {
		at = max(at, u.Tail.Edge())
	}
	if withdrawn := o.lanes[u.At.VL].update(at, u.Limit); withdrawn {
		o.reconsider()
	}
	return nil
}

// Ended implements judge.Observer. It says what the trace could not show.
func (s *Observer) Ended(_ judge.End, r *judge.Report) *judge.Violation {
	var wanted Evidence
	for _, o := range s.outputs {
		if o != nil {
			wanted |= o.tables.testable()
		}
	}
	s.findings.report(wanted, r)
	return nil
}
