package report

import (
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
)

// drawnRanks is the most ranks of a workload that get a bar.
const drawnRanks = 16

// timeBar stacks some times, which are the parts of a chart.
func timeBar(b *chart.Bars, label string, total float64, times ...float64) {
	bar := chart.Bar{Label: label, Total: text.Duration(total), Values: times}
	for i, ns := range times {
		bar.Tips = append(bar.Tips, b.Parts[i]+": "+text.Duration(ns))
	}
	b.Rows = append(b.Rows, bar)
}

func ranks(r *bench.Result) (pictures []picture) {
	for _, w := range r.Workloads {
		if !w.Finished || w.TimeNS == 0 || len(pictures) == maxEntries {
			continue
		}
		bars := chart.Bars{X: chart.Axis{Label: "Time from the workload's start", Unit: chart.Nanoseconds}, Parts: []string{"computing", "not computing"}}
		numbers := make([]int, len(w.Ranks))
		for i := range numbers {
			numbers[i] = i
		}
		for _, i := range spread(numbers, drawnRanks) {
			rank := &w.Ranks[i]
			timeBar(&bars, fmt.Sprintf("rank %d", i), rank.FinishNS, rank.ComputeNS, max(0, rank.FinishNS-rank.ComputeNS))
		}
		caption := "When each rank finishes, and how much of that time it computes. The rest is spent waiting for data, or for other ranks' computing."
		if len(numbers) > drawnRanks {
			caption += fmt.Sprintf(" %d of %s ranks are drawn, evenly spaced.", drawnRanks, text.Count(len(numbers)))
		}
		pictures = append(pictures, draw("The ranks of "+w.Name, caption, &bars))
	}
	return pictures
}

func criticalPaths(r *bench.Result) []picture {
	bars := chart.Bars{
		X:     chart.Axis{Label: "Time on the critical path", Unit: chart.Nanoseconds},
		Parts: []string{"compute", "server link", "full link", "no credit", "other fabric"},
	}
	for _, w := range r.Workloads {
		if p := w.CriticalPath; p != nil && w.TimeNS > 0 {
			timeBar(&bars, w.Name, w.TimeNS, p.ComputeNS, p.ServerNS, p.BusyNS, p.StalledNS, p.LatencyNS+p.UnresolvedNS)
		}
	}
	if bars.Rows == nil {
		return nil
	}
	return []picture{draw("Where the critical path spends its time", "The critical path is the chain of operations, each waiting for the one before, that leads to a workload's end.", &bars)}
}
