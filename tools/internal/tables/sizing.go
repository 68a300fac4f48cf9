package tables

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

// WriteSizing prints the answer of one search with its evidence.
func WriteSizing(w io.Writer, title string, a *sizing.Answer) error {
	var p page
	p.question(title, a)
	switch a.Status {
	case sizing.Met:
		p.field("Answer", fmt.Sprintf("%s = %s (%s bytes, %s)", a.Knob, text.Size(*a.Bytes), text.Count(*a.Bytes), stepCount(a)))
		p.field("SRAM", sramText(*a.SRAMBytes, *a.SRAM))
		p.field("Checked", checked(a))
		p.field("Use", "--set "+strings.Join(a.Use, " --set "))
	case sizing.Unreachable:
		if a.Best == nil {
			p.field("Answer", "None.")
		} else {
			p.field("Answer", fmt.Sprintf("None up to %s. %s", text.Size(a.Runs[len(a.Runs)-1].Bytes), nearestMiss(a)))
		}
		p.field("Reason", a.Reason)
	case sizing.Interrupted:
		p.field("Answer", "None yet: the search was interrupted.")
	}
	for _, note := range a.Notes {
		p.field("Note", note)
	}
	p.sizingRuns(a)
	if a.ClosedForm != nil {
		p.closedForm(a)
		p.pfc(a.PFC)
	}
	return p.flush(w)
}

// checked says how sure an answer is.
func checked(a *sizing.Answer) string {
	words := fmt.Sprintf("It holds on %d fresh seeds.", len(a.FreshSeeds))
	switch {
	case a.Range.Low < a.Range.High:
		return words + fmt.Sprintf(" The runs cannot tell sizes from %s to %s apart.", text.Size(a.Range.Low), text.Size(a.Range.High))
	case a.Runs[0].Bytes < *a.Bytes:
		return words + " One step less does not."
	}
	return words
}

// WriteSizings prints a row for each search. labels holds each one's values of the keys.
func WriteSizings(w io.Writer, title string, keys []string, labels [][]string, answers []sizing.Answer) error {
	var p page
	p.question(title, &answers[0])
	p.section("Answers, beside the closed form for one VL and Ethernet PFC's headroom by formula")
	var rows [][]string
	var notes []string
	where := map[string][]string{}
	for i := range answers {
		a := &answers[i]
		row := []string{string(a.Status), none, none, none, none, none}
		own := a.Notes
		switch a.Status {
		case sizing.Met:
			row[0], row[1], row[2] = text.Size(*a.Bytes), text.Count(*a.Bytes/a.Step), text.Size(*a.SRAMBytes)
			if a.Range.Low < a.Range.High {
				own = append([]string{checked(a)}, own...)
			}
		case sizing.Unreachable:
			own = append([]string{strings.TrimSpace(nearestMiss(a) + " " + a.Reason)}, own...)
		case sizing.Interrupted:
		}
		if c := a.ClosedForm; c != nil {
			row[3], row[4], row[5] = text.Duration(c.LoopNS), text.Size(c.Bytes), text.Size(a.PFC.Bytes)
		}
		var names []string
		for _, label := range labels[i] {
			names = append(names, elide(label, 40))
		}
		rows = append(rows, slices.Concat(names, row))
		for _, note := range own {
			if where[note] == nil {
				notes = append(notes, note)
			}
			where[note] = append(where[note], strings.Join(names, ", "))
		}
	}
	var header []string
	for _, key := range keys {
		header = append(header, elide(key, 40))
	}
	p.table(len(keys), append(header, "Answer", stepName(&answers[0]), "SRAM", "Loop", "Closed form", "PFC"), rows)
	if len(notes) > 0 {
		p.section("Notes")
	}
	for _, note := range notes {
		if len(where[note]) == len(answers) {
			where[note] = []string{"All"}
		}
		p.wrap("- ", strings.Join(where[note], "; ")+": "+note)
	}
	return p.flush(w)
}

func (p *page) flush(w io.Writer) error {
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, strings.ReplaceAll(p.String(), "\n── ", "\n\n── "))
	return err
}

func (p *page) question(title string, a *sizing.Answer) {
	var targets []string
	for _, t := range a.Targets {
		targets = append(targets, t.Text)
	}
	p.section(elide(title, 80))
	p.field("Question", fmt.Sprintf("The least %s for %s", a.Knob, strings.Join(targets, " and ")))
}

// stepName heads a column of sizes in the search's steps.
func stepName(a *sizing.Answer) string {
	if sizing.IsEngineMemory(a.Knob) {
		return "KiB a port"
	}
	return "Packets"
}

func stepCount(a *sizing.Answer) string {
	if sizing.IsEngineMemory(a.Knob) {
		return text.Count(*a.Bytes/a.Step) + " KiB a port"
	}
	return packetCount(*a.Bytes / a.Step)
}

