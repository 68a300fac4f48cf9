package tables

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

func throughput(s *scenario, r *bench.Result) (out layout.Section) {
	out.Title = "Throughput: wire bytes as a share of a sender's link rate; goodput is all senders' payload"
	var rows [][]string
	for _, t := range r.Traffic {
		e := s.entry(t.Name)
		if strings.ContainsAny(string(e.Size), "[{,") {
			e.Size = "mix"
		}
		switch {
		case e.Replay != "":
			e.Pattern, e.SL, e.Size = "replay", none, none
		case e.Workload != "":
			e.Pattern, e.Size = e.Workload, none
		case t.Flows != nil:
			e.Pattern, e.SL, e.Size = "flows", none, none
		}
		rows = append(rows, []string{
			name(t.Name), name(string(e.Pattern)), name(string(e.SL)), name(string(e.Size)), text.Count(len(t.Sources)),
			text.Percent(t.Offered), text.Percent(t.Throughput), throughputInterval(t.CI95), text.Percent(t.MinThroughput), text.Rate(t.GoodputGbps),
		})
	}
	out.Table(2, []string{"Traffic", "Pattern", "SL", "Size", "Senders", "Offered", "Delivered", "±", "Slowest", "Goodput"}, rows)
	for _, t := range r.Traffic {
		if t.LostMessages > 0 {
			out.Note(fmt.Sprintf("%s lost %s of its messages. Delivered includes their packets that arrived, and goodput does not.",
				name(t.Name), text.Count(t.LostMessages)))
		}
	}
	return out
}

func throughputInterval(c *bench.Intervals) string {
	if c == nil {
		return none
	}
	return fmt.Sprintf("%.1f%%", 100*c.Throughput)
}

// latencyCells formats latencies. It stars a percentile with too few samples, and remembers that the footnote is needed.
type latencyCells struct{ marked bool }

// exact leaves room for the star, so that the units line up.
func (*latencyCells) exact(l bench.Latency, ns float64) string {
	if l.Samples == 0 {
		return none + " "
	}
	return text.Duration(ns) + " "
}

func (f *latencyCells) percentile(l bench.Latency, percentile, ns float64) string {
	if l.Samples == 0 || l.Supports(percentile) {
		return f.exact(l, ns)
	}
	f.marked = true
	return text.Duration(ns) + "*"
}

func (f *latencyCells) row(label string, l bench.Latency, c *bench.Intervals) []string {
	interval := ""
	if c != nil && c.Latency != nil && l.Mean > 0 {
		interval = fmt.Sprintf("%.0f%%", min(math.Ceil(100*c.Latency.Mean/l.Mean), 99))
	}
	return []string{
		label, f.exact(l, l.Min), f.exact(l, l.Mean), interval, f.percentile(l, 50, l.P50), f.percentile(l, 99, l.P99),
		f.percentile(l, 99.9, l.P999), f.exact(l, l.Max),
	}
}

func latency(r *bench.Result) (out layout.Section) {
	if len(r.Traffic) == 0 {
		return out
	}
	out.Title = "Latency of a message: from its creation to the delivery of its last byte; ± at 95% confidence"
	var (
		f          latencyCells
		rows       [][]string
		roundTrips bool
		pending    bench.TrafficResult // the entry with the oldest message that has not arrived
	)
	for _, t := range r.Traffic {
		net := t.NetworkLatency
		rows = append(rows, append(f.row(name(t.Name), t.Latency.Latency, t.CI95), f.exact(net, net.Mean), f.percentile(net, 99, net.P99)))
		if t.RoundTrip != nil {
			roundTrips = true
			rows = append(rows, append(f.row("(round trip)", *t.RoundTrip, nil), "", ""))
		}
		if t.Latency.OldestPending >= t.Latency.Max && t.Latency.OldestPending > pending.Latency.OldestPending {
			pending = t
		}
	}
	rows = append(rows, append(f.row("(one hop)", r.HopLatency, nil), "", ""))
	out.Table(1, []string{"Traffic", "min ", "mean ", "±", "p50 ", "p99 ", "p99.9 ", "max ", "Net mean ", "Net p99 "}, rows)

	legend := "Net: a packet, first bit sent to last bit delivered. One hop: first bit into the chip to first out."
	if roundTrips {
		legend += " Round trip: a message's creation to the delivery of its reply."
	}
	if f.marked {
		legend += " *Too few samples to trust: run for longer."
	}
	if pending.Latency.OldestPending > 0 {
		legend += fmt.Sprintf(" Percentiles count pending messages at their age; the oldest (%s) has waited %s.",
			name(pending.Name), text.Duration(pending.Latency.OldestPending))
	}
	out.Note(legend)
	return out
}

func flows(r *bench.Result) (out layout.Section) {
	var (
		f    latencyCells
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
		return out
	}
	out.Title = "Flow completion: from a flow's start to the delivery of its last byte"
	out.Table(2, []string{"Traffic", "Size", "Finished", "Unfinished", "p50 ", "p99 ", "max ", "Slow mean", "Slow p99"}, rows)
	legend := "Slow: completion time over the ideal, which only the wires and the pipeline limit."
	if f.marked {
		legend += " *Fewer than ten flows lie above it."
	}
	out.Note(legend)
	return out
}

func congestionControl(r *bench.Result) layout.Section {
	var rows [][]string
	for _, t := range r.Traffic {
		if c := t.CongestionControl; c != nil {
			rows = append(rows, []string{
				name(t.Name), text.Count(c.Marks), text.Count(c.Notifications),
				strconv.FormatFloat(c.MeanIndex, 'f', 1, 64), strconv.Itoa(c.PeakIndex), text.Percent(c.Paused),
			})
		}
	}
	return layout.Titled("Congestion control: packets with FECN, CNPs, and the senders' index into the table",
		1, []string{"Traffic", "Marks", "Notifications", "Mean index", "Peak index", "Paused"}, rows)
}

func senders(r *bench.Result) layout.Section {
	var rows [][]string
	for _, t := range r.Traffic {
		for _, s := range t.Sources {
			rows = append(rows, []string{name(t.Name), number(s.Host), text.Percent(s.Offered), text.Percent(s.Throughput), text.Percent(s.CreditStall)})
		}
	}
	return layout.Titled("Senders: wire bytes as a share of the link rate, and the share of the time without credit",
		1, []string{"Traffic", "Host", "Offered", "Delivered", "No credit"}, rows)
}

func dropsByEntry(r *bench.Result) layout.Section {
	var rows [][]string
	for _, t := range r.Traffic {
		for _, d := range t.Drops {
			rows = append(rows, []string{name(t.Name), d.Reason, text.Count(d.Packets), text.Percent(t.ShareOfPackets(d.Packets))})
		}
	}
	return layout.Titled("Drops in the window, by entry and reason", 2, []string{"Traffic", "Reason", "Packets", "Share"}, rows)
}
