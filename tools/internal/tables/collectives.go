package tables

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// summaryEngines is the most aggregation engines that the summary has room for.
const summaryEngines = 3

func (p *page) collectives(r *bench.Result) {
	if len(r.Collectives) == 0 {
		return
	}
	var times, ways [][]string
	for _, c := range r.Collectives {
		time, algbw, busbw, correct := none, none, none, "unfinished"
		if c.Finished {
			time, correct = text.Duration(c.TimeNS), "NO"
		}
		if c.Finished && c.Size > 0 {
			algbw, busbw = text.Rate(c.AlgbwGbps), text.Rate(c.BusbwGbps)
		}
		if c.Correct {
			correct = "yes"
		}
		times = append(times, []string{name(c.Name), c.Op, c.Algorithm, text.Count(c.Hosts), text.Size(c.Size), time, algbw, busbw, correct})
		ways = append(ways, slices.Concat([]string{name(c.Name), beginning(c)}, treeCells(c.Tree), []string{text.Size(c.SentBytes), text.Size(c.ReceivedBytes)}))
	}
	p.section("Collectives: time per repeat; algorithm and bus bandwidth as nccl-tests defines them")
	p.table(3, []string{"Collective", "Op", "Algorithm", "Hosts", "Size", "Time", "Algbw", "Busbw", "Correct"}, times)
	p.section("Trees: sent and received are all hosts' packets, with their headers")
	p.table(3, []string{"Collective", "Began", "Root", "Depth", "Switches", "Slots", "Sent", "Received"}, ways)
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
	return []string{elide(t.Switches[0].Name, 12), number(t.Depth), text.Count(len(t.Switches)), text.Count(t.Slots)}
}

// engines prints the fullest aggregation engines, up to most.
func (p *page) engines(r *bench.Result, most int) {
	if len(r.Engines) == 0 {
		return
	}
	all := slices.SortedStableFunc(slices.Values(r.Engines), func(a, b bench.EngineResult) int {
		return cmp.Or(cmp.Compare(b.Memory.Peak, a.Memory.Peak), cmp.Compare(b.Memory.Mean, a.Memory.Mean))
	})
	title := "Aggregation engines: busy is the mean number of arithmetic units at work"
	if len(all) > most {
		title += fmt.Sprintf("; the fullest %d of %s", most, text.Count(len(all)))
		all = all[:most]
	}
	var rows [][]string
	for _, e := range all {
		rows = append(rows, slices.Concat([]string{name(e.Switch)}, egressCells(e.Memory), []string{text.Count(e.Segments), fmt.Sprintf("%.2f", e.Busy)}))
	}
	p.section(title)
	p.table(1, []string{"Switch", "Memory", "mean", "peak", "Segments", "Busy"}, rows)
}
