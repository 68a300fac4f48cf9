package faults

const (
	hostsDir    = "bench/internal/hca/"
	stimulusDir = "bench/internal/traffic/"
	defaultsDir = "bench/internal/scenario/"
)

func init() { areas["hosts"] = area{hostFaults, hostJudges} }

var hostFaults = []fault{
	{"all-to-all is always in step", stimulusDir + "pattern.go", "scenario.AllToAll && t.InStep", "scenario.AllToAll"},
	{"all-to-all keeps its first order", stimulusDir + "pattern.go", "Sub(s.number/n)", "Sub(0)"},
	{"constant arrivals share a phase", stimulusDir + "source.go", "s.gapDraws.At(0) % draw.ExpOne", "0"},

	{"long messages stay unreliable under adaptive routing", defaultsDir + "adaptive.go", "t.Op = RDMAWrite", "_ = t"},
	{"receivers need order under adaptive routing", defaultsDir + "reliable.go", "flag(r.Fabric.AdaptiveSLs != 0)", "flag(false)"},
	{"a switch lets ordered packets choose", "asic/internal/engine/adaptive.go", "packet.ByTable", "packet.Collective"},
	{"the last packet of a flow may choose", hostsDir + "workload.go", "e.flags|packet.EndOfMessage", "packet.EndOfMessage"},
	{"ordered read responses may choose", hostsDir + "responder.go", "(packet.Reply | packet.InOrder)", "packet.Reply"},

	{"a broken message keeps its first packets in the goodput", hostsDir + "order.go", "if !continues {", "if !continues && !starts {"},
	{"discarded packets are goodput", hostsDir + "order.go", "if !a.intact {\n\t\th.uncount", "if false {\n\t\th.uncount"},
	{"a message that lost its end is goodput", "bench/reliable.go", "m.hosts.Abandon(engine.InFlight())", ""},
	{"payload of the warm-up is taken back", hostsDir + "set.go", "h.forgetCounted()", ""},

	{"ACKs are paced", hostsDir + "congestion.go", " && packetfmt.Opcode(p.Opcode) != packetfmt.RCAcknowledge", ""},
	{"a paused message holds up the others", hostsDir + "paced.go", "f.bypass != nil && f.count != 0", "false"},
	{"a paused requester holds up the others", hostsDir + "paced_reliable.go", "s.flow.bypass != nil && s.ready.first != nil", "false"},
	{"a passing message ignores its own pause", hostsDir + "paced.go", "c.reached(now, c.release(f.entry, m.lid, m.qp, f.entry.sl)) && accepts(m)", "accepts(m)"},
	{"a passing message ignores its window", hostsDir + "paced.go", "&& accepts(m)", ""},
	{"no wake-up for a message that may pass", hostsDir + "paced.go", "c.offer.Next = min(c.offer.Next, retry.Edge())", "_ = retry"},
	{"a backlog counts as sent", hostsDir + "bypass.go", "b.passed + b.opening.size", "b.opening.size"},
	{"backlogs grow without bound at load 1", hostsDir + "bypass.go", "limit -= b.passed", "_ = limit"},
	{"the timer ignores the fan-in", defaultsDir + "congestion_defaults.go", "2*r.longestRound()", "0"},
	{"the threshold ignores small buffers", defaultsDir + "congestion_defaults.go", "max(queue, leastMarkedQueue)", "max(queue, mostMarkedQueue)"},
	{"version 1 gets today's timer", defaultsDir + "congestion.go", `r.migrated(v.get("ccti_timer"), "congestion_control.ccti_timer")`, `v.get("ccti_timer")`},

	{"a duplicate is accepted", hostsDir + "responder.go", "s.counts.Duplicates++", "s.counts.Duplicates++\n\t\ts.accept(at, p, p.Source)"},
	{"every packet of a gap gets a NAK", hostsDir + "responder.go", "n)\n\t\tif !r.naked {", "n)\n\t\tif true {"},
	{"the window is a packet too wide", hostsDir + "requester.go", "r.next-r.acked < int64(s.Window)", "r.next-r.acked <= int64(s.Window)"},
	{"progress restores no retries", hostsDir + "requester.go", "max(r.next, until), s.Retries,", "max(r.next, until), r.retries,"},
	{"a connection has a retry too many", hostsDir + "requester.go", "r.retries < 0", "r.retries < -1"},
}

var hostJudges = [][]string{
	{"./" + hostsDir},
	{"./" + stimulusDir, "./" + defaultsDir, "-run", "AllToAll|Constant|Default|Version1"},
	{"./bench", "-run", "Adaptive|Order|Goodput|Step|TheDefaults|Swamped|Version1|Reliable|Retr"},
}
