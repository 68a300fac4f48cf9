package chart

// Bars is horizontal bars, each a stack of the same parts.
type Bars struct {
	X     Axis
	Parts []string
	Rows  []Bar
}

// Bar has a value and a tooltip for each part. Total is written after it.
type Bar struct {
	Label, Total string
	Values       []float64
	Tips         []string
}

// SVG returns the drawing. The title is for those who cannot see it.
func (b *Bars) SVG(title string) string {
	const pitch, thickness, letters = 28, 18, 36
	var (
		c    canvas
		keys []key
		most float64
	)
	left, right := 72.0, width-72
	for _, bar := range b.Rows {
		var sum float64
		for _, v := range bar.Values {
			sum += v
		}
		most, left = max(most, sum), max(left, textWidth(clip(bar.Label, letters))+16)
	}
	for i, part := range b.Parts {
		keys = append(keys, key{part, func(x, y float64) {
			c.add(`<rect x="%.1f" y="%.1f" width="12" height="12" rx="2" fill="%s"/>`, x-2, y-6, Colour(i))
		}})
	}
	s := b.X.fit(0, most, 8)
	top := c.legend(left, keys) + 10
	bottom := top + pitch*float64(len(b.Rows))
	c.xAxis(&s, left, right, top, bottom)
	for i, bar := range b.Rows {
		x, y := left, top+pitch*(float64(i)+0.5)
		c.text(left-8, y+4.5, "end", Neutral, clip(bar.Label, letters))
		c.add(`<g class="series">`)
		for j, v := range bar.Values {
			length := s.share(v) * (right - left)
			c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%d" fill="%s"><title>%s</title></rect>`,
				x, y-thickness/2, length, thickness, Colour(j), escapeXML(bar.Tips[j]))
			x += length
		}
		c.add(`</g>`)
		c.text(x+6, y+4.5, "start", Neutral, bar.Total)
	}
	return c.document(title, bottom+footer)
}
