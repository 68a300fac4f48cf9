package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/drive"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/internal/quantity"
)

// SlowMessage is one of the messages that [Scenario.SlowestMessages] finds.
type SlowMessage = hca.SlowMessage

// Trail is a [SlowMessage]'s way from its creation to its adapter.
type Trail = hca.Trail

// Adapters is what a probe must know of the hosts' adapters to explain a wait at a sender.
type Adapters = hca.Outside

// Adapters returns them as they are at the start of a run. The value serves that one run.
func (s *Scenario) Adapters() *Adapters { return hca.NewOutside(s.resolved) }

// Entry returns the index of a traffic entry in Result.Traffic. The error for an unknown name lists those that exist.
func (s *Scenario) Entry(name string) (int, error) {
	var names []string
	for i := range s.resolved.Traffic {
		names = append(names, s.resolved.Traffic[i].Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	for i := range s.resolved.Collectives {
		if s.resolved.Collectives[i].Name == name {
			return 0, fmt.Errorf("%s is a collective, and only traffic entries have messages; %s", quantity.Quote(name), listEntries(names))
		}
	}
	for _, w := range s.resolved.Workloads {
		if w.Entry.Name == name {
			return 0, fmt.Errorf("%s is a workload, and only the messages of traffic entries can be followed; %s", quantity.Quote(name), listEntries(names))
		}
	}
	return 0, fmt.Errorf("no traffic entry is named %s; %s", quantity.Quote(name), listEntries(names))
}

func listEntries(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quantity.Quote(name))
	}
	if len(names) == 0 {
		return "the scenario has none"
	} else if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return "the scenario has " + strings.Join(quoted, ", ")
}

// SlowestMessages runs the scenario, without o.Probe, and returns up to n messages of a traffic entry, slowest first.
// They are those that arrived in the window, led by the oldest pending one if that is older. So the first has the
// entry's maximum latency. Runs repeat exactly, so a probe of the next run can follow them from their creation.
func (s *Scenario) SlowestMessages(ctx context.Context, entry string, n int, o Options) ([]SlowMessage, error) {
	index, err := s.Entry(entry)
	if err != nil {
		return nil, err
	}
	if n < 1 {
		return nil, fmt.Errorf("%d messages are too few to look for", n)
	}
	if s, err = s.FindWindow(ctx, o); err != nil {
		return nil, err
	}
	found, err := drive.Slowest(ctx, s.resolved, o.forDrive(), hca.Watch{Entry: index, Messages: n})
	return append([]SlowMessage{}, found...), err
}
