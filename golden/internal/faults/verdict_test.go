package faults

const verdict = "bench/internal/analysis/"

func init() { areas["verdict"] = area{verdictFaults, verdictJudges} }

var verdictFaults = []fault{
	{"a slow drain is overlooked", verdict + "survey.go", "add(hostDrain, v.whileHeld(l, use))", "add(hostDrain, v.whileHeld(l, use/2))"},
	{"credit goes only one way round the loop", verdict + "credit.go", "loop, buffer := 2*l.Link.Delay()", "loop, buffer := l.Link.Delay()"},
	{"a full wire binds all who cross it", verdict + "usage.go", "r.gbps * min(1, ratio(l.feeders[feeder].packets, r.packets))", "r.gbps"},
	{"multicast copies cross for free", verdict + "crossbar.go", "reading*max(1, copies)", "reading*min(1, max(1, copies))"},
	{"ACKs take no turns", verdict + "usage.go", "st.Multicast() || e.Reliable == nil", "st.Multicast() || !e.Reads()"},
	{"a read's payload goes the way of its request", measure + "stream.go", "return st.Reversed()", "return st"},
	{"a second limit is never named", verdict + "limits.go", "l.use >= nearlyUsed", "l.use > 1"},
	{"a burst is called oversubscription", verdict + "overload.go", "most > 0 && !exceeds(", "most > 0 && exceeds("},
	{"control is blamed for a full wire", verdict + "hosts.go", "!boundAnyway(surveyed(), e)", "surveyed() != nil"},
	{"lost messages are not counted", verdict + "rules.go", "max(lostPackets(e), lostMessages(e))", "lostPackets(e)"},
	{"ACKs close no credit loop", "bench/internal/deadlock/risk.go", "if t.Op.Reliable() {", "if false {"},
	{"reroutes make no credit loop", "bench/internal/subnet/dependencies.go", "if r.At <= at {", "if r.At <= min(at, -1) {"},
	{"all SLs share a VL in a credit loop", "bench/internal/subnet/dependencies.go", "return &c.turns[len(c.turns)-1].ports", "c.sl2vl = &[16]units.VL{}\n\treturn &c.turns[len(c.turns)-1].ports"},
}

var verdictJudges = [][]string{
	{"./bench/internal/analysis", "./bench/internal/deadlock", "-run", "CreditLoop|SlowHosts|SecondLimit|Burst|IdleTime|NotBlamed|LostMessages|ReadsAndACKs|FairShare"},
	{"./bench/internal/analysis"},
}
