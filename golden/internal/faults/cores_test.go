package faults

func init() { areas["cores"] = area{coreFaults, coreJudges} }

const (
	fanOutFile = engine + "core/xbar/fanout.go"
	stage      = engine + "core/stage/"
	tilesFile  = engine + "core/tiled/tiles.go"
	sharedmem  = engine + "core/sharedmem/"
)

var coreFaults = []fault{
	{"a read feeds only its own match", fanOutFile, "granted, free := *matched, c.asked", "granted, free := *matched, mask.Mask{}"},
	{"outputs that are behind never catch up", fanOutFile, "t.Head < read && !reserved:", "t.Head > read && !reserved:"},
	{"a shared read frees a read port for each copy", fanOutFile, "c.outputs[o.partner].reads++", "_ = c"},

	{"a transfer overtakes the one that feeds it", stage + "buffers.go", "t.Due = done", "t.Due = done - 1"},
	{"a buffer takes a cell too many", stage + "buffers.go", "t.Length <= b.totals[t.OutVL&15].size", "t.Length <= b.totals[t.OutVL&15].size+units.Bytes(b.cell)"},
	{"a write overtakes a read", stage + "buffers.go", "b.overrun(now, t) > 0", "b.overrun(now, t) > 8"},
	{"a merge keeps its pointer", stage + "requests.go", "uint8(source + 1)", "uint8(source)"},
	{"a merge ignores the VL tables", stage + "merge.go", "return m.arbiter.Pick(offered)", "return offered.First()"},
	{"an input keeps its VL", stage + "inputs.go", "vls.First() + 1", "vls.First()"},
	{"a crosspoint's credit does not return", engine + "core/crosspoint/crosspoint.go", "c.Review(now, uint8(in), int(out), vl)", "_ = c"},
	{"an output's merge carries packets over age", stage + "outputs.go", "if out.Expired(now, t) {", "if false {"},

	{"a row buffer has a read port for each output", tilesFile, " && (r.until <= now || r.from == now)", " && r != nil"},
	{"merges share no read of a row buffer", tilesFile, " || r.from == now", ""},
	{"short packets keep a long one out of a column", tilesFile, "m.Hold(vl)", "_ = vl"},
	{"a row's merge keeps its pointer", stage + "requests.go", "uint8(candidate + 1)", "uint8(candidate)"},
	{"row blocking keeps the warm-up", engine + "core/tiled/lines.go", "b.cycles.Restart(now, b.packets)", "_ = b"},

	{"a threshold counts a queue's own loan against it", sharedmem + "memory.go", "return want - q.borrowed()", "return want"},
	{"a queue borrows beyond its cap", sharedmem + "memory.go", " || pool.Cap != 0 && m.bytes(want) > pool.Cap", ""},
	{"another queue's loan closes no queue", sharedmem + "memory.go", "m.free < m.closesBelow || ", ""},
	{"another queue's repayment opens no queue", sharedmem + "memory.go", " || m.free >= m.reopensFrom", ""},
	{"a write ends before its last slot", sharedmem + "banks.go", "(b.next + b.count - 1) / b.count", "b.next / b.count"},
	{"reads take no slots", sharedmem + "memory.go", "return m.reads.freeAt()", "return now"},
	{"admission always starts at the first output", sharedmem + "sharedmem.go", "c.pointer, moved = out+1, true", "moved = true"},
}

var coreJudges = [][]string{{"./golden", "-run", "TestCorpus$"}, {"./golden", "-run", "ModelsAgree"}, {"./asic/..."}, {"./bench/..."}}
