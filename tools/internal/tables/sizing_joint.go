package tables

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// writeJointSizing prints the answer of a search with several knobs.
func writeJointSizing(w io.Writer, title string, a *sizing.Answer) error {
	head := question(title, a)
	var figures, use layout.Section
	switch a.Status {
	case sizing.Met:
		head.Field("Answer", jointAnswer(a))
		head.Field("SRAM", sramText(*a.SRAMBytes, *a.SRAM))
		costField(&head, a)
		head.Field("Checked", fmt.Sprintf("It holds on %d fresh seeds.", len(a.FreshSeeds)))
		at := slices.IndexFunc(a.Runs, func(r sizing.Run) bool { return slices.Equal(slices.Concat(r.Use, a.Sets), a.Use) })
		figures, use = targetFigures("At the answer", a, a.Runs[at]), setLines("Use", a.Use)
	case sizing.Interrupted:
		head.Field("Answer", "None yet: the search was interrupted.")
		if a.Best != nil {
			use = setLines("The best so far, with "+text.Size(a.Best.SRAMBytes)+" of SRAM, is not confirmed", a.Best.Use)
		}
	case sizing.Unreachable:
		head.Field("Answer", strings.TrimSpace("None. "+nearestMiss(a)))
		head.Field("Reason", a.Reason)
		if a.Best != nil {
			figures, use = targetFigures("At the nearest miss", a, *a.Best), setLines("The nearest miss", a.Best.Use)
		}
	}
	for _, note := range a.Notes {
		head.Field("Note", note)
	}
	return write(w, head, figures, lastSteps(a), use)
}

// jointAnswer gives the objective's value, or the value of a knob that is alone.
func jointAnswer(a *sizing.Answer) string {
	var ofAll, ofLargest string
	if inFabric(*a) {
		ofAll, ofLargest = " for all switches", " on the largest chip"
	}
	switch {
	case len(a.Settings) == 1:
		return a.Settings[0].Key + " = " + settingValue(a.Settings[0])
	case a.Minimise == sizing.Area:
		return figure.SquareMM.Format(a.Cost.TotalAreaMM2) + ofAll
	case a.Minimise == sizing.Power:
		return figure.Watts.Format(a.Cost.TotalPowerW) + ofAll
	}
	return text.Size(*a.SRAMBytes) + " of SRAM" + ofLargest
}

func inFabric(a sizing.Answer) bool { return a.Cost != nil && a.Cost.TotalAreaMM2 > a.Cost.AreaMM2 }

func costField(head *layout.Section, a *sizing.Answer) {
	if c := a.Cost; c != nil {
		head.Field("Cost", costText(c, inFabric(*a)))
	}
}

func targetFigures(title string, a *sizing.Answer, r sizing.Run) layout.Section {
	var rows [][]string
	for i, v := range r.Values {
		row := []string{layout.Elide(a.Targets[i].Text, 40), name(v.Entry), valueRange(a.Targets[i].Unit, v), ""}
		if !v.Met {
			row[3] = "not met"
		}
		rows = append(rows, row)
	}
	title += ": the worst entry"
	if r.Seeds > 1 {
		title += fmt.Sprintf(", from its worst seed to its best of %d", r.Seeds)
	}
	return layout.Titled(title, 2, []string{"Target", "Entry", "Figure", ""}, rows)
}

func settingValue(s sizing.Setting) string {
	if s.Unit == figure.Count {
		return text.Count(s.Value)
	}
	return text.Size(units.Bytes(s.Value))
}

// lastSteps shows what the last step of each setting buys. It leaves out the memories that nothing uses.
func lastSteps(a *sizing.Answer) (out layout.Section) {
	out.Title = "Settings: what one step less would save, and what it would miss"
	unit := map[sizing.Objective]figure.Unit{sizing.SRAM: figure.Bytes, sizing.Area: figure.SquareMM, sizing.Power: figure.Watts}[a.Minimise]
	var rows [][]string
	for _, s := range a.Settings {
		if s.Idle {
			continue
		}
		vl, packets, saves, outcome := "", "", "", "already the least"
		if s.VL != nil {
			vl = number(*s.VL)
		}
		if s.Packets > 0 {
			packets = text.Count(s.Packets)
		}
		if s.Less != nil {
			saves, outcome = unit.Format(max(s.Less.Saves, 0)), missedBy(a, s.Less)
		}
		rows = append(rows, []string{layout.Elide(s.Key, 34), vl, settingValue(s), packets, saves, outcome})
	}
	out.Table(1, []string{"Knob", "VL", "Value", "Packets", "Saves", "But gives"}, rows)
	if slices.ContainsFunc(rows, func(row []string) bool { return strings.HasSuffix(row[len(row)-1], "*") }) {
		out.Note("*Too near the target to tell, or not settled.")
	}
	return out
}

func missedBy(a *sizing.Answer, less *sizing.Less) (words string) {
	switch {
	case less.Throttled != "":
		words = name(less.Throttled) + " held back"
	case less.Target == nil:
		return "no saving"
	case less.Result.Unusable != "":
		why, _, _ := strings.Cut(less.Result.Unusable, ",")
		words = name(less.Result.Entry) + ": " + layout.Elide(why, 40)
	default:
		t := a.Targets[*less.Target]
		words = fmt.Sprintf("%s %s, target %s", name(less.Result.Entry), t.Unit.Precise(less.Result.Worst), t.Unit.Precise(t.Bound))
	}
	if less.Undecided {
		words += "*"
	}
	return words
}

// setLines writes settings as flags that can be pasted after a command.
func setLines(title string, sets []string) layout.Section {
	var lines []string
	for _, set := range sets {
		lines = append(lines, "--set "+escape.Text(escape.ShellWord(set)))
	}
	return layout.Section{Title: title, Verbatim: strings.Join(lines, " \\\n") + "\n"}
}

// writeJointSizings prints a row for the search at each point of a grid, and then the settings of each.
func writeJointSizings(w io.Writer, title string, grid vary.Grid, labels [][]string, answers []sizing.Answer) error {
	var rows [][]string
	var uses []layout.Section
	for i, point := range grid.Points() {
		a := &answers[i]
		cells := []string{string(a.Status), none, none}
		if a.Status == sizing.Met {
			cells[0] = text.Size(*a.SRAMBytes)
			uses = append(uses, setLines("Use with "+strings.Join(labels[i], ", "), slices.Concat(grid.Sets(point), a.Use)))
		}
		if a.Cost != nil {
			cells[1], cells[2] = figure.SquareMM.Format(a.Cost.TotalAreaMM2), figure.Watts.Format(a.Cost.TotalPowerW)
		}
		rows = append(rows, slices.Concat(labels[i], cells))
	}
	table := layout.Titled("Answers", len(grid), append(elideAll(grid.Keys(), 40), "SRAM", "Area", "Power"), rows)
	if slices.ContainsFunc(answers, inFabric) {
		table.Note("SRAM is the largest chip's. Area and power are those of all switches.")
	}
	if i := slices.IndexFunc(answers, func(a sizing.Answer) bool { return a.Cost != nil }); i >= 0 {
		table.Note(answers[i].Cost.Note)
	}
	return write(w, slices.Concat([]layout.Section{question(title, &answers[0]), table, variedNotes(labels, answers)}, uses)...)
}
