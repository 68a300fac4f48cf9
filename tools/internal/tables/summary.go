package tables

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// Options says what Write prints.
type Options struct {
	Title string // where the scenario came from
	Ports bool   // add the tables by sender, port and VL
}

// Write prints a result. With up to four traffic entries the summary of a chip fits one
// screen, and a fabric's takes a few lines more. It comes last, so that it is what stays in view.
func Write(w io.Writer, r *bench.Result, opt Options) error {
	parts, err := summarise(r, opt, false)
	if err != nil {
		return err
	}
	var sections []layout.Section
	for _, p := range parts {
		sections = append(sections, p.Section)
	}
	out := layout.Join("\n", sections...)
	if strings.Count(out, "\n") > layout.ScreenHeight {
		out = layout.Join("", sections...)
	}
	if opt.Ports {
		if more := layout.Join("\n", details(r)...); more != "" {
			out = more + "\n" + out
		}
	}
	_, err = io.WriteString(w, out)
	return err
}

// Topic says which section of a summary a Part is, so that a page can put plots beside it.
type Topic int

// The topics.
const (
	Other Topic = iota
	Setup
	Throughput
	Latency
	Workloads
	CriticalPath
	Trees
	Tiers
	HottestLinks
	Occupancy
	Waiting
	Deadlock
	Conclusion
)

// Part is a section of a run's summary. It may be empty.
type Part struct {
	Topic Topic
	layout.Section
}

// Summary returns a run's summary for a page, which has room for more than a screen has.
func Summary(r *bench.Result) ([]Part, error) { return summarise(r, Options{}, true) }

func summarise(r *bench.Result, opt Options, onPage bool) (parts []Part, err error) {
	var s scenario
	if err := json.Unmarshal(r.Scenario, &s); err != nil {
		return nil, fmt.Errorf("reading the result's scenario: %w", err)
	}
	add := func(topic Topic, sections ...layout.Section) {
		for _, section := range sections {
			parts = append(parts, Part{topic, section})
		}
	}
	add(Setup, setup(opt.Title, &s, r))
	add(Other, events(r.Events, opt.Ports || onPage))
	add(Throughput, throughput(&s, r))
	links := 3
	if onPage { // it plots the timeline
		links = 20
		add(Other, dropsByEntry(r))
	} else {
		add(Other, timeline(r))
	}
	add(Latency, latency(r))
	add(Other, flows(r), keptInOrder(r), reliable(r), unreliable(r), congestionControl(r), collectives(r))
	add(Workloads, workloads(r))
	add(Other, workloadLabels(r), jobConnections(r))
	add(CriticalPath, criticalPaths(r, links))
	if onPage || opt.Ports {
		add(Other, longestStretches(r))
	}
	add(Trees, trees(r))
	add(Other, recoveries(r), engines(r, opt.Ports))
	if r.Fabric == nil {
		add(Occupancy, occupancy(r))
		add(Other, coreMemories(r), pools(r))
	} else {
		add(Tiers, tiers(r.Fabric))
		add(HottestLinks, hottestLinks(r.Fabric, links))
		add(Other, coreMemories(r), pools(r))
		add(Occupancy, layout.Section{Title: "Occupancy"}) // its figures are in the table of tiers
	}
	add(Waiting, waiting(r))
	if onPage {
		add(Other, victims(r.Fabric))
	}
	add(Other, probes(r), designs(r))
	add(Deadlock, deadlock(r.Deadlock))
	headline, _ := Verdict(r)
	add(Conclusion, layout.Section{Title: headline, Notes: []string{strings.TrimSpace(r.Bottleneck + " " + Unsettled(r))}})
	return parts, nil
}
