package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// predicates follow the name of a design that has a trouble.
var predicates = map[Trouble]string{
	Deadlock: "deadlocks", Failed: "runs out of retries", WrongResult: "gives a wrong result", Unfinished: "does not finish",
	Saturated: "is saturated", NotSettled: "is not settled", MessagesLost: "loses messages", FellBack: "falls back to its hosts",
	NearlySettled: "is not quite settled",
}

// sentence says which settings differ, and what that clearly does. It adds the measures that it names to Named.
func (c *Comparison) sentence() string {
	first := c.Designs[0]
	opening := "Against " + first.Name
	if c.oneFile() {
		varied := slices.DeleteFunc(slices.Clone(first.Use), func(use string) bool {
			return !slices.ContainsFunc(c.Designs, func(d *Design) bool { return !slices.Contains(d.Use, use) })
		})
		opening = "Against " + cmp.Or(layout.List(varied), first.Name)
	}
	if words := first.predicates(); len(words) > 0 {
		opening += ", which " + layout.List(words)
	}
	if c.differAlike() {
		opening += ", with " + c.Settings[0].Key
		if more := len(c.Settings) - 1; more > 0 {
			opening += " and " + layout.Counted(more, "more setting")
		}
		opening += " changed"
	}
	var clauses []string
	var others []*Design
	named := c.worthNaming()
	for i, d := range c.Designs[1:] {
		if slices.Contains(named, d) {
			clauses = append(clauses, d.Name+c.changes(i+1)+" "+c.outcome(d))
		} else {
			others = append(others, d)
		}
	}
	if len(others) > 0 {
		clauses = append(clauses, sumUp(others, len(named) > 0))
	}
	if c.Any(NearlySettled) {
		clauses = append(clauses, "some runs are not quite settled")
	}
	return opening + ", " + strings.Join(clauses, "; ") + "."
}

// worthNaming returns the designs that get a clause: all of a few, or else those with the greatest gain and the greatest loss.
func (c *Comparison) worthNaming() (named []*Design) {
	const most = 3
	rest := c.Designs[1:]
	if len(rest) <= most {
		return rest
	}
	for _, better := range []bool{true, false} {
		var top *Design
		var weight float64
		for _, d := range rest {
			for _, x := range c.effects(d) {
				if x.Better() == better && x.weight() > weight {
					top, weight = d, x.weight()
				}
			}
		}
		if top != nil {
			named = append(named, top)
		}
	}
	return slices.Compact(named)
}

// sumUp is the clause of the designs that are not worth naming.
func sumUp(others []*Design, someNamed bool) string {
	words := fmt.Sprintf("none of the other %d can be shown to differ in performance", len(others))
	if someNamed {
		words = fmt.Sprintf("none of the other %d shows a greater gain or loss", len(others))
	}
	var counts []string
	for _, t := range troubles {
		n := len(slices.DeleteFunc(slices.Clone(others), func(d *Design) bool { return !d.Has(t) && (t != OtherTraffic || !d.OtherTraffic) }))
		if n > 0 && t != NearlySettled {
			counts = append(counts, fmt.Sprintf("%s: %d", t, n))
		}
	}
	if counts == nil {
		return words
	}
	return words + " (" + strings.Join(counts, ", ") + ")"
}

func (c *Comparison) oneFile() bool {
	return !slices.ContainsFunc(c.Designs, func(d *Design) bool { return d.File != c.Designs[0].File })
}

// differAlike reports whether several files all differ from the first in the weightiest setting, which the sentence then names once.
func (c *Comparison) differAlike() bool {
	return !c.oneFile() && len(c.Designs) > 2 && len(c.Settings) > 0 && !slices.Contains(c.Settings[0].meanings[1:], c.Settings[0].meanings[0])
}

func (d *Design) predicates() (words []string) {
	for _, t := range d.Troubles {
		if t != NearlySettled { // it is said once, at the end
			words = append(words, predicates[t])
		}
	}
	return words
}

// changes names, in brackets, the settings in which a design differs from the first, unless its name or the opening does.
func (c *Comparison) changes(design int) string {
	d := c.Designs[design]
	settings := slices.DeleteFunc(slices.Clone(c.Settings), func(s Setting) bool { return !s.differsIn(design) })
	var words []string
	switch {
	case len(settings) == 0:
		words = []string{"with the same settings"}
	case d.File != c.Designs[0].File && !c.differAlike():
		shown := 1
		if len(settings) > 1 && len(c.Designs) == 2 {
			shown = 2
		}
		for _, s := range settings[:shown] {
			words = append(words, s.change(design))
		}
		if more := len(settings) - shown; more > 0 {
			words = append(words, layout.Counted(more, "more setting"))
		}
	}
	if d.OtherTraffic {
		words = append(words, string(OtherTraffic))
	}
	if len(words) == 0 {
		return ""
	}
	return " (" + layout.List(words) + ")"
}

