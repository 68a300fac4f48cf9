package tables

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

func workloads(r *bench.Result) layout.Section {
	var rows [][]string
	for _, w := range r.Workloads {
		time, exposed := fmt.Sprintf("%.0f%% done", math.Floor(100*w.Progress)), none
		if w.Finished {
			time, exposed = text.Duration(w.TimeNS), text.Duration(w.ExposedCommunicationNS)
		} else if w.Stuck {
			time = "stuck, " + time
		}
		rows = append(rows, []string{name(w.Name), text.Count(len(w.Ranks)), time, exposed, text.Size(w.FabricBytes), text.Size(w.ServerBytes)})
	}
	return layout.Titled("Workloads: exposed is the communication that computing does not hide",
		1, []string{"Workload", "Ranks", "Time", "Exposed", "On the fabric", "Inside servers"}, rows)
}

func workloadLabels(r *bench.Result) layout.Section {
	var rows [][]string
	for _, w := range r.Workloads {
		for _, l := range w.Labels {
			critical, sent := none, none
			if w.Finished {
				critical = text.Duration(l.CriticalNS)
			}
			if l.Bytes > 0 {
				sent = text.Size(l.Bytes)
			}
			rows = append(rows, []string{name(w.Name), l.Label, algorithms(w.Algorithms, l.Label), sent, text.Duration(l.TimeNS), critical})
		}
	}
	return layout.Titled("Operations: under way is a mean over ranks; critical is their part of the critical path",
		3, []string{"Workload", "Label", "Algorithm", "Sent", "Under way", "Critical"}, rows)
}

// algorithms lists those that carried out the collectives of a label.
func algorithms(uses []bench.AlgorithmUse, label string) string {
	var words []string
	for _, use := range uses {
		word := use.Algorithm
		if use.FellBack {
			word += " (no tree)"
		}
		if use.Label == label && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return cmp.Or(strings.Join(words, ", "), none)
}

// criticalPaths splits each path, and lists so many of the links that held it up.
func criticalPaths(r *bench.Result, links int) layout.Section {
	var parts, holders [][]string
	var notes []string
	for _, w := range r.Workloads {
		p := w.CriticalPath
		if p == nil {
			continue
		}
		parts = append(parts, append([]string{name(w.Name)}, durations(p.ComputeNS, p.ServerNS, p.BusyNS, p.StalledNS, p.LatencyNS)...))
		for _, l := range p.Links[:min(len(p.Links), links)] {
			link := fmt.Sprintf("%s/%d → %s/%d", name(l.From), l.FromPort, name(l.To), l.ToPort)
			holders = append(holders, append([]string{name(w.Name), link}, durations(l.BusyNS, l.StalledNS)...))
		}
		if p.UnresolvedNS > 0 {
			notes = append(notes, fmt.Sprintf("%s spends %s more in the fabric, in transfers too short to be told apart in slices of %s.",
				name(w.Name), text.Duration(p.UnresolvedNS), text.Duration(p.SliceNS)))
		}
	}
	s := layout.Titled("Critical path: in the fabric, a link on its way is full, or lacks credit, or neither",
		1, []string{"Workload", "Compute", "Server link", "Full link", "No credit", "Latency and hosts"}, parts)
	s.Table(2, []string{"Workload", "Held up by", "Full link", "No credit"}, holders)
	s.Notes = notes
	return s
}

func longestStretches(r *bench.Result) layout.Section {
	var rows [][]string
	for _, w := range r.Workloads {
		if w.CriticalPath == nil {
			continue
		}
		for _, s := range w.CriticalPath.Longest {
			rows = append(rows, append([]string{
				name(w.Name), fmt.Sprintf("rank %d, %s", s.Rank, s.Place), s.What, cmp.Or(layout.Elide(s.Link, 40), string(s.Medium)),
			}, durations(s.StartNS, s.TimeNS)...))
		}
	}
	return layout.Titled("Longest stretches of the critical path", 4, []string{"Workload", "Ends at", "Operation", "Held up by", "From", "Takes"}, rows)
}

func durations(ns ...float64) (cells []string) {
	for _, one := range ns {
		cells = append(cells, text.Duration(one))
	}
	return cells
}
