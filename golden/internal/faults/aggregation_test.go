package faults

func init() { areas["aggregation"] = area{aggregationFaults, aggregationJudges} }

var aggregationFaults = []fault{
	{"low-latency trees do not share the arithmetic unit", engine + "aggregate/engine.go", "unit: &e.sharedUnit}", "unit: new(units.Cycle)}"},
	{"streaming trees share the arithmetic unit", engine + "aggregate/engine.go", "t.unit = new(units.Cycle)", "_ = t"},
	{"the busy time keeps the warm-up", engine + "aggregate/engine.go", "e.busy, e.segments, e.combined = 0, 0, 0", "e.segments, e.combined = 0, 0"},
	{"the count of segments keeps the warm-up", engine + "aggregate/engine.go", "e.busy, e.segments, e.combined = 0, 0, 0", "e.busy, e.combined = 0, 0"},
	{"the engine does not take turns with the crossbar", engine + "aggregate/output.go", "out.went.Has(vl) && out.Lane(vl).Requested() != 0", "false"},
	{"the crossbar does not take turns with the engine", engine + "aggregate/output.go", "out.went.Has(vl) && out.Lane(vl).Requested() != 0", "out.Lane(vl).Requested() != 0"},
	{"the engine does not claim its turn", engine + "aggregate/output.go", "out.Claim(vl)", "_ = vl"},
}

var aggregationJudges = [][]string{{"./bench", "-run", "Engine|Trees"}, {"./golden", "-run", "TestCorpus$"}, {"./bench/..."}}