func (s *Setting) change(design int) string {
	const longest = 20
	switch from, to := s.Values[0], s.Values[design]; {
	case len(from) > longest || len(to) > longest:
		return "another " + s.Key
	case to == "":
		return "no " + s.Key + " " + from
	case from == "":
		return s.Key + " " + to
	default:
		return s.Key + " " + from + " → " + to
	}
}

// outcome is the rest of a design's clause.
func (c *Comparison) outcome(d *Design) string {
	words, effects := d.predicates(), c.effects(d)
	for i, x := range effects {
		switch verb := x.verb(); {
		case i > 0 && x.Better() != effects[0].Better():
			words[len(words)-1] += " but " + verb + c.effect(x)
		case i > 0 && verb == effects[0].verb():
			words[len(words)-1] += " and " + c.effect(x)
		default:
			words = append(words, verb+c.effect(x))
		}
		if !slices.Contains(c.Named, x.Measure) {
			c.Named = append(c.Named, x.Measure)
		}
	}
	if len(effects) == 0 && !d.broken() {
		words = append(words, c.noEffect(d))
	}
	return layout.List(words) + c.price(d)
}

// effects returns a design's greatest clear gain and loss. Between two designs, it may be two gains or two losses, in different figures.
func (c *Comparison) effects(d *Design) (effects []*Difference) {
	for _, m := range c.Main {
		if x := c.Difference(d, m); x != nil && x.Clear && m.Figure.Better != "" {
			effects = append(effects, x)
		}
	}
	slices.SortStableFunc(effects, func(a, b *Difference) int { return cmp.Compare(b.weight(), a.weight()) })
	second := slices.IndexFunc(effects, func(x *Difference) bool { return x.Better() != effects[0].Better() })
	if second < 0 && len(c.Designs) == 2 {
		second = slices.IndexFunc(effects, func(x *Difference) bool { return x.Measure.Figure != effects[0].Measure.Figure })
	}
	if second < 0 {
		return effects[:min(len(effects), 1)]
	}
	return []*Difference{effects[0], effects[second]}
}

// weight says how much a difference matters. A percent of a rate counts as ten of a latency.
func (x *Difference) weight() float64 {
	factor := math.Inf(1) // from nothing, as with the first drops
	if x.Relative != 0 {
		factor = math.Abs(math.Log1p(x.Relative))
	}
	if x.Measure.Figure.Better == figure.Higher {
		return 10 * factor
	}
	return factor
}

func (x *Difference) verb() string {
	if x.Mean < 0 {
		return "lowers "
	}
	return "raises "
}

func (c *Comparison) effect(x *Difference) string {
	words := c.Title(x.Measure) + " by " + x.amount()
	if len(c.Designs) == 2 && x.Relative != 0 && x.Measure.Figure.Unit != figure.Share {
		words += " (" + percent(math.Abs(x.Relative)) + ")"
	}
	return words
}

// noEffect says why nothing is claimed of a design.
func (c *Comparison) noEffect(d *Design) string {
	identical := !slices.ContainsFunc(c.Differences, func(x Difference) bool { return x.Design == d.Name && !x.none() })
	var compared, withheld, moved, doubtful bool
	for _, m := range c.Main {
		if x := c.Difference(d, m); x != nil && (x.Caveat == "" || identical) {
			compared, moved, doubtful = true, moved || !x.none(), doubtful || x.doubtful()
		} else {
			withheld = true
		}
	}
	words := "shows no difference"
	switch {
	case !compared:
		return "cannot be compared in performance"
	case moved && len(c.Seeds) == 1:
		return "needs more than one seed to show a difference"
	case doubtful:
		return fmt.Sprintf("may differ in performance, which %d seeds are too few to tell", len(c.Seeds))
	case moved:
		words = "shows no clear difference"
	}
	if withheld {
		return words + " in the figures that can be compared"
	}
	return words + " in performance"
}

// price says how a design's cost differs. Among several designs it leaves out power, and changes of under 1%.
func (c *Comparison) price(d *Design) string {
	var parts []string
	verdict := "the same"
	for _, m := range c.Costs {
		x := c.Difference(d, m)
		if x != nil && x.Mean != 0 && needsNoRun(m.Figure) {
			verdict = "about the same"
		}
		if x == nil || !x.Clear || math.Abs(x.Relative) < resolution || len(c.Designs) > 2 && (!needsNoRun(m.Figure) || math.Abs(x.Relative) < 0.01) {
			continue
		}
		switch noun := c.Title(m); {
		case x.Relative >= 1:
			parts = append(parts, text.Significant(1+x.Relative)+" times the "+noun)
		case x.Relative > 0:
			parts = append(parts, percent(x.Relative)+" more "+noun)
		default:
			parts = append(parts, percent(-x.Relative)+" less "+noun)
		}
	}
	switch {
	case len(parts) > 0:
		return ", with " + layout.List(parts)
	case len(c.Designs) == 2 && c.Designs[0].Cost != nil && d.Cost != nil:
		return ", with " + verdict + " SRAM and area"
	}
	return ""
}

// percent writes a share with two significant digits, or all the digits of a larger whole percentage.
func percent(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%#.2g%%", 100*share)
	}
	return text.Count(int64(math.Round(100*share))) + "%"
}
