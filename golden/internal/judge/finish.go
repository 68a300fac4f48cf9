package judge

import (
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
)

// Ending says why a trace ends, and so what may still be inside the switch.
type Ending uint8

// The endings.
const (
	Empty   Ending = iota // a test bench has waited for its design to empty
	Drained               // a run lasted until nothing could move, so packets that are stuck may be inside
	Stopped               // a run's time was up, so anything may be inside
)

// Finish judges the end. The error is a *Violation.
func (s *Switch) Finish(ending Ending) (Report, error) {
	if v := s.finish(ending); v != nil {
		return *s.report, s.place(v, fate.Lane{})
	}
	return *s.report, nil
}

// finish tries the best diagnosis first: a design that has lost packets also keeps their credit, and then stops the stimulus.
func (s *Switch) finish(ending Ending) *Violation {
	var stuckFlows map[flowKey]bool
	if ending == Drained {
		stuckFlows = s.stuckFlows()
	}
	if v := s.settle(ending, stuckFlows); v != nil {
		return v
	}
	if ending == Stopped {
		s.report.Skip("lost packets and leaked credit", "the run was stopped before it drained")
	} else if v := s.leaked(stuckFlows); v != nil {
		return v
	}
	if s.source != nil {
		if v := s.source.missing(s); v != nil {
			return v
		}
	}
	for _, o := range s.observers {
		if v := o.Ended(End{ending, s.last.Line, s.last.Cycle}, s.report); v != nil {
			return v
		}
	}
	return nil
}

// settle accounts for the packets that have not left.
func (s *Switch) settle(ending Ending, stuckFlows map[flowKey]bool) *Violation {
	var waiting []*transit
	for _, t := range s.inside() {
		if !t.mayBeDropped() {
			waiting = append(waiting, t)
		} else if v := s.dropRest(t, s.last.Cycle); v != nil {
			return v
		}
	}
	s.report.InFlight += int64(len(waiting))
	if ending == Stopped {
		return nil
	}
	lost := slices.DeleteFunc(waiting, func(t *transit) bool { return t.stuck(stuckFlows) })
	if len(lost) == 0 {
		return nil
	}
	t := lost[0]
	return Violated(RuleLost, "packet %s never leaves by port %d on VL %d, and no rule allows its drop; %d in all are missing",
		t.ID, t.left[0].Port, t.left[0].VL, len(lost)).at(t.Cycle, t.From).onLine(t.Line)
}
