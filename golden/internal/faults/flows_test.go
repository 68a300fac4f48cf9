package faults

const flowfileDir = "bench/internal/flowfile/"

func init() { areas["flows"] = area{flowFaults, flowJudges} }

var flowFaults = []fault{
	{"a flow waits for only one of its dependencies", flowfileDir + "gates.go", "int32(len(after))", "1"},
	{"a multishot starts all its flows at once", flowfileDir + "htsim.go", "int32(i + 1)", "1"},
	{"HPCC's port is the size", flowfileDir + "hpcc.go", "size: 4", "size: 3"},
	{"a step of a distribution has its largest size", flowfileDir + "cdf.go", "2*i+1", "2*i+2"},

	{"a dependent flow ignores its own start", hostsDir + "flows.go", "max(at, f.entry.plan.FlowStart(int(row)))", "at"},
	{"a host's latency does not delay the next flow", hostsDir + "gates.go", "at+where.latency", "at"},
	{"the relay overlooks packets that are under way", hostsDir + "relay.go", "r.underWay[w] = left.Cycle()", "_ = left"},
	{"the relay looks a cycle late", "bench/internal/drive/relay.go", "EarliestEnd(now)+1", "EarliestEnd(now)+2"},
	{"the relay wakes no host", hostsDir + "relay.go", "wake(host)", "_ = host"},
	{"a held flow has an age", "bench/internal/measure/flows.go", "!f.Held && ", ""},
	{"a lost dependency goes unremarked", "bench/internal/measure/figures.go", " || f.StuckFlows() != nil", ""},
}

var flowJudges = [][]string{
	{"./" + flowfileDir},
	{"./bench", "-run", "Depend|Trigger|HeldFlow", "-timeout", "30s"},
}
