package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// Title names a measure within a sentence, as in "probe p99 latency". It leaves out the entry if there is no other.
func (c *Comparison) Title(m Measure) string {
	title := m.Figure.Title
	if title != strings.ToUpper(title) {
		title = strings.ToLower(title[:1]) + title[1:]
	}
	several := slices.ContainsFunc(c.Main, func(other Measure) bool { return other.Entry != m.Entry && other.Figure.Scope != figure.Run })
	switch {
	case m.Figure.Scope == figure.Run:
	case several:
		return layout.Elide(m.Entry, 18) + " " + title
	case m.Figure == figure.WorkloadTime:
		return "workload " + title
	case m.Figure.Scope == figure.Collective:
		return "collective " + title
	}
	return title
}

// amount writes the size of a difference with its interval, as in "30.0 ± 0.1 ns". One between shares is in percentage points.
func (x *Difference) amount() string {
	size, margin, unit := math.Abs(x.Mean), 0.0, x.Measure.Figure.Unit
	if x.CI95 != nil {
		margin = *x.CI95
	}
	scale, name := 1.0, " "+string(unit)
	switch largest := max(size, margin); {
	case unit == figure.Share:
		scale, name = 0.01, " points"
	case margin == 0:
		return unit.Format(size)
	case unit == figure.Count:
		name = ""
	case unit == figure.Nanoseconds && largest >= 1e6:
		scale, name = 1e6, " ms"
	case unit == figure.Nanoseconds && largest >= 1e3:
		scale, name = 1e3, " µs"
	case unit == figure.Gbps && largest >= 1e3:
		scale, name = 1e3, " Tb/s"
	}
	size, margin = size/scale, margin/scale
	most := 2.0
	if unit == figure.Watts && size >= 0.0005 { // a buffer's step is worth milliwatts
		most = 3
	}
	decimals := int(min(max(2-math.Floor(math.Log10(max(size, margin))), 0), most))
	if margin == 0 {
		return fmt.Sprintf("%.*f%s", decimals, size, name)
	}
	return fmt.Sprintf("%.*f ± %.*f%s", decimals, size, decimals, margin, name)
}

// Text writes the difference with its sign and interval. One with a caveat is in brackets.
func (x *Difference) Text() string {
	words := x.amount()
	switch {
	case x.none():
		words = "same"
	case strings.HasPrefix(strings.TrimLeft(words, "0."), " "): // it rounds to zero
	case x.Mean < 0:
		words = "−" + words
	default:
		words = "+" + words
	}
	if x.Caveat != "" {
		return "(" + words + ")"
	}
	return words
}

// none reports whether the two designs had the same figure with every seed.
func (x *Difference) none() bool { return x.Mean == 0 && (x.CI95 == nil || *x.CI95 == 0) }

// Mark is "✓" if the design is clearly better, "✗" if it is clearly worse, and otherwise "".
func (x *Difference) Mark() string {
	switch {
	case !x.Clear || x.neutral:
		return ""
	case x.Better():
		return "✓"
	}
	return "✗"
}

// Text writes the design's value of a measure. One with a caveat is in brackets.
func (d *Design) Text(m Measure) string {
	v, has := d.Figures[m]
	switch backlog := d.Figures[Measure{m.Entry, figure.NetworkLatency.Mean}].Caveat == Saturated; {
	case !has && backlog && m.Figure.Distribution == figure.Latency:
		return "grows"
	case !has:
		return layout.None
	case v.Caveat != "":
		return "(" + m.Figure.Unit.Format(v.Mean) + ")"
	}
	return m.Figure.Unit.Format(v.Mean)
}

// Condition lists the design's troubles, or says "ok".
func (d *Design) Condition() string {
	var words []string
	for _, t := range d.Troubles {
		words = append(words, string(t))
	}
	if d.OtherTraffic {
		words = append(words, string(OtherTraffic))
	}
	return cmp.Or(strings.Join(words, ", "), "ok")
}

// Caveats explains the brackets that some measures have, or returns "".
func (c *Comparison) Caveats(measures []Measure) string {
	var reasons []string
	for _, t := range troubles {
		has := func(m Measure) bool { return c.some(m, func(v Value) bool { return v.Caveat == t }) }
		if slices.ContainsFunc(measures, has) ||
			slices.ContainsFunc(c.Differences, func(x Difference) bool { return x.Caveat == t && slices.Contains(measures, x.Measure) }) {
			reasons = append(reasons, string(t))
		}
	}
	if reasons == nil {
		return ""
	}
	return "Figures in brackets are not comparable: " + strings.Join(reasons, ", ") + "."
}

// doubtful reports whether a difference of over 1% is beyond its own interval, and yet not clear.
func (x *Difference) doubtful() bool {
	return !x.Clear && x.Caveat == "" && x.CI95 != nil && *x.CI95 > 0 && math.Abs(x.Mean) > *x.CI95 && math.Abs(x.Relative) > 0.01
}

// Doubts explains the differences that look clear and are not, or returns "".
func (c *Comparison) Doubts() string {
	if !slices.ContainsFunc(c.Differences, func(x Difference) bool { return x.doubtful() && slices.Contains(c.Main, x.Measure) }) {
		return ""
	}
	return "An unmarked difference may be chance even if its interval leaves out zero, since there are many; more --seeds would tell."
}

// Method says what the differences and their intervals are.
func (c *Comparison) Method() string {
	words := "Each difference is from " + c.Designs[0].Name
	if len(c.Seeds) == 1 {
		return words + ", with one seed and so no interval."
	}
	return fmt.Sprintf("%s, paired over %d seeds; ± is its 95%% interval.", words, len(c.Seeds))
}

// Percent writes the difference as a percentage of the first design's figure, with its sign.
func (x *Difference) Percent() string {
	if x.Relative < 0 {
		return "−" + percent(-x.Relative)
	}
	return "+" + percent(x.Relative)
}
