package bench

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Event is a line of a run's timeline: one of the scenario's events, or what the subnet managers did about it.
type Event struct {
	AtNS  float64     `json:"at_ns"` // from time zero, so the warm-up counts
	Cycle units.Cycle `json:"cycle"`
	Kind  EventKind   `json:"kind"`
	// Target is the links, switches or hosts as the scenario names them, or else where the master sits.
	Target string `json:"target"`

	// These are 0 or empty but for a reroute.
	SwitchesChanged  int    `json:"switches_changed"`
	LinksActivated   int    `json:"links_activated"`   // that had come up, and carry traffic from now on
	UnreachableHosts int    `json:"unreachable_hosts"` // that the manager did not find
	Routing          string `json:"routing,omitempty"` // the engine that made the tables, or file; empty for a single chip

	// Note says what could not be done as the scenario asks.
	Note string `json:"note,omitempty"`
}

// EventKind says what an Event is.
type EventKind string

// The kinds of event.
const (
	EventLinkDown   = EventKind(scenario.LinkDown)
	EventLinkUp     = EventKind(scenario.LinkUp)
	EventSwitchDown = EventKind(scenario.SwitchDown)
	EventSwitchUp   = EventKind(scenario.SwitchUp)
	EventHostStall  = EventKind(scenario.HostStall)
	EventHostResume = EventKind(scenario.HostResume)
	EventTakeover   = EventKind(scenario.Takeover)  // a standby becomes the master
	EventReroute    = EventKind(scenario.Rerouted)  // a sweep's tables take effect
	EventUnmanaged  = EventKind(scenario.Unmanaged) // every manager is cut off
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
			formatTime(m.cyclesNS(m.end)), late))
	}
	return append(warnings, m.severedWarnings()...)
}
