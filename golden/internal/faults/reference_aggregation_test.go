package faults

func init() {
	areas["reference-aggregation"] = area{aggregationFaultsForTheReference, [][]string{{"./golden", "-run", "AgreeOnAReservation|AgreeOnRandomCollectives"}}}
}

// aggregationFaultsForTheReference pass the corpus and the bench's tests of collectives, so it takes a second model to see them.
var aggregationFaultsForTheReference = []fault{
	{"the engine ignores a reservation", engine + "aggregate/output.go", " || out.Promised.Has(vl)", ""},
	{"the engine waits for another VL's granted packet", engine + "aggregate/output.go", "case t != nil && t.OutVL == vl:", "case t != nil:"},
	{"a packet of whole words vacates a cycle early", engine + "aggregate/output.go", "(p.Length-1)/e.datapath + 1", "p.Length/e.datapath + 1"},
	{"the PSN is the segment's number", engine + "aggregate/output.go", "PSN: b.psn", "PSN: uint32(s.Number)"},
	{"results leave their partition", engine + "aggregate/output.go", ", Partition: t.Partition", ""},
	{"one segment too many goes up", engine + "aggregate/tree.go", "t.unanswered == t.Slots,", "t.unanswered == t.Slots+1,"},
	{"a multicast result loses its data on some branches", engine + "aggregate/tree.go", "packet.Everyone && t.Group == 0 {", "packet.Everyone {"},
	{"a segment without data takes no cycle", engine + "aggregate/tree.go", "/e.Width), 1)", "/e.Width), 0)"},
	{"an answer's memory is counted for ever", engine + "aggregate/tree.go", "e.held.Add(now, -parent.held[0].bytes)", ""},
}
