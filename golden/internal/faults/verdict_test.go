package faults

const verdict = "bench/internal/analysis/"

func init() { areas["verdict"] = area{verdictFaults, verdictJudges} }

var verdictFaults = []fault{
	{"a slow drain is overlooked", verdict + "survey.go", "add(hostDrain, v.whileHeld(l, use))", "add(hostDrain, v.whileHeld(l, use/2))"},
	{"credit goes only one way round the loop", verdict + "credit.go", "loop, buffer := 2*l.Link.Delay()", "loop, buffer := l.Link.Delay()"},
	{"a full wire binds all who cross it", verdict + "usage.go", "r.gbps * min(1, ratio(l.feeders[feeder].packets, r.packets))", "r.gbps"},
	{"multicast copies cross for free", verdict + "inputs.go", "inUse(max(1, copies))", "inUse(1)"},
	{"fan-out never reads twice", verdict + "inputs.go", "inUse(reads)*ratio(w.Crossbar, w.Total())", "0*reads"},
	{"a row's bus never waits for a multicast copy", verdict + "tiled.go", "v.usage.of(out).multicast > 0", "v.usage.of(out).multicast < 0"},
	{"an output's bus is never full", verdict + "crosspoint.go", "c.addWriting(v, bus, out, all)", ""},
	{"row blocking is overlooked", verdict + "tiled.go", "all.add(rowHead, blockedUse, worst, in)", ""},
	{"buffers are blamed for a row's bus", verdict + "tiled.go", "w.RowBlocking > w.Total()/2", "w.RowBlocking > w.Total()"},
	{"tiles take turns by input", verdict + "tiled.go", "c.missingTurns(rows.felt(row) - ", "c.missingTurns(out.felt(int(in.Number)) - 0*"},
	{"a stalled output blocks every column", verdict + "tiled.go", "c.tile(p.Number) != c.tile(out.Number) || ", ""},
	{"the banks only write", "bench/result/cores.go", "max(b.WriteUtilization, b.ReadUtilization)", "b.WriteUtilization"},
	{"a filling shared memory passes all on", verdict + "sharedmemory.go", "b.peak += out.Stats().Egress.Peak", "_ = out"},
	{"memory is blamed for full wires", verdict + "limits.go", "e.use < fullWire && queuesBehind(e.figures, e.from).busy < spare", "spare > 0"},
	{"a threshold is taken for an empty pool", verdict + "words_cores.go", "const exhausted = 0.75", "const exhausted = 0.0"},
	{"ACKs take no turns", verdict + "usage.go", "st.Multicast() || e.Reliable == nil", "st.Multicast() || !e.Reads()"},
	{"a read's payload goes the way of its request", measure + "stream.go", "return st.Reversed()", "return st"},
	{"a second limit is never named", verdict + "limits.go", "l.use >= nearlyUsed", "l.use > 1"},
	{"a burst is called oversubscription", verdict + "overload.go", "most > 0 && !exceeds(", "most > 0 && exceeds("},
	{"control is blamed for a full wire", verdict + "hosts.go", "!boundAnyway(surveyed(), e)", "surveyed() != nil"},
	{"lost messages are not counted", verdict + "rules.go", "max(lostPackets(e), lostMessages(e))", "lostPackets(e)"},
	{"row buffers join no VLs", "bench/internal/subnet/dependencies.go", "crosses && own == theirs", "crosses && own == theirs && vl == other.vl"},
	{"ACKs close no credit loop", "bench/internal/deadlock/risk.go", "if t.Op.Reliable() {", "if false {"},
	{"reroutes make no credit loop", "bench/internal/subnet/dependencies.go", "if r.At <= at {", "if r.At <= min(at, -1) {"},
	{"all SLs share a VL in a credit loop", "bench/internal/subnet/dependencies.go", "return &c.turns[len(c.turns)-1].ports", "c.sl2vl = &[16]units.VL{}\n\treturn &c.turns[len(c.turns)-1].ports"},
}

var verdictJudges = [][]string{
	{"./bench/internal/analysis", "./bench/internal/deadlock", "-run", "CreditLoop|SlowHosts|SecondLimit|Burst|IdleTime|NotBlamed|LostMessages|ReadsAndACKs|FairShare|Core|Tiles|Column|NamesTheCause"},
	{"./bench/internal/analysis"},
}
