package faults

const shrinkDir = "golden/shrink/"

func init() { areas["shrink"] = area{shrinkFaults, [][]string{{"./golden/shrink"}}} }

var shrinkFaults = []fault{
	{"any rule will do", shrinkDir + "outcome.go", " && o.Rule() == other.Rule()", ""},
	{"any failing status will do", shrinkDir + "outcome.go", "o.Status == other.Status", "o.Status != 0"},
	{"buffers may change", shrinkDir + "silicon.go", " && slices.EqualFunc(a.Ports, b.Ports, sameBuffers)", ""},
	{"a run that was cut short counts", shrinkDir + "search.go", "s.err = cmp.Or(s.ctx.Err(), err)", "s.err = err"},
	{"a train's packets may be uneven", shrinkDir + "packet.go", "t.count == 1 ||", "t.count >= 1 ||"},
	{"padding is listed as payload", shrinkDir + "capture.go", " + units.Bytes(p.Pad)", ""},
}
