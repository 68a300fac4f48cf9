package faults

func init() { areas["hosts-in-results"] = area{hostResultFaults, hostResultJudges} }

// These are in what the verdict, the closed forms and the explanations make of real adapters and reliable collectives.
var hostResultFaults = []fault{
	{"a busy CPU is overlooked", verdict + "adapters.go", "add(hostCPU, cpuShare(f, p), host)", "_ = cpuShare(f, p)"},
	{"completions cost the CPU nothing", "bench/internal/hca/use.go", "work.Posting += costs.Complete", ""},
	{"a responder's bus is overlooked", verdict + "adapters.go", "addHost(host, e.Reads())", "addHost(host, false)"},
	{"a receiver's bus is called its drain", verdict + "adapters.go", "p.Drain() != p.Host.Drain", "p == nil"},
	{"a burst's idle time dilutes the host's use", verdict + "adapters.go", "min(1, ratio(share, on))", "min(1, share)"},
	{"the warm-up counts as work of the CPU", "bench/internal/hca/set.go", "s.forgetUse()", ""},
	{"time in the host counts as a backlog", measure + "saturation.go", "e.transit += hostTransit(e, e.transit)", ""},
	{"a collective's handshakes take no time", verdict + "ranks.go", "costs.Handshakes(size) && !j.Spec.Unreliable", "costs.Handshakes(size) && j.Spec.Unreliable"},
	{"a collective keeps to the tables", verdict + "collectives.go", "exits = f.Streams.Choices(node, lid, j.Spec.SL)", ""},
	{"a job's failed connection is a deadlock", measure + "figures.go", "!j.Finished && !j.Failed()", "!j.Finished"},
	{"the warm-up drops a job's marks", "bench/internal/hca/set.go", "notices[:len(s.traffic)]", "notices"},
	{"an ideal flow has no handshake", "bench/internal/plan/ideal.go", "inHosts += from.costs.Handshake(&to.costs)", ""},
	{"the timer ignores the fan-in of jobs", "bench/internal/plan/congestion.go", "connections[h] += len(senders)", "_, _ = h, senders"},
	{"a handshake counts as a full send queue", "bench/internal/hca/trail.go", "trail.Taken = t.parked[request].Taken", ""},
	{"a wait for the bus is blamed on credit", explain + "sender.go", "busFree = m.busFree", ""},
}

var hostResultJudges = [][]string{
	{"./bench/internal/analysis", "-run", "Host|CPU|ACollective|KnowsTheAdapter"},
	{"./tools/internal/explain", "-run", "InItsHost"},
	{"./bench", "-run", "AnyAdapter|TimerCounts"},
}
