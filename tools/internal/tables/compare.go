package tables

import (
	"cmp"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/compare"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// CostNote goes with the area and power of several designs, and MarksNote with their differences.
const (
	CostNote  = "Area and power rank designs, and do not predict a die."
	MarksNote = "✓ is clearly better, ✗ clearly worse."
)

// CostsNote goes with the costs of a comparison that has area and power.
func CostsNote(c *compare.Comparison) string {
	if c.Costs[1].Figure == figure.TotalArea {
		return "SRAM is the largest chip's, and totals are of all switches. " + CostNote
	}
	return CostNote
}

// WriteComparison prints the tables of a comparison, and then its sentence.
func WriteComparison(w io.Writer, c *compare.Comparison) error {
	sections := Comparison(c)
	for i := range sections {
		sections[i].Tables = fitScreen(sections[i].Tables)
	}
	return write(w, append(sections, layout.Section{Title: "What differs", Notes: []string{c.Sentence}})...)
}

// fitScreen splits the tables that are wider than the screen.
func fitScreen(tables []layout.Table) (fitted []layout.Table) {
	for _, t := range tables {
		parts := t.Split(layout.ScreenWidth+2, func(cell string, _, _ bool) int { return utf8.RuneCountInString(cell) + 2 })
		for i := range parts[1:] {
			parts[i].Rows = append(parts[i].Rows, make([]string, len(parts[i].Header))) // a gap before the next
		}
		fitted = append(fitted, parts...)
	}
	return fitted
}

// Comparison returns the settings that differ, each design's figures, and their differences. Each design has a column.
func Comparison(c *compare.Comparison) []layout.Section {
	var names []string
	status := []string{"status"}
	for _, d := range c.Designs {
		names, status = append(names, layout.Elide(d.Name, 30)), append(status, d.Condition())
	}
	measures, values, differences := slices.Concat(c.Main, c.Costs), [][]string{status}, [][]string(nil)
	for _, m := range measures {
		own, less := []string{c.Title(m), c.Designs[0].Text(m)}, []string{c.Title(m)}
		for _, d := range c.Designs[1:] {
			own, less = append(own, d.Text(m)), append(less, difference(c.Difference(d, m)))
		}
		values, differences = append(values, own), append(differences, less)
	}
	figures := layout.Titled("Figures: means over "+layout.Counted(len(c.Seeds), "seed"), 1, append([]string{"Figure"}, names...), values)
	if caveats := c.Caveats(measures); caveats != "" {
		figures.Note(caveats)
	}
	if len(c.Costs) > 1 {
		figures.Note(CostsNote(c))
	}
	less := layout.Titled("Differences", 1, append([]string{"Figure"}, names[1:]...), differences)
	less.Note(c.Method() + " " + MarksNote)
	if doubts := c.Doubts(); doubts != "" {
		less.Note(doubts)
	}
	return []layout.Section{differingSettings(c, names), figures, less, {Title: "Notes", Notes: c.Notes}}
}

func difference(x *compare.Difference) string {
	if x == nil {
		return none + "  "
	}
	return x.Text() + " " + cmp.Or(x.Mark(), " ")
}

func differingSettings(c *compare.Comparison, names []string) layout.Section {
	const most = 20
	var rows [][]string
	for _, s := range c.Settings[:min(len(c.Settings), most)] {
		row := []string{layout.Elide(s.Key, 40)}
		for _, value := range s.Values {
			row = append(row, layout.Elide(cmp.Or(value, none), 30))
		}
		rows = append(rows, row)
	}
	out := layout.Titled("Settings that differ", 1, append([]string{"Key"}, names...), rows)
	if slices.ContainsFunc(rows, func(row []string) bool { return slices.Contains(row, none) }) {
		out.Note("A - is the default, or a key that the design does not have.")
	}
	if len(c.Settings) > most {
		out.Note("--json has " + text.Count(len(c.Settings)-most) + " more.")
	}
	return out
}
