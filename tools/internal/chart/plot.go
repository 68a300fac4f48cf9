package chart

import (
	"cmp"
	"math"
)

// Mark is the symbol of a point.
type Mark uint8

// The marks.
const (
	Dot Mark = iota
	Unsettled
	Saturated
	Failed // has no Y: it sits on the X axis and breaks the line
)

var markNames = [...]string{Unsettled: "not settled", Saturated: "saturated", Failed: "failed"}

// Point is a value, with an interval of Error on either side of Y.
type Point struct {
	X, Y, Error float64
	Mark        Mark
	Tip         string // shown under the pointer
	AfterGap    bool   // it is not joined to the point before
}

// Style says how a series is drawn.
type Style uint8

// The styles.
const (
	Joined  Style = iota // marks and a line
	Scatter              // marks alone
	Curve                // a line alone
	Dashed               // a dashed line alone
	Area                 // a line, filled down to the axis
)

// Series is points in the order in which they are joined. One with no name is left out of the legend.
type Series struct {
	Name   string
	Colour Colour
	Style  Style
	Points []Point
}

// Step adds a level stretch.
func (s *Series) Step(from, to, y float64) {
	s.Points = append(s.Points, Point{X: from, Y: y}, Point{X: to, Y: y})
}

// Rule is a labelled vertical line.
type Rule struct {
	X      float64
	Label  string
	Colour Colour
}

// Ring draws attention to a point.
type Ring struct {
	X, Y   float64
	Label  string
	Colour Colour
}

// Plot is series on a pair of axes.
type Plot struct {
	X, Y   Axis
	Series []Series
	Rules  []Rule
	Rings  []Ring
	// RuleName and RingName explain them in the legend.
	RuleName, RingName string
	Size               Size
}

// The height within the axes, and the most ticks along X, of a plot of the usual size.
const plotHeight, usualTicks = 290, 10

// frame is a plot that is being drawn.
type frame struct {
	canvas
	xs, ys                   scale
	left, right, top, bottom float64
	taken                    []box        // by the labels and rings drawn so far
	ink                      [][2]float64 // points on what is drawn, which the labels of rings keep clear of
}

func (f *frame) x(v float64) float64 { return f.left + f.xs.share(v)*(f.right-f.left) }
func (f *frame) y(v float64) float64 { return f.bottom - f.ys.share(v)*(f.bottom-f.top) }

// SVG returns the drawing. The title is for those who cannot see it.
func (p *Plot) SVG(title string) string {
	f := frame{canvas: p.Size.canvas(), left: 72}
	f.right = f.width - 32
	f.top = f.legend(f.left, p.keys(&f.canvas)) + 16
	if len(p.Rings) > 0 {
		f.top += 16 // for their labels
	}
	f.bottom = cmp.Or(p.Size.Height, f.top+plotHeight+f.footer()) - f.footer()
	f.xs, f.ys = p.scales(int(usualTicks*f.width/usualWidth), max(4, int(6*(f.bottom-f.top+1)/plotHeight)))
	for _, t := range f.ys.ticks {
		f.left = max(f.left, 1.2*textWidth(t.label)+12)
	}
	f.xAxis(&f.xs, f.left, f.right, f.top, f.bottom)
	for _, t := range f.ys.ticks {
		f.line(f.left-4, f.y(t.at), f.right, f.y(t.at), Neutral, faint)
		f.text(f.left-8, f.y(t.at)+4.5, "end", Neutral, f.tickLabel(&f.ys, t))
	}
	if !f.small {
		f.add(`<g class="axis" font-weight="600" transform="rotate(-90)">`)
		f.text(-(f.top+f.bottom)/2, 13, "middle", Neutral, f.ys.title)
		f.add(`</g>`)
	}
	for _, s := range p.Series {
		f.series(s)
		if len(p.Rings) > 0 {
			f.noteInk(s)
		}
	}
	for _, r := range p.Rules {
		f.line(f.x(r.X), f.top, f.x(r.X), f.bottom, r.Colour, dashed)
		f.labelRule(r)
	}
	for _, r := range p.Rings {
		f.ring(f.x(r.X), f.y(r.Y), r.Colour)
		f.taken = append(f.taken, around(f.x(r.X), f.y(r.Y), 16, 16))
	}
	for _, r := range p.Rings {
		f.labelRing(r)
	}
	return f.document(title, f.bottom+f.footer())
}

func (p *Plot) scales(xTicks, yTicks int) (x, y scale) {
	left, right, low, high := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, s := range p.Series {
		for _, pt := range s.Points {
			left, right = min(left, pt.X), max(right, pt.X)
			if pt.Mark != Failed {
				// One wide interval must not flatten every curve.
				low, high = min(low, pt.Y), max(high, pt.Y+min(pt.Error, pt.Y/2))
			}
		}
	}
	for _, r := range p.Rules {
		left, right = min(left, r.X), max(right, r.X)
	}
	return p.X.fit(left, right, xTicks), p.Y.fit(low, high, yTicks)
}

