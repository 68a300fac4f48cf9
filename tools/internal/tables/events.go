package tables

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// summaryEvents is the most lines that the summary gives to events.
const summaryEvents = 8

// events lists all the events, or else only the first and last of many.
func events(events []bench.Event, all bool) (out layout.Section) {
	out.Title = "Events, in time from the start of the run"
	skip := len(events) - (summaryEvents - 1)
	for i := 0; i < len(events); i++ {
		if !all && len(events) > summaryEvents && i == summaryEvents/2 {
			out.Field("…", text.Count(skip)+" more; --ports lists them all")
			i += skip
		}
		out.Field(text.Duration(events[i].AtNS), eventWords(&events[i]))
	}
	return out
}

func eventWords(e *bench.Event) string {
	target := layout.Elide(e.Target, 60)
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
	parts := []string{"no table changes"}
	if e.SwitchesChanged > 0 {
		parts[0] = "new tables for " + layout.Counted(e.SwitchesChanged, "switch")
		if e.Routing != "" {
			parts[0] += fmt.Sprintf(" (%s)", e.Routing)
		}
	}
	if e.LinksActivated > 0 {
		parts = append(parts, layout.Counted(e.LinksActivated, "link")+" back in use")
	}
	if e.UnreachableHosts > 0 {
		parts = append(parts, layout.Counted(e.UnreachableHosts, "host")+" unreachable")
	}
	if e.Note != "" {
		return strings.Join(parts, ", ") + "; " + e.Note
	}
	return strings.Join(parts, ", ")
}
