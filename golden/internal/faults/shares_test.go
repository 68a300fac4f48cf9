package faults

func init() {
	areas["shares"] = area{shareFaults, [][]string{{"./golden/internal/share", "-run", "Excuses|Starve|Seen|Alone|WhoGot|Blunts|ShortTraces"}, {"./golden/internal/share"}}}
}

const shares = "golden/internal/share/"

var shareFaults = []fault{
	{"a rival's last packet cannot overshoot", shares + "tables.go", "overshoot.others += l.mostTurn(weight)", "overshoot.others += weight"},
	{"no arbiter charges whole units of weight", shares + "tables.go", "weight * l.fill(weightUnit)", "weight"},
	{"no arbiter carries a deficit", shares + "tables.go", "min(a.share, b.share), max(a.delay, b.delay)", "min(a.share, b.share), a.delay"},
	{"a deficit never shortens a turn", shares + "tables.go", "weight-cost(l.ever)+1", "weight"},
	{"a VL never misses its turn", shares + "tables.go", "others*(1+lag/own) + lead", "others*lag/own + lead"},
	{"weights demand nothing", shares + "tables.go", "own / (own + others),", "min(own/(own+others), 0.4),"},
	{"the high table stops short of its limit", shares + "tables.go", "limitUnit*stretch+overshoot", "limitUnit*stretch"},
	{"limit 255 is a limit", shares + "tables.go", "overshoot > 0 && t.HighLimit == noHighLimit", "overshoot > 0 && false"},
	{"the low table never interrupts the high one", shares + "tables.go", "return g.interrupted(burst, every)", "return g.interrupted(0, every)"},
	{"the high limit demands nothing", shares + "tables.go", "overshoot > 0 && t.HighLimit == noHighLimit", "overshoot > 0"},
	{"VL15 may wait", shares + "tables.go", "return guarantee{1, float64(m.longest())}", "return guarantee{}"},
	{"egress queues are endless", shares + "core.go", "min(share, c.queued(out, vl, m[vl])/refill)", "min(share, refill)"},
	{"the core is never slow", shares + "core.go", "c.slowdown(out, m), float64", "1.0, float64"},
	{"banks are never busy", shares + "core.go", "cycles = max(cycles, float64(units.BlocksOf(slots, units.Bytes(c.Banks))))", "_ = slots"},
	{"a shared memory is never crowded", shares + "core.go", "vl != units.VL15 && !c.crowded", "vl != units.VL15"},
	{"other outputs never keep an input busy", shares + "input.go", "in.bound.mixed() || ", ""},
	{"a FIFO has no head", shares + "input.go", "in.mixed > 0 || ", ""},
	{"a damaged packet holds nothing up", shares + "input.go", "in.optional > 0 || ", ""},
	{"a dropped packet holds nothing up", shares + "input.go", " || in.rubbish > 0", ""},
	{"a busy input is free at once", shares + "input.go", "in.tangled() || in.busyUntil > since", "in.tangled()"},
	{"an input bus follows the tables", shares + "share.go", "chip.Organisation != sim.FlatCrossbar", "chip.Organisation > sim.SharedMemory"},
	{"credit is not needed", shares + "backlog.go", "b.seen <= 0 || vl == units.VL15", "b.seen <= 0 || vl <= units.VL15"},
	{"credit is seen at once", shares + "backlog.go", "b.updates.head().at <= until", "b.updates.head().at <= until+1000"},
	{"withdrawn credit still counts", shares + "backlog.go", "b.seenLimit = min(b.seenLimit, limit)", "_ = limit"},
	{"a VL earns more than it can send", shares + "account.go", "paid+sendable)", "paid+sendable*1000)"},
	{"data is owed its share while VL15 waits", shares + "output.go", "if o.present.Has(units.VL15) {", "if false {"},
	{"a new rival changes nothing", shares + "output.go", "\to.known = 0\n", ""},
	{"no design is deeper than its scenario", shares + "watch.go", "max(w.latency, w.core.HeaderToRequest())", "w.core.HeaderToRequest()"},
	{"a transmit line is at its packet's start", shares + "watch.go", "start = w.line", "_ = w.line"},
	{"a bench keeps to the link's rate", shares + "watch.go", "max(w.pace-w.byteTime, 0)", "max(0*w.pace, 0)"},
	{"a short contest is evidence", shares + "findings.go", "float64(*bytes) - l.atPins.delay - float64(o.mix.longest())", "float64(*bytes)"},
}
