package faults

const verdict = "bench/verdict"

func init() { areas["verdict"] = area{verdictFaults, verdictJudges} }

var verdictFaults = []fault{
	{"a slow drain is overlooked", verdict + "_limits.go", "note(hostDrain, during(use))", "note(hostDrain, during(use/2))"},
	{"credit goes only one way round the loop", verdict + "_use.go", "loop := 2*c.link.Delay().Nanoseconds() +", "loop := c.link.Delay().Nanoseconds() +"},
	{"a full wire binds all who cross it", verdict + "_turns.go", "r.gbps * min(1, ratio(l.feeders[feeder].packets, r.packets))", "r.gbps"},
	{"multicast copies cross for free", verdict + "_limits.go", "reading*max(1, copies)", "reading*min(1, max(1, copies))"},
	{"ACKs take no turns", verdict + "_turns.go", "st.to == traffic.Group || e.Reliable == nil", "st.to == traffic.Group || !e.reads()"},
	{"a read's payload goes the way of its request", verdict + "_streams.go", "return m.reversed(st)", "return st"},
	{"a second limit is never named", verdict + "_limits.go", "l.use >= nearlyUsed", "l.use > 1"},
	{"a burst is called oversubscription", verdict + "_queues.go", "most > 0 && !exceeds(", "most > 0 && exceeds("},
	{"control is blamed for a full wire", verdict + "_hosts.go", "if !v.boundAnyway(e) {", "if true {"},
	{"lost messages are not counted", verdict + ".go", "max(e.ShareOfPackets(e.DroppedPackets), e.lostMessages())", "e.ShareOfPackets(e.DroppedPackets)"},
	{"ACKs close no credit loop", "bench/creditloop.go", "if t.Op.Reliable() {", "if false {"},
	{"reroutes make no credit loop", "bench/internal/subnet/dependencies.go", "if r.At <= at {", "if r.At <= min(at, -1) {"},
	{"all SLs share a VL in a credit loop", "bench/internal/subnet/dependencies.go", "return &c.turns[len(c.turns)-1].ports", "c.sl2vl = &[16]units.VL{}\n\treturn &c.turns[len(c.turns)-1].ports"},
}

var verdictJudges = [][]string{
	{"./bench", "-run", "CreditLoop|SlowHosts|SecondLimit|Burst|IdleTime|NotBlamed|LostMessages|ReadsAndACKs|FairShare"},
	{"./bench", "-run", "Verdict|Lifting"},
}
