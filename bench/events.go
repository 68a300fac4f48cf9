package bench

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
)

// events returns the timeline up to the end of the run.
func (m *measurement) events() (events []Event) {
	for _, e := range m.resolved.Failures.Timeline {
		if e.At < m.end {
			events = append(events, Event{
				AtNS: m.cyclesNS(e.At), Cycle: e.At, Kind: EventKind(e.Kind), Target: e.Target,
				SwitchesChanged: e.Changed, LinksActivated: e.Activated, UnreachableHosts: e.Unreachable, Routing: e.Routing, Note: e.Note,
			})
		}
	}
	return events
}

// eventWarnings covers what the scenario could not foresee: when a run until done ends, and what became of its collectives.
func (m *measurement) eventWarnings(r *Result) (warnings []string) {
	late := 0
	for _, e := range m.resolved.Failures.Timeline[len(r.Events):] {
		if e.Kind != scenario.Takeover && e.Kind != scenario.Rerouted && e.Kind != scenario.Unmanaged {
			late++
		}
	}
	if late > 0 && m.resolved.Run.UntilDone && !m.interrupted {
		warnings = append(warnings, fmt.Sprintf("the run ended at %s, before %d of its events; give earlier times, or more work",
			text.Duration(m.cyclesNS(m.end)), late))
	}
	return append(warnings, m.severedWarnings()...)
}
