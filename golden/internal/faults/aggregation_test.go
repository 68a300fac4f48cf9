package faults

func init() { areas["aggregation"] = area{aggregationFaults, aggregationJudges} }

var aggregationFaults = []fault{
	{"low-latency trees do not share the arithmetic unit", engine + "aggregator.go", "unit: &a.sharedUnit}", "unit: new(units.Cycle)}"},
	{"streaming trees share the arithmetic unit", engine + "aggregator.go", "t.unit = new(units.Cycle)", "_ = t"},
	{"the busy time keeps the warm-up", engine + "aggregator.go", "a.busy, a.segments = 0, 0", "a.segments = 0"},
	{"the count of segments keeps the warm-up", engine + "aggregator.go", "a.busy, a.segments = 0, 0", "a.busy = 0"},
	{"the engine does not take turns with the crossbar", engine + "tap.go", " || l.tapWent && l.askers != 0", ""},
	{"the crossbar does not take turns with the engine", engine + "tap.go", "l.tapWent && l.askers != 0", "l.askers != 0"},
}

var aggregationJudges = [][]string{{"./bench", "-run", "Engine|Trees"}, {"./golden", "-run", "TestCorpus$"}, {"./bench"}}
