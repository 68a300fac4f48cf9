package chart

import "slices"

// Bars is horizontal bars, each a stack of the same parts.
type Bars struct {
	X     Axis
	Parts []string
	Rows  []Bar
	Size  Size
	// Keyed is set if the page says what the rows' colours mean. Labels are then left out, if they do not all fit.
	Keyed bool
}

// Bar has a value and a tooltip for each part. Total is written after it.
type Bar struct {
	Label, Total string
	Values       []float64
	Tips         []string
	Colour       Colour // of the first part
}

// SVG returns the drawing. The title is for those who cannot see it.
func (b *Bars) SVG(title string) string {
	var (
		c    = b.Size.canvas()
		keys []key
		most float64
	)
	left, right, pitch, letters := 72.0, c.width-76, 28.0, min(36, int(c.width/20))
	label := func(bar Bar) string { return clip(bar.Label, letters) }
	if b.Keyed && slices.ContainsFunc(b.Rows, func(bar Bar) bool { return label(bar) != bar.Label }) {
		label, left = func(Bar) string { return "" }, 0
	}
	for _, bar := range b.Rows {
		var sum float64
		for _, v := range bar.Values {
			sum += v
		}
		most, left = max(most, sum), max(left, textWidth(label(bar))*1.1+16)
	}
	for i, part := range b.Parts {
		keys = append(keys, key{part, func(x, y float64) {
			c.add(`<rect x="%.1f" y="%.1f" width="12" height="12" rx="2" fill="%s"/>`, x-2, y-6, Colour(i))
		}})
	}
	s := b.X.fit(0, most, 8)
	top := c.legend(left, keys) + 10
	footer := c.footer()
	if c.small { // the totals stand in for the axis
		pitch, footer = min((b.Size.Height-top)/float64(len(b.Rows)), 72), 0
	}
	bottom, thickness := top+pitch*float64(len(b.Rows)), pitch*9/14
	if !c.small {
		c.xAxis(&s, left, right, top, bottom)
	}
	for i, bar := range b.Rows {
		x, y := left, top+pitch*(float64(i)+0.5)
		c.text(left-8, y+4.5, "end", Neutral, label(bar))
		c.add(`<g class="series">`)
		for j, v := range bar.Values {
			length := s.share(v) * (right - left)
			c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s</title></rect>`,
				x, y-thickness/2, length, thickness, bar.Colour+Colour(j), escapeXML(bar.Tips[j]))
			x += length
		}
		c.add(`</g>`)
		c.text(x+6, y+4.5, "start", Neutral, bar.Total)
	}
	return c.document(title, max(bottom+footer, b.Size.Height))
}
