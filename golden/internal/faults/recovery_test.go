package faults

func init() { areas["recovery"] = area{recoveryFaults, recoveryJudges} }

var recoveryFaults = []fault{
	{"an engine takes a segment after a gap", engine + "aggregate/tree.go", "s.Number == b.next", "s.Number >= b.next"},
	{"a reset keeps the count of unanswered segments", engine + "aggregate/reset.go", "nil, 0, 0, mask.Mask{}", "nil, 0, t.unanswered, mask.Mask{}"},
	{"a reset keeps the engine's claims", engine + "aggregate/reset.go", "b.out.EndClaim(now, e.pipeline.VL(b.out.Index, sl))", "_ = sl"},
	{"a tree resumes a cycle late", "bench/internal/collective/recovery.go", "r.lostAt+r.delay<<", "r.lostAt+1+r.delay<<"},
	{"the loss of a late packet counts", "bench/internal/collective/recovery.go", "s.Number >= r.first", "s.Number >= 0"},
	{"answers that a rank has are worked out again", "bench/internal/collective/leaf.go", "l.next.index < l.donated", "false"},
	{"a lock stays with the broken tree", "bench/internal/collective/set.go", "tree != l.tree {", "false {"},
	{"rebuilt trees keep their quotas", "bench/internal/aggregation/rebuild.go", "b.shareOut(b.on.net, next)", "_ = next"},
}

var recoveryJudges = [][]string{
	{"./bench", "-run", "IsRebuilt|ALossCosts|OneVector|RebuiltTrees|BeforeAResume|HaltedTree"},
	{"./bench", "-run", "TreesSurvive"},
	{"./golden", "-run", "TestCorpus$/sharp|TreesThatRecover"},
}
