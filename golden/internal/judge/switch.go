// Package judge decides whether the events at a switch's pins are legal for any pipeline.
// docs/reference/rtl-rules.md states the rules.
package judge

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// Switch judges the ports of one switch, a line at a time.
type Switch struct {
	chip      *fate.Chip
	observers []Observer
	report    *Report
	last      Times // of the latest line

	source      *source // nil if no export says what comes in
	model       bool    // the switch is ibchip's own, and so queues its packets as the scenario says
	mayEndEarly bool    // the bench need not wait for the last credit updates
	vcrcs       vcrcChanges

	ports []portState
	used  []*laneState
	flows map[flowKey]*flow
	known map[trace.PacketID]*transit
	done  []*transit // oldest first
}

type portState struct {
	in, out wire
	arrived Times // of the latest packet
	lanes   [16]*laneState
}

// NewSwitch returns a judge of one switch of any network. The chip's WithoutRules must be "".
func NewSwitch(chip *fate.Chip, observers ...Observer) *Switch {
	return &Switch{
		chip: chip, observers: observers, report: &Report{}, ports: make([]portState, len(chip.Cabled)),
		flows: map[flowKey]*flow{}, known: map[trace.PacketID]*transit{}, vcrcs: vcrcChanges{},
	}
}

func (s *Switch) lane(at fate.Lane) *laneState {
	l := s.ports[at.Port].lanes[at.VL]
	if l == nil {
		port := s.chip.Cabled[at.Port]
		l = &laneState{at: at}
		l.in.limit, l.out.limit = port.FirstCredit(at.VL), port.Peer.FirstCredit(at.VL)
		l.out.limits = []limitFrom{{0, l.out.limit}}
		s.ports[at.Port].lanes[at.VL], s.used = l, append(s.used, l)
	}
	return l
}

// Take judges an event of this switch, and does not keep the pointer. Cycles must not decrease, and lines must increase.
// It gives a transmit without a name that of its packet. The error is a *Violation, or else says what
// the line lacks. After an error the judge is of no more use.
func (s *Switch) Take(e *trace.Event, line int) error {
	if judged, err := readable(e); !judged {
		return err
	}
	event := portEventOf(e, line)
	s.last = event.Times
	if v := s.judge(&event); v != nil {
		return s.place(v, event.lane())
	}
	return nil
}

// place gives a violation the latest line, as far as it does not say where it is.
func (s *Switch) place(v *Violation, at fate.Lane) *Violation {
	v.Node = s.chip.Name
	if v.Line == 0 {
		v.Line = s.last.Line
	}
	if !v.placed {
		return v.at(s.last.Cycle, at)
	}
	return v
}

func (s *Switch) judge(e *portEvent) *Violation {
	if int(e.Port) >= len(s.chip.Cabled) || s.chip.Cabled[e.Port] == nil {
		return Violated(RulePort, "the port has no link")
	}
	switch e.Kind {
	case sim.Receive:
		return s.receive(e)
	case sim.Transmit:
		return s.transmit(e)
	case sim.Drop:
		return s.dropped(e)
	}
	if port := s.chip.Cabled[e.Port]; e.VL == units.VL15 || !port.Operational(e.VL) {
		return Violated(RuleVL, "credit is for the link's %d data VLs only", port.Link.VLs)
	}
	s.report.Updates++
	if e.Kind == sim.CreditOut {
		return s.creditOut(e)
	}
	return s.creditIn(e)
}

func (s *Switch) receive(e *portEvent) *Violation {
	id, port, l := e.text.Packet, s.chip.Cabled[e.Port], s.lane(e.lane())
	if old := s.known[id]; old != nil && len(old.left) != 0 {
		return Violated(RuleDuplicated, "packet %s came in before, on line %d", id, old.Line)
	}
	n := port.Blocks(e.VL, e.Length)
	l.ignoresCredit = l.ignoresCredit || e.Flags&packet.IgnoreCredit != 0
	had := l.in.spend(n)
	if had < n && !l.ignoresCredit && e.VL != units.VL15 && port.Operational(e.VL) {
		return Violated(RuleOverdrawn, "packet %s comes in with %d blocks, and the switch gave credit for %d", id, n, had)
	}
	if v := s.ports[e.Port].in.occupy(port, e); v != nil {
		return v
	}
	p := e.descriptor()
	t := &transit{text: *e.text, Packet: Packet{
		ID: id, Times: e.Times, From: e.lane(), Length: p.Length, DLID: p.DLID, SL: p.SL, Flags: p.Flags,
		Fate: s.chip.FateOf(e.Port, &p), Blocks: n, Credit: had, Sent: l.in.sent,
	}}
	t.left, t.dropsAllowed = slices.Clone(t.Outputs), len(t.Refusals)
	s.freeDoomed(l, e)
	mayOverrun := (had < n || e.VL == units.VL15) && l.most(e.Cycle)+n > port.Reserve(e.VL)
	t.Optional = t.Outputs != nil && (t.damaged() || mayOverrun)
	if s.source != nil {
		if v := s.source.arrive(t); v != nil {
			return v
		}
	}
	s.held(RuleStimulus, s.source != nil && !s.source.partial && s.source.known())
	l.loan.lend(&t.Packet)
	l.mayHold += n
	s.known[id], s.ports[e.Port].arrived = t, e.Times
	s.report.In++
	for _, out := range t.Outputs {
		f := s.flow(t.From, out)
		f.queue = append(f.queue, t)
		if !t.Optional {
			f.add(&t.Packet, 1)
		}
	}
	if t.Outputs == nil {
		l.doomed = append(l.doomed, t)
		s.retire(t)
	}
	return s.tellArrival(&t.Packet)
}

// dropped judges a drop line. A test bench need not write them.
func (s *Switch) dropped(e *portEvent) *Violation {
	reason := packet.Drop(value(e.text, trace.Reason))
	s.held(RuleDropped, true)
	switch t := s.known[e.text.Packet]; {
	case t == nil:
		return Violated(RuleInvented, "packet %s has not come in, or left long ago", e.text.Packet)
	case t.Outputs == nil:
		s.free(t, e.Cycle)
	case t.dropsAllowed > 0 && slices.ContainsFunc(t.Refusals, func(r fate.Refusal) bool { return reason == packet.NotDropped || r.Reason == reason }):
		t.dropsAllowed--
	case !t.Optional || t.taken != nil && !t.guessed:
		return Violated(RuleDropped, "no rule allows the drop of packet %s of line %d", t.ID, t.Line)
	default:
		return s.dropRest(t, e.Cycle)
	}
	return nil
}
