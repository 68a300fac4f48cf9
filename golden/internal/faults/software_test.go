package faults

const (
	processDir = "bench/internal/process/"
	stepsDir   = "bench/internal/collective/"
	executeDir = "bench/internal/execute/"
)

func init() {
	areas["adapters"] = area{adapterFaults, [][]string{{"./bench", "-run", timingOfHosts, "-timeout", "30s"}, {"./golden", "-run", "BesideABus|AFlush|RandomHosts"}}}
	areas["executor"] = area{executorFaults, [][]string{{"./" + executeDir}, {"./bench", "-run", timingOfHosts}}}
}

const timingOfHosts = "Bus|Software|Handshake|Step|Slices|Reduces|Unsent|IsPosted|TakeTurns|Matched|ServersLink|TakesTheCPU|BesideEndless"

var adapterFaults = []fault{
	{"a payload of exactly inline bytes is fetched", processDir + "costs.go", "size <= c.Inline", "size < c.Inline"},
	{"the CPU posts all messages at once", hostsDir + "software.go", "begin := max(s.cpuFree, now)", "begin := now"},
	{"a message waits for a packet that it does not need", hostsDir + "software.go", "s.run(at) //", "//"},
	{"software runs past a timer", hostsDir + "software.go", "min(until, t.expiry())", "until"},
	{"the bus forgets the part of a cycle", hostsDir + "pcie.go", "max(b.free, start) + busy", "start + busy"},
	{"listed packets ignore the bus", hostsDir + "listed.go", "bus != nil && usesBus(p)", "bus != nil && false"},
	{"a receiver answers before its receive", hostsDir + "software.go", "if announced == nil {", "if true {"},
	{"data does not wait for the answer", hostsDir + "software.go", "case !costs.Handshakes(m.size):", "case true:"},
	{"endless flushes keep a run going", hostsDir + "counts.go", "t.entry.isJob() || flagged[t.entry.index]", "true"},
	{"a rank reduces all slices at once", processDir + "process.go", "max(p.reduced, from)", "from"},
	{"all chains run at once", stepsDir + "peer.go", " && p.begun-p.ended < p.window", ""},
	{"a server's link carries all messages at once", processDir + "server.go", "max(n.free, from.now)", "from.now"},
	{"a stall outlasts the packet that the bus withdrew", "asic/internal/host/transmit.go", "|h.Stalled, offer.Next", ", offer.Next"},
}

var executorFaults = []fault{
	{"a message takes the newest receive", executeDir + "message.go", "list[0].order < x.posted", "list[0].order > x.posted"},
	{"a long send ends unconfirmed", executeDir + "message.go", "o.Size > r.Costs.Eager && !handshakes", "false"},
	{"messages are matched as they arrive", executeDir + "message.go", "if m.sequence != x.expected[from] {", "if false {"},
	{"a computation shares its stream", "bench/internal/graph/graph.go", "(o.Holds || o.Kind == Compute)", "false"},
}
