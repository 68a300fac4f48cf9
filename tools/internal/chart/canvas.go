// Package chart draws plots as SVG with real text, for light and dark backgrounds.
//
// It is not gonum/plot because that links fonts and four other output formats into
// every command, fixes colours when it draws, and cannot give a point a tooltip.
package chart

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// The usual width of a drawing, and the room that a letter takes, in pixels.
const (
	usualWidth = 880.0
	letter     = 7.2
	row        = 22.0
)

// Colour numbers the palette from 0.
type Colour int

// Colours is how many colours the palette has. Neutral takes the colour of the text.
const (
	Colours        = len(palette)
	Neutral Colour = -1
)

// Each colour shows on both a white and a black background.
var palette = [...]string{"#2f7ed8", "#e07b18", "#1fa080", "#d1508f", "#8d6fe0", "#a39417", "#2aa6c0", "#a9714f"}

const alarm = "#e5484d"

func (c Colour) String() string {
	if c < 0 {
		return "currentColor"
	}
	return palette[int(c)%Colours]
}

// Size is that of a whole drawing, in pixels. Text keeps its size, so a small drawing that is shown large reads from afar.
// It has no room for the titles of its axes, so its ticks carry their units. The zero value is the usual width, and whatever height suits the content.
type Size struct{ Width, Height float64 }

type canvas struct {
	strings.Builder
	width float64
	small bool // it has a Size
}

func (s Size) canvas() canvas { return canvas{width: cmp.Or(s.Width, usualWidth), small: s != Size{}} }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format, args...) }

// escapeXML is the only way by which a caller's text enters a drawing.
func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(escape.Text(text))) // a Builder does not fail
	return b.String()
}

// clip fits a text into so many letters, and no fewer than five.
func clip(text string, letters int) string { return layout.Elide(text, max(letters, 5)) }

func textWidth(text string) float64 { return letter * float64(utf8.RuneCountInString(text)) }

func (c *canvas) text(x, y float64, anchor string, colour Colour, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, escapeXML(text))
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour Colour, attributes string) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" %s/>`, x1, y1, x2, y2, colour, attributes)
}

const (
	faint  = `opacity=".18"`
	dashed = `stroke-dasharray="6 4" stroke-width="1.5"`
)

// key is an entry of a legend. draw puts its symbol around a point.
type key struct {
	name string
	draw func(x, y float64)
}

// legend flows the keys over as many rows as they need, and returns the height.
func (c *canvas) legend(left float64, keys []key) float64 {
	if len(keys) == 0 {
		return 0
	}
	x, y := left, row/2
	for _, k := range keys {
		name := clip(k.name, 90)
		room := 26 + textWidth(name)
		if x > left && x+room > c.width {
			x, y = left, y+row
		}
		k.draw(x+10, y)
		c.text(x+26, y+4.5, "start", Neutral, name)
		x += room + 16
	}
	return y + row/2
}

// xAxis draws a horizontal axis under an area, with its grid.
func (c *canvas) xAxis(s *scale, left, right, top, bottom float64) {
	for _, t := range s.ticks {
		x := left + s.share(t.at)*(right-left)
		c.line(x, top, x, bottom+4, Neutral, faint)
		c.text(x, bottom+19, "middle", Neutral, c.tickLabel(s, t))
	}
	c.line(left, bottom, right, bottom, Neutral, `opacity=".7"`)
	if c.small {
		return
	}
	c.add(`<g class="axis" font-weight="600">`)
	c.text((left+right)/2, bottom+42, "middle", Neutral, clip(s.title, int((right-left)/letter)))
	c.add(`</g>`)
}

// footer returns the room that xAxis needs.
func (c *canvas) footer() float64 {
	if c.small {
		return 24
	}
	return 50
}

// tickLabel returns the text of a tick.
func (c *canvas) tickLabel(s *scale, t tick) string {
	if c.small && s.unit != "" {
		return t.label + " " + s.unit
	}
	return t.label
}

// document wraps the drawing. Its grey reads on any background; a page may set another colour.
func (c *canvas) document(title string, height float64) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %.0f" width="%[1]g" role="img" aria-label="%[3]s" `+
		`color="#788290" font-family="system-ui,Helvetica,Arial,sans-serif" font-size="13">%[4]s</svg>`,
		c.width, height, escapeXML(title), c.String())
}
