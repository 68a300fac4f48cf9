package judge

import (
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// Ending says why a trace ends, and so what may still be inside the switch.
type Ending uint8

// The endings.
const (
	Empty   Ending = iota // a test bench has waited for its design to empty
	Drained               // a run lasted until nothing could move, so packets that are stuck may be inside
	Stopped               // a run's time was up, so anything may be inside
)

// EndingOf returns the ending of a run of the model, with or without a design in lock-step.
func EndingOf(s *bench.Scenario, status trace.Status) Ending {
	if status == trace.OK && s.Drains() {
		return Drained
	}
	return Stopped
}

// Finish judges the end. The error is a *Violation.
func (s *Switch) Finish(ending Ending) (Report, error) {
	if v := s.finish(ending); v != nil {
		return *s.report, s.place(v, fate.Lane{})
	}
	return *s.report, nil
}

func (s *Switch) finish(ending Ending) *Violation {
	if ending == Drained {
		s.report.InFlight += s.forgetStuck()
	}
	var missing []*transit
	for _, t := range s.inside() {
		if !t.mayBeDropped() {
			missing = append(missing, t)
		} else if v := s.dropRest(t, s.last.Cycle); v != nil {
			return v
		}
	}
	s.report.InFlight += int64(len(missing))
	if missing != nil && ending != Stopped {
		t := missing[0]
		return Violated(RuleLost, "packet %s never leaves by port %d on VL %d, and no rule allows its drop; %d in all are missing",
			t.ID, t.left[0].Port, t.left[0].VL, len(missing)).At(t.Cycle, t.From).OnLine(t.Line)
	}
	for _, o := range s.observers {
		if v := o.Ended(End{ending, s.last.Line, s.last.Cycle}, s.report); v != nil {
			return v
		}
	}
	return nil
}
