package chart

import (
	"math"
	"strconv"
)

// Unit says what the values along an axis are.
type Unit uint8

// The units.
const (
	Number      Unit = iota // the label names the unit, if there is one
	Whole                   // a number with no ticks between the integers
	Share                   // 1 is 100%
	Bytes                   // shown in B, KiB, MiB or GiB
	Nanoseconds             // shown in ns, µs, ms or s
	Nines                   // a percentile: 1 is p90, 2 is p99
)

// Axis is one direction of a plot. Its range follows from the data.
type Axis struct {
	Label string
	Unit  Unit
	// Log is ignored if a value is not above 0.
	Log bool
	// Tight ends the axis at the data, where otherwise it runs from 0 to a round number.
	Tight bool
	// Zoomed starts it at a round number below the data, and not at 0.
	Zoomed bool
	// Covers has values that the range must hold besides the data.
	Covers []float64
	// Names, if any, label the values 0, 1, 2 and so on.
	Names []string
}

type tick struct {
	at    float64
	label string
}

// scale is an axis fitted to its data.
type scale struct {
	low, high float64
	log       bool
	title     string
	unit      string // of the ticks, unless each has its own
	ticks     []tick
}

// share returns how far along the axis v lies, from 0 to 1.
func (s *scale) share(v float64) float64 {
	v = min(max(v, s.low), s.high)
	if s.log {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

// prefixed returns the unit in which to show v, such as KiB, with its size in base units.
func (u Unit) prefixed(v float64) (size float64, name string) {
	var names []string
	step := 1000.0
	switch u {
	case Share:
		return 0.01, "%"
	case Bytes:
		names, step = []string{"B", "KiB", "MiB", "GiB"}, 1024
	case Nanoseconds:
		names = []string{"ns", "µs", "ms", "s"}
	default:
		return 1, ""
	}
	for size = 1; len(names) > 1 && v >= size*step; size *= step {
		names = names[1:]
	}
	return size, names[0]
}

// short writes a round number without its floating-point error.
func short(v float64) string { return strconv.FormatFloat(v, 'g', 10, 64) }

// fit makes a scale with about the given number of ticks for values from low to high.
func (a Axis) fit(low, high float64, ticks int) scale {
	for _, v := range a.Covers {
		low, high = min(low, v), max(high, v)
	}
	if low > high {
		low, high = 0, 1
	}
	switch {
	case len(a.Names) > 0:
		return a.named(ticks)
	case a.Unit == Nines:
		return a.nines(high, ticks)
	case a.Log && low > 0 && high >= 4*low:
		return a.logarithmic(low, high, ticks)
	}
	if margin := (high - low) / 8; a.Zoomed && margin > 0 {
		low = max(low-margin, min(low, 0))
	} else if !a.Tight || low == high {
		low = min(low, 0)
	}
	if high <= low {
		high = low + 1
	}
	size, name := a.Unit.prefixed(high)
	step := a.step((high-low)/size/float64(ticks)) * size
	const slack = 1e-3
	if !a.Tight {
		low, high = math.Floor(low/step)*step, max(high, math.Ceil(high/step-slack)*step)
	}
	s := scale{low: low, high: high, title: a.Label, unit: name}
	if name != "" {
		s.title += " (" + name + ")"
	}
	for i := range 4 * ticks {
		if n := math.Ceil(low/step-slack) + float64(i); n <= high/step+slack {
			s.ticks = append(s.ticks, tick{n * step, short(n * step / size)})
		}
	}
	return s
}

// step returns the distance between ticks: the smallest round number that is not below least.
func (a Axis) step(least float64) float64 {
	if a.Unit == Bytes && least >= 1 {
		return math.Exp2(math.Ceil(math.Log2(least)))
	}
	if a.Unit == Whole {
		least = max(least, 1)
	}
	decade := math.Pow(10, math.Floor(math.Log10(least)))
	for _, m := range []float64{1, 2, 5} {
		if m*decade >= least {
			return m * decade
		}
	}
	return 10 * decade
}

func (a Axis) named(ticks int) scale {
	s := scale{low: -0.5, high: float64(len(a.Names)) - 0.5, title: a.Label}
	every := (len(a.Names) + ticks - 1) / ticks
	for i := 0; i < len(a.Names); i += every {
		s.ticks = append(s.ticks, tick{float64(i), clip(a.Names[i], 100*every/len(a.Names))})
	}
	return s
}

func (a Axis) nines(high float64, ticks int) scale {
	s := scale{high: max(high, 1), title: a.Label, ticks: []tick{{0, "min"}, {math.Log10(2), "p50"}}}
	if ticks < usualTicks {
		s.ticks = s.ticks[1:]
	}
	every := math.Ceil(math.Floor(s.high) / float64(ticks))
	for n := every; n <= s.high; n += every {
		s.ticks = append(s.ticks, tick{n, "p" + short(100-100/math.Pow(10, n))})
	}
	return s
}

// logarithmic labels each tick with its own unit, since one axis may run from ns to ms.
func (a Axis) logarithmic(low, high float64, ticks int) scale {
	base, multiples := 10.0, []float64{1, 2, 5}
	if a.Unit == Bytes {
		base, multiples = 2, []float64{1}
	} else if high > 1000*low {
		multiples = multiples[:1]
	}
	var round []float64
	for n := math.Floor(math.Log(low)/math.Log(base)) - 1; len(round) == 0 || round[len(round)-1] < high; n++ {
		for _, m := range multiples {
			v := m * math.Pow(base, n)
			if v <= low {
				round = round[:0]
			}
			round = append(round, v)
			if v >= high {
				break
			}
		}
	}
	s := scale{low: round[0], high: round[len(round)-1], log: true, title: a.Label + " (log scale)"}
	for i := 0; i < len(round); i += 1 + (len(round)-1)/(ticks+min(4, ticks-1)) {
		size, name := a.Unit.prefixed(round[i])
		label := short(round[i] / size)
		if name != "" {
			label += " " + name
		}
		s.ticks = append(s.ticks, tick{round[i], label})
	}
	return s
}
