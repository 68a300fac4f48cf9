package tables

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

func collectives(r *bench.Result) layout.Section {
	var rows [][]string
	for _, c := range r.Collectives {
		time, algbw, busbw, correct := none, none, none, "unfinished"
		if c.Finished {
			time, correct = text.Duration(c.TimeNS), "NO"
		}
		if c.Finished && c.Size > 0 {
			algbw, busbw = text.Rate(c.AlgbwGbps), text.Rate(c.BusbwGbps)
		}
		if c.Correct && c.NoData {
			correct = "no data"
		} else if c.Correct {
			correct = "yes"
		} else if c.Failed() {
			correct = "failed"
		}
		rows = append(rows, []string{name(c.Name), c.Op, c.Algorithm, text.Count(c.Hosts), text.Size(c.Size), time, algbw, busbw, correct})
	}
	return layout.Titled("Collectives: time per repeat; algorithm and bus bandwidth as nccl-tests defines them",
		3, []string{"Collective", "Op", "Algorithm", "Hosts", "Size", "Time", "Algbw", "Busbw", "Correct"}, rows)
}

func trees(r *bench.Result) layout.Section {
	var rows [][]string
	for _, c := range r.Collectives {
		rows = append(rows, slices.Concat([]string{name(c.Name), beginning(c)}, treeCells(c.Tree), []string{text.Size(c.SentBytes), text.Size(c.ReceivedBytes)}))
	}
	return layout.Titled("Trees: sent and received are all hosts' packets, with their headers",
		3, []string{"Collective", "Began", "Root", "Depth", "Switches", "Slots", "Sent", "Received"}, rows)
}

// recoveries shows the first few trees that lost a segment or were rebuilt.
func recoveries(r *bench.Result) layout.Section {
	const most = 8
	var rows [][]string
	add := func(job string, t *bench.Tree, x *bench.Recovery) {
		if x != nil {
			first := x.Actions[0]
			rows = append(rows, []string{
				name(job), treeCells(t)[0], first.Kind + " at " + text.Duration(first.AtNS), text.Count(x.Rebuilds), text.Count(x.Resumes), text.Duration(x.StalledNS),
			})
		}
	}
	for _, c := range r.Collectives {
		add(c.Name, c.Tree, c.Recovery)
	}
	for _, w := range r.Workloads {
		for _, t := range w.RecoveredTrees {
			add(w.Name, t.Tree, t.Recovery)
		}
	}
	title := "Trees that lost segments or cables"
	if len(rows) > most {
		title, rows = title+fmt.Sprintf("; the first %d of %s", most, text.Count(len(rows))), rows[:most]
	}
	return layout.Titled(title, 3, []string{"Job", "Last root", "First action", "Rebuilds", "Resumes", "Stalled"}, rows)
}

func beginning(c bench.CollectiveResult) string {
	switch {
	case c.FellBack:
		return "fell back"
	case c.Waited:
		return "waited " + text.Duration(c.WaitedNS)
	}
	return "at once"
}

func treeCells(t *bench.Tree) []string {
	if t == nil {
		return []string{none, none, none, none}
	}
	return []string{layout.Elide(t.Switches[0].Name, 12), number(t.Depth), text.Count(len(t.Switches)), text.Count(t.Slots)}
}

// engines shows all the aggregation engines, or the fullest few.
func engines(r *bench.Result, every bool) layout.Section {
	const most = 3
	all := slices.SortedStableFunc(slices.Values(r.Engines), func(a, b bench.EngineResult) int { return byFill(b.Memory, a.Memory) })
	title := "Aggregation engines: busy is the mean number of arithmetic units at work"
	if len(all) > most && !every {
		title += fmt.Sprintf("; the fullest %d of %s", most, text.Count(len(all)))
		all = all[:most]
	}
	var rows [][]string
	for _, e := range all {
		rows = append(rows, slices.Concat([]string{name(e.Switch)}, fillCells(e.Memory), []string{text.Count(e.Segments), fmt.Sprintf("%.2f", e.Busy)}))
	}
	return layout.Titled(title,
		1, []string{"Switch", "Memory", "mean", "peak", "Segments", "Busy"}, rows)
}

// jobConnections shows the collectives and workloads whose reliable connections met a loss, a time-out or a mark.
func jobConnections(r *bench.Result) layout.Section {
	var rows [][]string
	add := func(job string, c bench.JobTransport) {
		marks, marked := none, false
		if control := c.CongestionControl; control != nil {
			marks, marked = text.Count(control.Marks), control.Marks > 0
		}
		if t := c.Reliable; t != nil && (marked || c.RetransmittedPackets+t.NAKs+t.Timeouts > 0) {
			rows = append(rows, []string{
				name(job), text.Count(t.Connections), text.Count(t.NAKs), text.Count(t.Timeouts), text.Count(c.RetransmittedPackets), text.Count(t.FailedConnections), marks,
			})
		}
	}
	for _, c := range r.Collectives {
		add(c.Name, c.JobTransport)
	}
	title, noun := "collectives", "Collective"
	for _, w := range r.Workloads {
		add(w.Name, w.JobTransport)
		title, noun = "jobs", "Job"
	}
	return layout.Titled("Connections of "+title+", over the whole run",
		1, []string{noun, "Connections", "NAKs", "Time-outs", "Packets resent", "Failed", "Congestion marks"}, rows)
}
