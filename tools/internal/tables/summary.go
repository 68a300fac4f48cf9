// Package tables lays a result out for a terminal.
package tables

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Options says what Write prints.
type Options struct {
	Title string // where the scenario came from
	Ports bool   // add the tables by sender, port and VL
	roomy bool   // not bound to one screen
}

// Write prints a result. With up to four traffic entries the summary of a chip fits 35
// lines, and a fabric's takes a few more. It comes last, so that it is what stays on the screen.
func Write(w io.Writer, r *bench.Result, opt Options) error {
	p, detail, err := compose(r, opt)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, detail.String()+p.spaced())
	return err
}

func compose(r *bench.Result, opt Options) (p, detail *page, err error) {
	var s setup
	if err := json.Unmarshal(r.Scenario, &s); err != nil {
		return nil, nil, fmt.Errorf("reading the result's scenario: %w", err)
	}
	p, detail = &page{onFabric: r.Fabric != nil}, &page{onFabric: r.Fabric != nil}
	if opt.Ports {
		detail.ports(r)
	}
	title := elide(opt.Title, 60)
	if r.Status == bench.StatusInterrupted {
		title += " (interrupted: figures so far)"
	}
	p.section(title)
	p.setup(&s, r)
	p.events(r.Events, opt.Ports || opt.roomy)
	if len(r.Traffic) > 0 {
		p.throughput(&s, r)
		if opt.roomy {
			p.dropsByEntry(r)
		} else {
			p.timeline(r)
		}
		p.latency(r)
		p.flows(r)
		p.transport(r)
		p.congestionControl(r)
	}
	p.collectives(r)
	if opt.Ports {
		p.engines(r, len(r.Engines))
	} else {
		p.engines(r, summaryEngines)
	}
	if r.Fabric != nil {
		p.tiers(r.Fabric)
		p.hottestLinks(r.Fabric, opt.roomy)
	} else {
		p.buffers(r)
	}
	p.pools(r)
	p.waiting(r)
	if opt.roomy && r.Fabric != nil {
		p.victims(r.Fabric.Congestion)
	}
	p.deadlock(r.Deadlock)
	verdict, _ := Verdict(r)
	p.section(verdict)
	p.note(strings.TrimSpace(r.Bottleneck + " " + Unsettled(r)))
	return p, detail, cmp.Or(detail.err, p.err)
}

func (p *page) throughput(s *setup, r *bench.Result) {
	p.section("Throughput: wire bytes as a share of a sender's link rate; goodput is all senders' payload")
	var rows [][]string
	for _, t := range r.Traffic {
		e := s.entry(t.Name)
		if !e.Size.scalar() {
			e.Size = "mix"
		}
		if t.Flows != nil {
			e.Pattern, e.SL, e.Size = "flows", none, none
		}
		if e.Replay != "" {
			e.Pattern, e.SL, e.Size = "replay", none, none
		}
		rows = append(rows, []string{
			name(t.Name), name(string(e.Pattern)), name(string(e.SL)), name(string(e.Size)), text.Count(len(t.Sources)),
			text.Percent(t.Offered), text.Percent(t.Throughput), throughputInterval(t.CI95), text.Percent(t.MinThroughput), text.Rate(t.GoodputGbps),
		})
	}
	p.table(2, []string{"Traffic", "Pattern", "SL", "Size", "Senders", "Offered", "Delivered", "±", "Slowest", "Goodput"}, rows)
	for _, t := range r.Traffic {
		if t.LostMessages > 0 {
			p.note(fmt.Sprintf("%s lost %s of its messages. Delivered includes their packets that arrived, and goodput does not.",
				name(t.Name), text.Count(t.LostMessages)))
		}
	}
}

func throughputInterval(c *bench.Intervals) string {
	if c == nil {
		return none
	}
	return fmt.Sprintf("%.1f%%", 100*c.Throughput)
}

// figures formats latencies, and remembers whether any needs the footnote.
type figures struct{ marked bool }

// exact and percentile leave a column for the mark, so that the units line up.
func (*figures) exact(l bench.Latency, ns float64) string {
	if l.Samples == 0 {
		return none + " "
	}
	return text.Duration(ns) + " "
}

func (f *figures) percentile(l bench.Latency, percentile, ns float64) string {
	if l.Samples == 0 || l.Supports(percentile) {
		return f.exact(l, ns)
	}
	f.marked = true
	return text.Duration(ns) + "*"
}

func (f *figures) row(label string, l bench.Latency, c *bench.Intervals) []string {
	interval := ""
	if c != nil && c.Latency != nil && l.Mean > 0 {
		interval = fmt.Sprintf("%.0f%%", min(math.Ceil(100*c.Latency.Mean/l.Mean), 99))
	}
	return []string{
		label, f.exact(l, l.Min), f.exact(l, l.Mean), interval, f.percentile(l, 50, l.P50), f.percentile(l, 99, l.P99),
		f.percentile(l, 99.9, l.P999), f.exact(l, l.Max),
	}
}

