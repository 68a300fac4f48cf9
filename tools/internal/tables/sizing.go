package tables

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

// WriteSizing prints the answer of one search with its evidence.
func WriteSizing(w io.Writer, title string, a *sizing.Answer) error {
	if a.Joint {
		return writeJointSizing(w, title, a)
	}
	head := question(title, a)
	switch a.Status {
	case sizing.Met:
		head.Field("Answer", fmt.Sprintf("%s = %s (%s bytes, %s)", a.Knob, text.Size(*a.Bytes), text.Count(*a.Bytes), stepCount(a)))
		head.Field("SRAM", sramText(*a.SRAMBytes, *a.SRAM))
		if a.Minimise != sizing.SRAM {
			costField(&head, a)
		}
		head.Field("Checked", checked(a))
		head.Field("Use", "--set "+strings.Join(a.Use, " --set "))
	case sizing.Unreachable:
		if a.Best == nil {
			head.Field("Answer", "None.")
		} else {
			head.Field("Answer", fmt.Sprintf("None up to %s. %s", text.Size(a.Runs[len(a.Runs)-1].Bytes), nearestMiss(a)))
		}
		head.Field("Reason", a.Reason)
	case sizing.Interrupted:
		head.Field("Answer", "None yet: the search was interrupted.")
	}
	for _, note := range a.Notes {
		head.Field("Note", note)
	}
	if a.ClosedForm == nil {
		return write(w, head, sizingRuns(a))
	}
	return write(w, head, sizingRuns(a), closedForm(a), pfc(a.PFC))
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

func question(title string, a *sizing.Answer) (out layout.Section) {
	var targets []string
	for _, t := range a.Targets {
		targets = append(targets, t.Text)
	}
	out.Title = layout.Elide(title, 80)
	what := a.Knob
	if len(a.Knobs) > 1 || a.Knob == sizing.AllMemories {
		knobs := slices.Clone(a.Knobs)
		if i := slices.Index(knobs, sizing.AllMemories); i >= 0 {
			knobs[i] = "all memories"
		}
		what = fmt.Sprintf("%s, over %s,", a.Minimise.Noun(), layout.List(knobs))
	}
	out.Field("Question", fmt.Sprintf("The least %s for %s", what, layout.List(targets)))
	return out
}

// stepName is the heading of a column that counts sizes in the search's steps.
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
	return layout.Counted(*a.Bytes/a.Step, "packet")
}

func nearestMiss(a *sizing.Answer) string {
	if a.Best == nil {
		return ""
	}
	var figures []string
	for i, v := range a.Best.Values {
		if t := a.Targets[i]; v.Unusable == "" {
			figures = append(figures, fmt.Sprintf("%s %s for %s", t.Figure, t.Unit.Precise(v.Worst), v.Entry))
		}
	}
	if len(figures) == 0 {
		return "No run gave a figure."
	}
	if a.Joint {
		return fmt.Sprintf("The best is %s, with %s of SRAM.", strings.Join(figures, " and "), text.Size(a.Best.SRAMBytes))
	}
	return fmt.Sprintf("The best is %s, at %s.", strings.Join(figures, " and "), text.Size(a.Best.Bytes))
}

// sizingRuns shows the sizes that were tried. If there is an answer, it shows only those
// next to it, the least, the largest, and the first larger one that fails again.
func sizingRuns(a *sizing.Answer) (out layout.Section) {
	out.Title = "Runs: the worst entry, from its worst seed to its best"
	header := []string{"Size", stepName(a), "SRAM"}
	for _, t := range a.Targets {
		header = append(header, layout.Elide(t.Text, 34))
	}
	var rows [][]string
	failedAgain := false
	for i, r := range a.Runs {
		if a.Bytes != nil {
			again := r.Bytes > *a.Bytes && !r.Met && !r.Undecided && !failedAgain
			failedAgain = failedAgain || again
			near := a.Range.Low-a.Step <= r.Bytes && r.Bytes <= *a.Bytes+a.Step
			if !near && !again && i != 0 && i != len(a.Runs)-1 {
				continue
			}
		}
		row := []string{text.Size(r.Bytes), text.Count(r.Bytes / a.Step), text.Size(r.SRAMBytes)}
		for j, v := range r.Values {
			row = append(row, valueRange(a.Targets[j].Unit, v))
		}
		rows = append(rows, append(row, fmt.Sprintf("%d of %d", r.SeedsMet, r.Seeds), remark(a, r)))
	}
	out.Table(0, append(header, "Seeds met", ""), rows)
	return out
}

func remark(a *sizing.Answer, r sizing.Run) string {
	switch {
	case a.Bytes != nil && r.Bytes == *a.Bytes:
		return "← answer"
	case a.Best != nil && r.Bytes == a.Best.Bytes:
		return "← best"
	case !r.Steady && !r.Met:
		return "not settled"
	case r.Undecided:
		return "too near to tell"
	case r.Throttled != "":
		return "holds " + name(r.Throttled) + " back"
	}
	return ""
}

func valueRange(unit figure.Unit, v sizing.Value) string {
	worst, best := unit.Precise(v.Worst), unit.Precise(v.Best)
	switch {
	case v.Unusable != "":
		return none
	case worst == best:
		return worst
	}
	return worst + " to " + best
}

func closedForm(a *sizing.Answer) (out layout.Section) {
	c := a.ClosedForm
	out.Title = "Closed form: the credit loop from " + layout.Elide(c.Link, 60)
	times, bytes := []string{"Time"}, []string{"At " + text.Rate(c.Gbps)}
	for _, ns := range []float64{c.Terms.Cable, c.Terms.PHY, c.Terms.Packet, c.Terms.Pipeline, c.Terms.Update, c.LoopNS} {
		times, bytes = append(times, fmt.Sprintf("%.1f ns", ns)), append(bytes, text.Size(math.Round(ns*c.Gbps/8)))
	}
	out.Table(1, []string{"", "Cable × 2", "PHY, FEC × 2", "Packet", "Pipeline", "Update wait", "Loop"}, [][]string{times, bytes})
	words := fmt.Sprintf("To fill %s of the loop takes %s of %s bytes: %s in whole credit blocks.", text.Percent(c.Load), layout.Counted(c.Packets, "packet"), text.Count(c.PacketBytes), text.Size(c.Bytes))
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
		words += fmt.Sprintf(" The search needs %s more; the formula leaves out bursts and waiting for an output.", layout.Counted(more, "packet"))
	default:
		words += fmt.Sprintf(" The search needs %s less.", layout.Counted(-more, "packet"))
	}
	out.Note(words)
	return out
}

func pfc(f *sizing.PFC) (out layout.Section) {
	out.Title = "Ethernet PFC on the same link"
	out.Table(1, []string{"", "Cable × 2", "PHY, FEC × 2", "Frames", "Response", "Total"},
		[][]string{{"Headroom", text.Size(f.Terms.Cable), text.Size(f.Terms.PHY), text.Size(f.Terms.Frames), text.Size(f.Terms.Response), text.Size(f.Bytes)}})
	out.Note(f.Assumptions)
	return out
}
