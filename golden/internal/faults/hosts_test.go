package faults

const (
	hostsDir    = "bench/internal/hca/"
	stimulusDir = "bench/internal/traffic/"
	keysDir     = "bench/internal/scenario/"
	defaultsDir = "bench/internal/plan/"
)

func init() { areas["hosts"] = area{hostFaults, hostJudges} }

var hostFaults = []fault{
	{"all-to-all is always in step", stimulusDir + "pattern.go", "scenario.AllToAll && t.InStep", "scenario.AllToAll"},
	{"all-to-all keeps its first order", stimulusDir + "pattern.go", "Sub(s.number/n)", "Sub(0)"},
	{"constant arrivals share a phase", stimulusDir + "source.go", "s.gapDraws.At(0) % draw.ExpOne", "0"},

	{"long messages stay unreliable under adaptive routing", keysDir + "traffic.go", "t.Op = RDMAWrite", "_ = t"},
	{"receivers need order under adaptive routing", keysDir + "reliable.go", "OutOfOrder: adaptive", "OutOfOrder: false"},
	{"a switch lets ordered packets choose", "asic/internal/forward/adaptive.go", "packet.ByTable", "packet.Collective"},
	{"the last packet of a flow may choose", hostsDir + "unreliable.go", "p.Flags |= packet.EndOfMessage", "p.Flags = p.Flags&^packet.InOrder | packet.EndOfMessage"},
	{"ordered read responses may choose", hostsDir + "responder.go", "(packet.Reply | packet.InOrder)", "packet.Reply"},

	{"a broken message keeps its first packets in the goodput", hostsDir + "reassembly.go", "if !continues {", "if !continues && !starts {"},
	{"discarded packets are goodput", hostsDir + "reassembly.go", "if !r.intact {\n\t\ta.takeBack", "if false {\n\t\ta.takeBack"},
	{"a message that lost its end is goodput", "bench/internal/drive/counts.go", "p.hosts.Abandon(p.engine.InFlight())", ""},
	{"payload of the warm-up is taken back", hostsDir + "set.go", "a.forgetCounted()", ""},

	{"a CNP has a payload", hostsDir + "congestion.go", "wireLength(packetfmt.CNP, 0)", "wireLength(packetfmt.CNP, 16)"},
	{"ACKs are paced", hostsDir + "congestion.go", " && op != packetfmt.RCAcknowledge", ""},
	{"a paused message holds up the others", hostsDir + "unreliable.go", "q.bypass == nil || t.open.size == 0", "true"},
	{"a paused requester holds up the others", hostsDir + "reliable.go", "q.bypass != nil && t.sending.first != nil", "false"},
	{"a passing message ignores its own pause", hostsDir + "bypass.go", " && !q.paused(&to, now)", ""},
	{"a passing message ignores its window", hostsDir + "bypass.go", "&& accepts(to.peer)", ""},
	{"no wake-up for a message that may pass", hostsDir + "bypass.go", "q.scheduler.waitsFor(ahead.Next.Created.Edge(), now, q.vl)", "ahead.Next.Created.Edge() > now"},
	{"a backlog counts as sent", hostsDir + "bypass.go", "b.passed++", "b.passed++\n\tb.queue.messages++"},
	{"backlogs grow without bound at load 1", hostsDir + "bypass.go", "limit -= b.passed", "_ = limit"},
	{"the timer ignores the fan-in", defaultsDir + "congestion.go", "2*longestRound(traffic, jobs, ports)", "0"},
	{"the threshold ignores small buffers", defaultsDir + "congestion.go", "max(queue, leastMarkedQueue)", "max(queue, mostMarkedQueue)"},
	{"a table entry runs from the packet's end", keysDir + "congestion.go", "max(1, c.Table[index].packets())", "1 + c.Table[index].packets()"},
	{"a threshold's step is always the MTU", keysDir + "congestion.go", "max(mtu, c.LeastStep)", "mtu"},
	{"index 0 delays", keysDir + "congestion.go", "case index == 0:", "case index < 0:"},
	{"version 1 tables set intervals", keysDir + "congestion.go", `.Version1("pause")`, ""},
	{"version 1 gets today's timer", keysDir + "congestion.go", `.Version1("32 packets")`, ""},

	{"an ACK uses up a turn", hostsDir + "scheduler.go", "if usedTurn {", "if usedTurn || true {"},
	{"a paused VL is not looked at again", hostsDir + "scheduler.go", "s.changed|s.paused", "s.changed"},

	{"a workload hears of a message before its host's latency", hostsDir + "driver.go", "At: at + d.queue.adapter.latency", "At: at"},
	{"a workload's messages for one host interleave", hostsDir + "lines.go", "if !busy {", "if !busy || behind == nil {"},
	{"a workload that is not done counts as finished", hostsDir + "registered.go", "(!is || finite.Done())", "(!is || finite != nil)"},

	{"a retried read's address goes by pages", hostsDir + "requester.go", "if n != w.first {", "if false {"},
	{"time-out code 0 is the shortest", keysDir + "reliable.go", "case code == 0:", "case code == -1:"},
	{"a timer fires after the longest run", hostsDir + "reliable.go", "n.owner.deadline <= t.horizon", "n.owner.deadline < units.Never"},
	{"a run that waits for ever is ok", "bench/internal/measure/figures.go", " || f.Stranded() != nil", ""},
	{"a connection is stranded while its packets travel", "bench/internal/measure/entry.go", "if len(e.counts.InFlight) == 0 {", "if true {"},
	{"QP 1 has the Q_Key of data", "internal/frame/append.go", "QKey: serviceQKey", "QKey: dataQKey"},
	{"a duplicate is accepted", hostsDir + "responder.go", "rc.counts.Duplicates++", "rc.counts.Duplicates++\n\t\trc.queue.adapter.accept(e, at, p, p.Source)"},
	{"every packet of a gap gets a NAK", hostsDir + "responder.go", "n)\n\t\tif !r.gapReported {", "n)\n\t\tif true {"},
	{"the window is a packet too wide", hostsDir + "requester.go", "r.next-r.acked < int64(r.rc.Window)", "r.next-r.acked <= int64(r.rc.Window)"},
	{"progress restores no retries", hostsDir + "requester.go", "max(r.next, until), rc.Retries,", "max(r.next, until), r.retries,"},
	{"a connection has a retry too many", hostsDir + "requester.go", "r.retries < 0", "r.retries < -1"},
}

var hostJudges = [][]string{
	{"./" + hostsDir, "./internal/frame"},
	{"./" + stimulusDir, "./" + defaultsDir, "-run", "AllToAll|Constant|Default|Version1"},
	{"./bench", "-run", "Adaptive|Order|Goodput|Step|TheDefaults|Swamped|TheTable|Version1|Reliable|Retr|Timeout"},
	{"./bench/workload", "-timeout", "60s"},
}
