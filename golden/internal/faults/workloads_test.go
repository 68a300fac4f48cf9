package faults

const (
	criticalDir = "bench/internal/critical/"
	workloadAt  = "bench/internal/measure/workload"
)

func init() {
	areas["workloads"] = area{workloadFaults, [][]string{{"./" + criticalDir, "-timeout", "60s"}}}
}

var workloadFaults = []fault{
	{"the path blames the sender for a late receiver", criticalDir + "history.go", "graph.Receive && !record.Late", "graph.Receive"},
	{"a broadcast waits for every rank", criticalDir + "history.go", "return !h.Graph.Calls[h.Op(r).Peer].Op.Rooted()", "return true"},
	{"free communication frees a rank from its peers", criticalDir + "free.go", "return p.startOf(partner)", "return 0"},
	{"free communication frees the streams", criticalDir + "free.go", "r.free[op.Stream] = at", "_ = at"},
	{"a label's time has the wait for a peer", workloadAt + ".go", "max(record.Start, w.Run.Record(w.Run.Cause(ref)).Start)", "record.Start"},
	{"a group without its tree goes unremarked", workloadAt + ".go", "used != tree &&", "used == tree &&"},
	{"a workload beside endless traffic is never stuck", workloadAt + ".go", "(w.Still || c.Ending.Jammed)", "c.Ending.Jammed"},
	{"a link's load counts from time zero", workloadAt + "_links.go", "p.Busy.Sum(first, end)", "p.Busy.Sum(0, end)"},
	{"back-pressure is blamed where it ends", workloadAt + "_links.go", "(h.depth > stalled.depth || stall > stalledShare)", "stalled.Port == nil && stalledShare == 0"},
	{"the way keeps to the tables", workloadAt + "_routes.go", "len(exits) == 0 && ", ""},
	{"a window loses the links' load", "bench/internal/drive/pass.go", "p.loads.startWindow()", "_ = p"},
}
