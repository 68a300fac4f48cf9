package faults

func init() { areas["reference"] = area{faultsForTheReference, referenceJudges} }

// faultsForTheReference are in rules of the cores that few scenarios reach, so they show that the random ones do.
var faultsForTheReference = []fault{
	{"an input that has caught up is forgotten", engine + "core/stage/inputs.go", "i.caughtUp = append(i.caughtUp, place{in, column, vl})", ""},
	{"a merge that has caught up is forgotten", engine + "core/tiled/tiles.go", "range x.caughtUp {", "range x.caughtUp[:0] {"},
	{"packets behind a FIFO's head escape row blocking", engine + "core/tiled/tiled.go", "t.inputs.BookWaits(t.lines.follow)", ""},
	{"a transfer starts with only the LRH in", "asic/sim/organisation.go", "max(s.Pipeline, 1)", "s.Pipeline"},
}

var referenceJudges = [][]string{{"./golden", "-run", "AgreeOnWiredFabrics"}}
