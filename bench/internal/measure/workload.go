package measure

import (
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/result"
)

// Workload is the figures of one workload. They cover the whole run.
type Workload struct {
	result.WorkloadResult
	Run *execute.Run
}

func newWorkload(c *Counts, index int) *Workload {
	run := c.Workloads[index]
	w := &Workload{Run: run, WorkloadResult: result.WorkloadResult{Name: c.Plan.Workloads[index].Entry.Name}}
	for rank, r := range run.Ranks {
		figures := result.RankResult{Host: r.Host}
		if end, done := run.RankFinished(rank); done {
			figures.FinishNS = c.Window.TicksNS(end - run.Start)
		}
		for _, record := range run.Records(rank) {
			figures.Bytes += record.Sent
		}
		w.Ranks, w.Bytes = append(w.Ranks, figures), w.Bytes+figures.Bytes
	}
	if end, done := run.Finished(); done {
		w.Finished, w.TimeNS = true, c.Window.TicksNS(end-run.Start)
	}
	return w
}
