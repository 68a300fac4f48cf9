package tables

import (
	"slices"

	"github.com/ibchip/ibchip/bench"
)

// Verdict returns a run's status in words, and whether it calls for attention.
func Verdict(r *bench.Result) (title string, alarming bool) {
	title, besides := "Verdict: "+string(r.Status), besidesStatus(r)
	if r.Unsettled != "" {
		title += ", not settled"
	}
	if besides != "" {
		title += ", " + besides
	}
	return title, r.Status != bench.StatusOK || besides != "" || r.Unsettled != ""
}

func besidesStatus(r *bench.Result) string {
	switch {
	case slices.ContainsFunc(r.Collectives, bench.CollectiveResult.Wrong):
		return "with a wrong result"
	case slices.ContainsFunc(r.Collectives, func(c bench.CollectiveResult) bool { return !c.Finished }):
		return "with an unfinished collective"
	case r.HasStuckWorkload():
		return "with a stuck workload"
	case slices.ContainsFunc(r.Workloads, func(w bench.WorkloadResult) bool { return !w.Finished }):
		return "with an unfinished workload"
	case r.Status == bench.StatusDeadlock && r.BottleneckCause != bench.CauseDeadlock:
		return "with no credit loop"
	case r.BottleneckCause == bench.CauseDeadlockRisk:
		return "with a credit loop that can lock"
	case slices.ContainsFunc(r.Traffic, func(t bench.TrafficResult) bool { return t.LostMessages > 0 }):
		return "with messages lost"
	case r.Status == bench.StatusOK && slices.ContainsFunc(r.Traffic, func(t bench.TrafficResult) bool { return t.DroppedPackets > 0 }):
		return "with packets lost"
	}
	return ""
}

// Unsettled says why a run is not settled and what to do about it, or returns "".
func Unsettled(r *bench.Result) string {
	if r.Unsettled == "" {
		return ""
	}
	return "Not settled: " + r.Unsettled + ". A longer window may settle it: see run.duration and run.max_packets."
}
