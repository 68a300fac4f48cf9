package faults

func init() {
	areas["measurement"] = area{measurementFaults, [][]string{
		{"./internal/latency", "./bench/internal/batch"},
		{"./bench/internal/measure"},
		{"./bench/internal/drive"},
		{"./bench"},
	}}
	areas["sizing"] = area{sizingFaults, [][]string{{"./tools/internal/sizing"}}}
}

const measure = "bench/internal/measure/"

var measurementFaults = []fault{
	{"p99.9 is computed as p99.5", measure + "window.go", `"p999", 99.9,`, `"p999", 99.5,`},
	{"messages at their hosts are left out", measure + "result_traffic.go", "e.counts.Pending(pending)", ""},
	{"a long backlog is cut off", "bench/internal/traffic/pending.go", "if from >= end {", "if from >= 0 {"},
	{"lost messages do not move a percentile", measure + "result_traffic.go", "(1 + float64(t.LostMessages)/float64(withPending.Count()))", "1"},
	{"rates include the idle start", measure + "result_traffic.go", "float64(delivering-start)", "float64(delivering-w.Start.Tick())"},
	{"saturation is judged on the sum", measure + "saturation.go", "saturated = saturated || s.deficit > max(allowed, s.edges+chance)", "_ = chance"},
	{"an overloaded output goes unseen", measure + "saturation.go", "w.All.Gbps > most*capacity", "w.All.Gbps > 2*most*capacity"},
	{"an interval is one standard error", "bench/internal/batch/batch.go", "Quantile(0.975)", "Quantile(0.84)"},
	{"a slow trend passes", "bench/internal/batch/batch.go", "<= small*tolerance", "<= tolerance"},
	{"any window is precise", measure + "settling.go", ", j.saturation, j.precision}", ", j.saturation}"},
	{"windows ignore periods", "bench/internal/drive/window.go", "cmp.Or(period, roundingStep(t, 0))", "cmp.Or(0, roundingStep(t, 0))"},
	{"the warm-up hides events", "bench/internal/plan/schedule.go", "change(p.Chip.Clock.Duration(e.At.Tick()), 0)", "start(p.Chip.Clock.Duration(e.At.Tick()) + units.Millisecond)"},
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
	{"the reason is another entry's", sizing + "trial.go", "VerdictOn: about}", `VerdictOn: about[:0]}`},
}
