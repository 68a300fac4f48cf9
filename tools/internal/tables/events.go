package tables

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// summaryEvents is the most lines that the summary gives to events.
const summaryEvents = 8

// events prints the timeline, or the start and end of a long one.
func (p *page) events(events []bench.Event, all bool) {
	if len(events) == 0 {
		return
	}
	p.section("Events, in time from the start of the run")
	skip := len(events) - (summaryEvents - 1)
	for i := 0; i < len(events); i++ {
		if !all && len(events) > summaryEvents && i == summaryEvents/2 {
			p.field("…", text.Count(skip)+" more; --ports lists them all")
			i += skip
		}
		p.field(text.Duration(events[i].AtNS), eventWords(&events[i]))
	}
}

func eventWords(e *bench.Event) string {
	target := elide(e.Target, 60)
	switch e.Kind {
	case bench.EventTakeover:
		return "takeover: the standby on " + target + " becomes the master"
	case bench.EventUnmanaged:
		return "no subnet manager is left, so nothing is rerouted"
	case bench.EventReroute:
		return "reroute from " + target + ": " + rerouteOutcome(e)
	default:
		return string(e.Kind) + " " + target
	}
}

func rerouteOutcome(e *bench.Event) string {
	some := func(n int, one, many string) string {
		if n == 1 {
			return "1 " + one
		}
		return text.Count(n) + " " + many
	}
	parts := []string{"no table changes"}
	if e.SwitchesChanged > 0 {
		parts[0] = "new tables for " + some(e.SwitchesChanged, "switch", "switches")
		if e.Routing != "" {
			parts[0] += fmt.Sprintf(" (%s)", e.Routing)
		}
	}
	if e.LinksActivated > 0 {
		parts = append(parts, some(e.LinksActivated, "link", "links")+" back in use")
	}
	if e.UnreachableHosts > 0 {
		parts = append(parts, some(e.UnreachableHosts, "host", "hosts")+" unreachable")
	}
	if e.Note != "" {
		return strings.Join(parts, ", ") + "; " + e.Note
	}
	return strings.Join(parts, ", ")
}
