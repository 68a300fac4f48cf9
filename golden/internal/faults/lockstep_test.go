package faults

const lockstepDir = "golden/lockstep/"

func init() {
	areas["lockstep"] = area{lockstepFaults, [][]string{{"./" + lockstepDir}, {"./tools/ibchip", "-run", "/lockstep"}}}
}

var lockstepFaults = []fault{
	{"latency is a cycle too long", lockstepDir + "mirror.go", "m.latency.add(m.now - h.Cycle)", "m.latency.add(m.now - h.Cycle + 1)"},
	{"a beat is driven before its bytes are in", lockstepDir + "inputs.go", "min(p.sent+beat, f.Length))).Edge()", "p.sent)).Edge()"},
	{"a bad end is not driven", lockstepDir + "inputs.go", "f.Flags&packet.BadEnd != 0)", "false)"},
	{"updates carry no FCTBS", lockstepDir + "inputs.go", "p.fctbs[f.VL] += uint16(p.Blocks(f.VL, f.Length))", ""},
	{"a broken rule does not end the run", lockstepDir + "node.go", "verdict := n.judge.Take(e, n.log.nextLine())", "var verdict error\n_ = n.judge.Take(e, n.log.nextLine())"},
	{"the clock stops while the design holds a packet", lockstepDir + "backlog.go", "return b.active + b.patience", "return b.active + 2"},
	{"a wait for credit is taken for a hang", lockstepDir + "node.go", "case b.blocked() != nil:", "case false:"},
	{"a wait for credit is not counted", lockstepDir + "mirror.go", "m.ports.HasCredit(m.now, to.Port, to.VL, waiting[0].Length)", ""},
	{"turns follow the engine's windows", lockstepDir + "node.go", "n.backlog.moved(next)", "n.backlog.moved(until)"},
}