func (p *Plot) keys(c *canvas) []key {
	var (
		keys  []key
		marks [len(markNames)]bool
	)
	for _, s := range p.Series {
		for _, pt := range s.Points {
			marks[pt.Mark] = true
		}
		if s.Name == "" {
			continue
		}
		keys = append(keys, key{s.Name, func(x, y float64) {
			if s.Style != Scatter {
				c.line(x-10, y, x+10, y, s.Colour, s.Style.stroke())
			}
			if s.Style <= Scatter {
				c.mark(x, y, 3.5, Dot, s.Colour, "")
			}
		}})
	}
	if len(p.Rules) > 0 && p.RuleName != "" {
		keys = append(keys, key{p.RuleName, func(x, y float64) { c.line(x+4, y-8, x+4, y+8, Neutral, dashed) }})
	}
	if len(p.Rings) > 0 && p.RingName != "" {
		keys = append(keys, key{p.RingName, func(x, y float64) { c.ring(x+2, y, Neutral) }})
	}
	for m := Unsettled; m <= Failed; m++ {
		if marks[m] {
			keys = append(keys, key{markNames[m], func(x, y float64) { c.mark(x+4, y, 3.5, m, Neutral, "") }})
		}
	}
	return keys
}

func (s Style) stroke() string {
	if s == Dashed {
		return dashed
	}
	return `stroke-width="1.8" stroke-linejoin="round" stroke-linecap="round"`
}

func (f *frame) series(s Series) {
	f.add(`<g class="series">`)
	defer f.add(`</g>`)
	if s.Style != Scatter && len(s.Points) > 0 {
		var path canvas
		pen := 'M'
		for _, p := range s.Points {
			if p.Mark == Failed || p.AfterGap {
				pen = 'M'
			}
			if p.Mark == Failed {
				continue
			}
			path.add("%c%.1f %.1f", pen, f.x(p.X), f.y(p.Y))
			pen = 'L'
		}
		if s.Style == Area {
			f.add(`<path d="%sV%.1fH%.1fZ" fill="%s" opacity=".16"/>`, path.String(), f.bottom, f.x(s.Points[0].X), s.Colour)
		}
		f.add(`<path d="%s" fill="none" stroke="%s" %s/>`, path.String(), s.Colour, s.Style.stroke())
	}
	if s.Style > Scatter && len(s.Points) > 1 {
		return
	}
	radius := 3.5
	if len(s.Points) > 100 {
		radius = 2
	}
	// Points that share a pixel are drawn once, which bounds the size of the page.
	drawn := map[[3]int]bool{}
	for _, p := range s.Points {
		x, y := f.x(p.X), f.y(p.Y)
		if p.Mark == Failed {
			y = f.bottom
		}
		pixel := [3]int{int(x), int(y), int(p.Mark)}
		if drawn[pixel] {
			continue
		}
		drawn[pixel] = true
		if low, high := f.y(p.Y-p.Error), f.y(p.Y+p.Error); p.Mark != Failed && low-high > radius {
			f.add(`<path class="interval" d="M%.1f %.1fh8m-4 0V%.1fm-4 0h8" fill="none" stroke="%s"/>`, x-4, low, high, s.Colour)
		}
		f.mark(x, y, radius, p.Mark, s.Colour, p.Tip)
	}
}

func (c *canvas) mark(x, y, r float64, m Mark, colour Colour, tip string) {
	if tip != "" {
		tip = "<title>" + escapeXML(tip) + "</title>"
	}
	switch m {
	case Dot:
		c.add(`<circle cx="%.1f" cy="%.1f" r="%g" fill="%s">%s</circle>`, x, y, r, colour, tip)
	case Unsettled:
		c.add(`<path class="unsettled" d="M%.1f %.1fl%[3]g %[3]g -%[3]g %[3]g -%[3]g -%[3]gz" fill="transparent" stroke="%[4]s" stroke-width="1.5">%[5]s</path>`,
			x, y-r-2, r+2, colour, tip)
	case Saturated:
		c.add(`<path class="saturated" d="M%.1f %.1fl%g %gh-%[4]gz" fill="%[5]s">%[6]s</path>`, x, y-r-3, r+2, 2*r+4, colour, tip)
	case Failed:
		c.add(`<path class="failed" d="M%.1f %.1fl10 10m0 -10l-10 10" stroke="%s" stroke-width="2">%s</path>`, x-5, y-5, alarm, tip)
	}
}

func (c *canvas) ring(x, y float64, colour Colour) {
	c.add(`<circle cx="%.1f" cy="%.1f" r="8" fill="none" stroke="%s" stroke-width="1.5"/>`, x, y, colour)
}