func (p *page) latency(r *bench.Result) {
	p.section("Latency of a message: from its creation to the delivery of its last byte; ± at 95% confidence")
	var (
		f          figures
		rows       [][]string
		roundTrips bool
		pending    bench.TrafficResult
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
	p.table(1, []string{"Traffic", "min ", "mean ", "±", "p50 ", "p99 ", "p99.9 ", "max ", "Net mean ", "Net p99 "}, rows)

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
	p.note(legend)
}

// lane is a VL of one port.
type lane struct {
	port *bench.PortResult
	*bench.VLResult
}

// lanes lists, in port order, the lanes that held or passed a packet.
func lanes(r *bench.Result) []lane {
	var used []lane
	for i := range r.Ports {
		for j := range r.Ports[i].VLs {
			l := lane{&r.Ports[i], &r.Ports[i].VLs[j]}
			if l.RxPackets > 0 || l.TxPackets > 0 || l.Input.Peak > 0 || l.Egress.Peak > 0 {
				used = append(used, l)
			}
		}
	}
	return used
}

func byInput(a, b lane) int {
	return cmp.Or(cmp.Compare(a.Input.Peak, b.Input.Peak), cmp.Compare(a.Input.Mean, b.Input.Mean))
}

func byEgress(a, b lane) int {
	return cmp.Or(cmp.Compare(a.Egress.Peak, b.Egress.Peak), cmp.Compare(a.Egress.Mean, b.Egress.Mean))
}

// summaryVLs is the most VLs that the summary has room for.
const summaryVLs = 4

func (p *page) buffers(r *bench.Result) {
	byVL := map[units.VL][]lane{}
	for _, l := range lanes(r) {
		byVL[l.VL] = append(byVL[l.VL], l)
	}
	if len(byVL) == 0 {
		return
	}
	vls := slices.Sorted(maps.Keys(byVL))
	title := "Occupancy: the fullest input buffer and the fullest egress queue of each VL"
	if len(vls) > summaryVLs {
		title = fmt.Sprintf("Occupancy: the fullest buffers, on the %d fullest of %d VLs in use (--ports shows all)", summaryVLs, len(vls))
		slices.SortStableFunc(vls, func(a, b units.VL) int {
			return byInput(slices.MaxFunc(byVL[b], byInput), slices.MaxFunc(byVL[a], byInput))
		})
		vls = slices.Sorted(slices.Values(vls[:summaryVLs]))
	}
	p.section(title)
	var rows [][]string
	for _, vl := range vls {
		in, out := slices.MaxFunc(byVL[vl], byInput), slices.MaxFunc(byVL[vl], byEgress)
		rows = append(rows, slices.Concat(
			[]string{number(vl), number(in.port.Port)}, inputCells(in.Input),
			[]string{number(out.port.Port)}, egressCells(out.Egress)))
	}
	p.table(1, []string{"VL", "Input port", "size", "mean", "p99", "peak", "   Egress port", "size", "mean", "peak"}, rows)
}

func number[T units.VL | units.Port | int](n T) string { return strconv.Itoa(int(n)) }

func inputCells(o bench.Occupancy) []string {
	return []string{text.Size(o.Capacity), text.Size(o.Mean), text.Size(o.P99), text.Size(o.Peak)}
}

func egressCells(o bench.EgressOccupancy) []string {
	return []string{text.Size(o.Capacity), text.Size(o.Mean), text.Size(o.Peak)}
}

var waitHeader = []string{"No credit", "Head-of-line", "Crossbar", "VL arbitration", "Busy wire"}

func causes(w bench.Wait) []float64 {
	return []float64{w.NoCredit, w.HeadOfLine, w.Crossbar, w.VLArbitration, w.BusyWire}
}

func (p *page) waiting(r *bench.Result) {
	title := "Waiting in the chip, per packet"
	if r.Fabric != nil {
		title = "Waiting in a chip, per packet and hop"
	}
	if r.SenderCreditStall > 0 {
		title += "; outside it, senders lacked credit for " + text.Percent(r.SenderCreditStall) + " of the time"
	}
	p.section(title)
	total := r.Wait.Total()
	row := []string{text.Duration(total)}
	for _, wait := range causes(r.Wait) {
		cell := text.Duration(wait)
		if wait >= text.LeastDuration {
			cell += fmt.Sprintf(" (%.0f%%)", 100*wait/total)
		}
		row = append(row, cell)
	}
	p.table(1, append([]string{"Total"}, waitHeader...), [][]string{row})
}
