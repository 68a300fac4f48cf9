package tables

import (
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

func (p *page) flows(r *bench.Result) {
	var (
		f    figures
		rows [][]string
	)
	add := func(entry, sizes string, s bench.FlowSummary) {
		l, mean, tail := s.Completion, none, none
		if s.Finished != 0 {
			mean, tail = text.Significant(s.Slowdown.Mean), text.Significant(s.Slowdown.P99)
		}
		rows = append(rows, []string{
			entry, sizes, text.Count(s.Finished), text.Count(s.Unfinished),
			f.percentile(l, 50, l.P50), f.percentile(l, 99, l.P99), f.exact(l, l.Max), mean, tail,
		})
	}
	for _, t := range r.Traffic {
		if t.Flows == nil {
			continue
		}
		add(name(t.Name), "all", t.Flows.FlowSummary)
		if len(t.Flows.BySize) > 1 {
			for _, class := range t.Flows.BySize {
				add("", "to "+text.Size(class.MaxBytes), class.FlowSummary)
			}
		}
	}
	if rows == nil {
		return
	}
	p.section("Flow completion: from a flow's start to the delivery of its last byte")
	p.table(2, []string{"Traffic", "Size", "Finished", "Unfinished", "p50 ", "p99 ", "max ", "Slow mean", "Slow p99"}, rows)
	legend := "Slow: completion time over the ideal, which only the wires and the pipeline limit."
	if f.marked {
		legend += " *Fewer than ten flows lie above it."
	}
	p.note(legend)
}
