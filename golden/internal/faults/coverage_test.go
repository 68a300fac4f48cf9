package faults

const (
	coverageDir = "golden/internal/coverage/"
	randomDir   = "golden/random/"
)

func init() {
	areas["coverage"] = area{coverageFaults, [][]string{{"./golden/internal/coverage"}, {"./golden/random"}}}
}

var coverageFaults = []fault{
	{"a packet in flight counts as dropped", coverageDir + "watcher.go", "e.Ending != judge.Stopped", "true"},
	{"a packet with two faults proves a check", coverageDir + "watcher.go", "faults(d.Packet) < 2", "true"},
	{"credit that came early counts as a wait", coverageDir + "credit.go", "out.grants[0].Cycle > ready", "ready >= 0"},
	{"one bin covers a point", coverageDir + "tally.go", "c.hits > 0 && out.Missing == nil", "c.hits > 0"},
	{"a link is drawn wider than the chip's", randomDir + "subnet.go", "width <= g.width && c.gbps() < given && ", ""},
	{"no stream wraps the counters", randomDir + "streams.go", "counterSpan*3/8/blocks", "counterSpan/8/blocks"},
}
