package faults

func init() {
	areas["measurement"] = area{measurementFaults, [][]string{
		{"./internal/latency", "./bench/internal/batch"},
		{"./bench/internal/measure"},
		{"./bench/internal/drive"},
		{"./bench"},
	}}
	areas["comparison"] = area{comparisonFaults, [][]string{{"./tools/internal/compare"}}}
	areas["sizing"] = area{sizingFaults, [][]string{{"./tools/internal/sizing"}}}
}

const measure = "bench/internal/measure/"

var measurementFaults = []fault{
	{"p99.9 is computed as p99.5", measure + "window.go", `"p999", 99.9,`, `"p999", 99.5,`},
	{"messages at their hosts are left out", measure + "result_traffic.go", "e.counts.Pending(pending)", ""},
	{"a long backlog is cut off", "bench/internal/traffic/pending.go", "if from >= end {", "if from >= 0 {"},
	{"lost messages do not move a percentile", measure + "result_traffic.go", "(1 + float64(t.LostMessages)/float64(withPending.Count()))", "1"},
	{"rates include the idle start", measure + "result_traffic.go", "float64(delivering-start)", "float64(delivering-w.Start.Tick())"},
	{"deep queues settle at once", measure + "settling.go", "critical, leastMoves = 0.95, 3", "critical, leastMoves = 0.95, 0"},
	{"saturation is judged on the sum", measure + "saturation.go", "saturated = saturated || s.deficit > max(allowed, s.edges+chance)", "_ = chance"},
	{"an overloaded output goes unseen", measure + "saturation.go", "w.All.Gbps > most*capacity", "w.All.Gbps > 2*most*capacity"},
	{"an interval is one standard error", "bench/internal/batch/batch.go", "Quantile(0.975)", "Quantile(0.84)"},
	{"a slow trend passes", "bench/internal/batch/batch.go", "<= small*tolerance", "<= tolerance"},
	{"any window is precise", measure + "settling.go", ", j.precision,", ","},
	{"windows ignore periods", "bench/internal/drive/window.go", "cmp.Or(period, roundingStep(t, 0))", "cmp.Or(0, roundingStep(t, 0))"},
	{"the warm-up hides events", "bench/internal/plan/schedule.go", "change(p.Chip.Clock.Duration(e.At.Tick()), 0)", "start(p.Chip.Clock.Duration(e.At.Tick()) + units.Millisecond)"},
}

const compare = "tools/internal/compare/"

var comparisonFaults = []fault{
	{"each design runs on its own seeds", compare + "run.go", "d.Scenario, r.seeds[t.seed],", "d.Scenario, d.asked.Seed+uint64(t.seed),"},
	{"runs are paired with another seed's", compare + "merge.go", "first.samples[seed]", "first.samples[(seed+1)%len(first.samples)]"},
	{"each design keeps its own window", compare + "run.go", "w.End() > last.End()", "w.End() < last.End()"},
	{"many figures are judged as one", compare + "merge.go", "float64(max(intervals, 1))", "float64(min(intervals, 1))"},
	{"a figure with a caveat is claimed", compare + "merge.go", `x.Caveat == "" && size`, "size"},
}

const sizing = "tools/internal/sizing/"

var sizingFaults = []fault{
	{"a p999 target reads p99", "bench/figure/distribution.go", "Reading{Value: t.P999}", "Reading{Value: t.P99}"},
	{"a deadlocked run is accepted", sizing + "evidence.go", "case r.Status == bench.StatusDeadlock:", "case false:"},
	{"lost messages overturn nothing", sizing + "evidence.go", "if !bounded {", "if !bounded && false {"},
	{"a credit loop is accepted", sizing + "search.go", "CreditLoop(); loop != nil", "CreditLoop(); len(loop) < 0"},
	{"throttling meets a target", sizing + "throttle.go", "if len(t.protected) == 0 {", "if len(t.protected) >= 0 {"},
	{"a size passes with no margin", sizing + "judge.go", "held && mean >= safeDeviations*stdDev", "held"},
	{"the answer is not confirmed", sizing + "survey.go", "s.shortOf(confirmed, answer)", "s.shortOf(decided, answer)"},
	{"the reason is another entry's", sizing + "unreachable.go", "VerdictOn = e.entry", "VerdictOn = e.entry[:0]"},
	{"a joint search only descends", sizing + "joint.go", "at, err = j.walker.improve(ctx, j.screen, at)", ""},
	{"all leaves out the row buffers", sizing + "kind.go", "chipPool, rowBuffer, columnBuffer,", "chipPool, columnBuffer,"},
	{"a joint answer is not confirmed", sizing + "joint.go", "[]stage{decided, confirmed}", "[]stage{decided}"},
}
