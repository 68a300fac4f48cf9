package faults

func init() { areas["graph"] = area{graphFaults, [][]string{{"./" + graphs + "..."}}} }

const graphs = "bench/internal/graph/"

var graphFaults = []fault{
	{"a deadlock that timing may avoid is reported", graphs + "cycle.go", "r.left == 0 || !r.certain()", "r.left == 0"},
	{"a deadlock after a first message is missed", graphs + "dryrun.go", "earlier) < sent", "earlier) <= sent"},
	{"a collective does not wait for its last rank", graphs + "dryrun.go", "< len(r.Groups[group].Ranks)", "< len(r.Groups[group].Ranks)-1"},
	{"a wildcard matches no send", graphs + "match.go", "if !m.wildcards[to] {", "if true {"},
	{"ranks may differ on a collective's size", graphs + "check.go", "a.Size != b.Size &&", "false &&"},
	{"irequires waits for the end", graphs + "goal/goal.go", "r.dependency(first, true)", "r.dependency(first, false)"},
	{"blocks are taken in the file's order", graphs + "goal/goal.go", "blocks[block-1]", "blocks[rank+0*int(block)]"},
	{"cpu 0 is no stream", graphs + "goal/operation.go", "graph.Stream(cpu + 1)", "graph.Stream(cpu)"},
	{"a second nic passes in silence", graphs + "goal/operation.go", "nic != 0 &&", "nic < 0 &&"},
	{"a stage runs one pass too many ahead", graphs + "llm/build.go", "p.Pipeline-1-p.stage()", "p.Pipeline-p.stage()"},
	{"compute waits for a pipeline send", graphs + "llm/build.go", "p.beside(send)", "p.then(send)"},
	{"every microbatch reduces its gradients", graphs + "llm/build.go", " && microbatch == p.Microbatches-1", ""},
	{"a layer does not wait for its parameters", graphs + "llm/build.go", "p.frontier = append(p.frontier, gathered)", "_ = gathered"},
	{"an all-to-all leaves out top-k", graphs + "llm/build.go", "activation*units.Bytes(p.TopK)", "activation"},
	{"timing orders a rank's collectives", graphs + "chakra/program.go", "if previous >= 0 {", "if false {"},
	{"a trace's durations are nanoseconds", graphs + "chakra/operations.go", "units.Duration(n.micros)*units.Microsecond", "units.Duration(n.micros)*units.Nanosecond"},
	{"a scatter sends each rank its whole input", graphs + "chakra/operations.go", "(op.Size + n - 1) / n", "op.Size + 0*n"},
	{"a rank without a file may be named", graphs + "chakra/files.go", "rank >= int64(len(t.files))", "rank > int64(len(t.files))"},
}