func packetCount[T ~int | ~int64](n T) string {
	if n == 1 {
		return "1 packet"
	}
	return text.Count(n) + " packets"
}

func nearestMiss(a *sizing.Answer) string {
	if a.Best == nil {
		return ""
	}
	var figures []string
	for i, v := range a.Best.Values {
		if t := a.Targets[i]; v.Void == "" {
			figures = append(figures, fmt.Sprintf("%s %s for %s", t.Figure, t.Unit.Format(v.Worst), v.Entry))
		}
	}
	if len(figures) == 0 {
		return "No run gave a figure."
	}
	return fmt.Sprintf("The best is %s, at %s.", strings.Join(figures, " and "), text.Size(a.Best.Bytes))
}

// sizingRuns shows the neighbours of an answer and the doublings of the scan, or without an answer every size.
func (p *page) sizingRuns(a *sizing.Answer) {
	if len(a.Runs) == 0 {
		return
	}
	p.section("Runs: the worst entry, from its worst seed to its best")
	header := []string{"Size", stepName(a), "SRAM"}
	for _, t := range a.Targets {
		header = append(header, elide(t.Text, 34))
	}
	var rows [][]string
	failedAgain := false
	for i, r := range a.Runs {
		mark := ""
		if !r.Steady && !r.Met {
			mark = "not settled"
		} else if r.Undecided {
			mark = "too near to tell"
		} else if r.Throttled != "" {
			mark = "holds " + name(r.Throttled) + " back"
		}
		if a.Bytes != nil {
			again := r.Bytes > *a.Bytes && !r.Met && !r.Undecided && !failedAgain
			failedAgain = failedAgain || again
			if near := a.Range.Low-a.Step <= r.Bytes && r.Bytes <= *a.Bytes+a.Step; !near && !again && i != 0 && i != len(a.Runs)-1 {
				continue
			}
			if r.Bytes == *a.Bytes {
				mark = "← answer"
			}
		} else if a.Best != nil && r.Bytes == a.Best.Bytes {
			mark = "← best"
		}
		row := []string{text.Size(r.Bytes), text.Count(r.Bytes / a.Step), text.Size(r.SRAMBytes)}
		for j, v := range r.Values {
			row = append(row, valueRange(a.Targets[j].Unit, v))
		}
		rows = append(rows, append(row, fmt.Sprintf("%d of %d", r.SeedsMet, r.Seeds), mark))
	}
	p.table(0, append(header, "Seeds met", ""), rows)
}

func valueRange(unit sizing.Unit, v sizing.Value) string {
	worst, best := unit.Format(v.Worst), unit.Format(v.Best)
	switch {
	case v.Void != "":
		return none
	case worst == best:
		return worst
	}
	return worst + " to " + best
}

func (p *page) closedForm(a *sizing.Answer) {
	c := a.ClosedForm
	p.section("Closed form: the credit loop from " + elide(c.Link, 60))
	times, bytes := []string{"Time"}, []string{"At " + text.Rate(c.Gbps)}
	for _, ns := range []float64{c.Terms.Cable, c.Terms.PHY, c.Terms.Packet, c.Terms.Pipeline, c.Terms.Update, c.LoopNS} {
		times, bytes = append(times, fmt.Sprintf("%.1f ns", ns)), append(bytes, text.Size(math.Round(ns*c.Gbps/8)))
	}
	p.table(1, []string{"", "Cable × 2", "PHY, FEC × 2", "Packet", "Pipeline", "Update wait", "Loop"}, [][]string{times, bytes})
	words := fmt.Sprintf("To fill %s of the loop takes %s of %s bytes: %s in whole credit blocks.", text.Percent(c.Load), packetCount(c.Packets), text.Count(c.PacketBytes), text.Size(c.Bytes))
	var more units.Bytes
	if a.Bytes != nil {
		more = (*a.Bytes - c.Bytes) / a.Step
	}
	switch {
	case c.Load > c.Ceiling:
		words += fmt.Sprintf(" The credit limit allows only %s.", text.Percent(c.Ceiling))
	case !c.IsKnob:
		words += " That is the credit of one VL, not a value of the knob."
	case a.Bytes == nil:
	case more == 0:
		words += " The search agrees."
	case more > 0:
		words += fmt.Sprintf(" The search needs %s more; the formula leaves out bursts and waiting for an output.", packetCount(more))
	default:
		words += fmt.Sprintf(" The search needs %s less.", packetCount(-more))
	}
	p.note(words)
}

func (p *page) pfc(f *sizing.PFC) {
	p.section("Ethernet PFC on the same link")
	p.table(1, []string{"", "Cable × 2", "PHY, FEC × 2", "Frames", "Response", "Total"},
		[][]string{{"Headroom", text.Size(f.Terms.Cable), text.Size(f.Terms.PHY), text.Size(f.Terms.Frames), text.Size(f.Terms.Response), text.Size(f.Bytes)}})
	p.note(f.Assumptions)
}
