package report

import (
	"encoding/json"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/compare"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

const latencyOf = "Latency of "

// slide is the top of a comparison's page, which has the shape of a screen.
type slide struct {
	Title, Sentence, Footnote string
	SentenceSize              float64 // of its letters, in hundredths of the slide's width
	Alarming                  bool
	Dense                     bool // each design has one line
	Header                    []string
	Rows                      []slideRow
	Pictures                  []picture
}

type slideRow struct {
	Name, Colour, Trouble string
	Cells                 []slideCell
}

type slideCell struct{ Value, Difference, Class string }

// Comparison writes the page of a comparison: a slide, and below it all the tables and distributions.
func Comparison(w io.Writer, c *compare.Comparison) error {
	p := page{Kind: "compare", Slide: newSlide(c)}
	p.Title = p.Slide.Title
	for _, s := range slices.DeleteFunc(tables.Comparison(c), layout.Section.Empty) {
		p.Sections = append(p.Sections, withLead(s, nil))
	}
	var distributions []picture
	for _, m := range firstOfEachEntry(c.Main) {
		if plot, drawn := overlay(c, m.Entry); drawn && m.Figure.Scope == figure.Traffic && len(distributions) < chart.Colours {
			distributions = append(distributions, draw(latencyOf+m.Entry,
				"Each percentile is a mean over the seeds. A curve is dashed where it has too few samples, and throughout if it is not comparable.", plot))
		}
	}
	p.add("Latency distributions", distributions)
	scenarios := map[string]json.Marshaler{}
	for _, d := range c.Designs {
		scenarios[d.Name] = d.Scenario
	}
	document, err := json.Marshal(scenarios)
	if err != nil {
		return err
	}
	return p.write(w, document)
}

func newSlide(c *compare.Comparison) *slide {
	s := &slide{Title: slideTitle(c), Sentence: unbreakable(c.Sentence), Dense: len(c.Designs) > 4}
	s.SentenceSize = math.Round(100*max(1.15, min(1.9, 28/math.Sqrt(float64(utf8.RuneCountInString(c.Sentence)))))) / 100
	shown := slideMeasures(c, s.Dense)
	columns := slices.Concat(shown, c.Costs)
	for _, m := range columns {
		s.Header = append(s.Header, c.Title(m))
	}
	for i, d := range c.Designs {
		row := slideRow{Name: layout.Elide(d.Name, 40), Colour: chart.Colour(i).String()}
		if condition := d.Condition(); condition != "ok" {
			row.Trouble, s.Alarming = condition, true
		}
		if worst, _, more := strings.Cut(row.Trouble, ", "); more && s.Dense {
			row.Trouble = worst + ", …"
		}
		for _, m := range columns {
			x, isCost := c.Difference(d, m), slices.Contains(c.Costs, m)
			if isCost && s.Dense { // there is no room for it
				x = nil
			}
			row.Cells = append(row.Cells, newSlideCell(d.Text(m), x, isCost))
		}
		s.Rows = append(s.Rows, row)
	}
	s.Footnote = c.Method() + " " + tables.MarksNote + " " + c.Caveats(columns)
	if len(c.Costs) > 1 {
		s.Footnote += " " + tables.CostsNote(c)
	}
	s.Pictures = slidePictures(c, shown, s.roomForPlots())
	if slices.ContainsFunc(s.Pictures, func(p picture) bool { return strings.HasPrefix(p.Title, latencyOf) }) {
		s.Footnote += " A curve is dashed where it has too few samples, or is not comparable."
	}
	return s
}

var amounts = regexp.MustCompile(`[\d.]+( ± [\d.]+)? (ns|µs|ms|[GT]b/s|points)\b`)

// unbreakable keeps each amount in a sentence on one line with its interval and unit.
func unbreakable(sentence string) string {
	return amounts.ReplaceAllStringFunc(sentence, func(amount string) string { return strings.ReplaceAll(amount, " ", "\u00a0") })
}

// slideTitle names the designs, or counts them if their names are too long.
func slideTitle(c *compare.Comparison) string {
	var names []string
	for _, d := range c.Designs {
		names = append(names, d.Name)
	}
	title := strings.Join(names, " vs ")
	if utf8.RuneCountInString(title) > 60 {
		return layout.Counted(len(names), "design") + " side by side"
	}
	return title
}

// slideMeasures chooses the columns of performance: first those that the sentence names, then each entry's tail and rate.
func slideMeasures(c *compare.Comparison, dense bool) []compare.Measure {
	most := 3
	if dense {
		most = 2
	}
	sound := slices.DeleteFunc(slices.Clone(c.Main), func(m compare.Measure) bool { return c.Designs[0].Figures[m].Caveat != "" })
	tails := slices.DeleteFunc(slices.Clone(sound), func(m compare.Measure) bool { return m.Figure.Statistic != "p99" })
	var chosen []compare.Measure
	for _, m := range slices.Concat(c.Named, tails, firstOfEachEntry(sound), sound, firstOfEachEntry(c.Main), c.Main) {
		if len(chosen) < most && !slices.Contains(chosen, m) {
			chosen = append(chosen, m)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Main), func(m compare.Measure) bool { return !slices.Contains(chosen, m) })
}

func firstOfEachEntry(measures []compare.Measure) []compare.Measure {
	return slices.CompactFunc(slices.Clone(measures), func(a, b compare.Measure) bool { return a.Entry == b.Entry && a.Figure.Scope == b.Figure.Scope })
}

// newSlideCell gives the difference in a cost as a percentage, which is shorter.
func newSlideCell(value string, x *compare.Difference, isCost bool) slideCell {
	c := slideCell{Value: value}
	if x == nil || isCost && !x.Clear {
		return c
	}
	c.Difference = x.Text()
	if isCost {
		c.Difference = x.Percent()
	}
	if mark := x.Mark(); mark != "" {
		c.Difference, c.Class = c.Difference+" "+mark, "worse"
		if x.Better() {
			c.Class = "better"
		}
	}
	return c
}

// roomForPlots estimates the height that slide.html leaves for them, in hundredths of the slide's width.
// A plot shrinks to fit what is really left.
func (s *slide) roomForPlots() float64 {
	const besides, lineWidth, twoLines, oneLine = 19, 91, 4, 1.85
	lines := math.Ceil(float64(utf8.RuneCountInString(s.Sentence)) * 0.55 * s.SentenceSize / lineWidth)
	table := twoLines * (float64(len(s.Rows)) - 0.4)
	if s.Dense {
		table = oneLine * float64(len(s.Rows))
	}
	if utf8.RuneCountInString(strings.Join(s.Header, "")) > 72 {
		table += oneLine
	}
	return 56.25 - besides - 1.3*s.SentenceSize*lines - table
}

// slidePictures draws up to two of the entries that have a column, and then a cost.
func slidePictures(c *compare.Comparison, shown []compare.Measure, height float64) (pictures []picture) {
	const width, pixels = 94, 10 // pixels of a drawing in a hundredth of the slide's width
	measures := slices.DeleteFunc(firstOfEachEntry(shown), func(m compare.Measure) bool {
		_, drawn := overlay(c, m.Entry)
		return m.Figure.Scope == figure.Traffic && !drawn
	})
	measures = measures[:min(len(measures), 2)]
	if cost, differs := widestCost(c); differs || len(measures) == 0 {
		measures = append(measures, cost)
	}
	size := chart.Size{Width: pixels * (width - 2*float64(len(measures)-1)) / float64(len(measures)), Height: pixels * max(height, 10)}
	for _, m := range measures {
		plot, _ := overlay(c, m.Entry)
		if m.Figure.Scope != figure.Traffic {
			title := c.Title(m)
			pictures = append(pictures, draw(strings.ToUpper(title[:1])+title[1:], "", designBars(c, m, size)))
			continue
		}
		for i := range plot.Series {
			plot.Series[i].Name = "" // the table is the legend
		}
		plot.Size = size
		pictures = append(pictures, draw(latencyOf+layout.Elide(m.Entry, 18), "", plot))
	}
	return pictures
}

// widestCost returns the cost in which the designs differ most. It returns false if they differ in none.
func widestCost(c *compare.Comparison) (widest compare.Measure, differs bool) {
	widest, most := c.Costs[0], 0.0
	for _, x := range c.Differences {
		if x.Clear && slices.Contains(c.Costs, x.Measure) && math.Abs(x.Relative) > most {
			widest, most = x.Measure, math.Abs(x.Relative)
		}
	}
	return widest, most > 0
}

// overlay plots each design's latency distribution of a traffic entry. It returns false if no design has one.
func overlay(c *compare.Comparison, entry string) (*chart.Plot, bool) {
	plot := &chart.Plot{X: percentileAxis, Y: latencyAxis}
	plot.Y.Zoomed = true
	for i, d := range c.Designs {
		curve := d.Tails[entry]
		if len(curve) == 0 {
			continue
		}
		series := tailSeries(d.Name, chart.Colour(i), curve)
		if caveat := d.Figures[compare.Measure{Entry: entry, Figure: figure.Latency.Mean}].Caveat; caveat != "" {
			series[0].Name, series[0].Style = d.Name+" ("+string(caveat)+")", chart.Dashed
		}
		plot.Series = append(plot.Series, series...)
	}
	return plot, len(plot.Series) > 0
}

// designBars has a bar for each design's value of a measure.
func designBars(c *compare.Comparison, m compare.Measure, size chart.Size) *chart.Bars {
	bars := &chart.Bars{X: axisOf(m.Figure), Size: size, Keyed: true}
	bars.X.Log, bars.X.Tight, bars.X.Covers = false, true, []float64{0}
	for i, d := range c.Designs {
		bars.Rows = append(bars.Rows, chart.Bar{
			Label: d.Name, Total: d.Text(m), Colour: chart.Colour(i), Values: []float64{d.Figures[m].Mean}, Tips: []string{d.Name},
		})
	}
	return bars
}
