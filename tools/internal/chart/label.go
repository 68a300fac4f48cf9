package chart

import (
	"math"
	"slices"
)

const labelHeight = 15

// box is a rectangle of a drawing.
type box struct{ left, right, top, bottom float64 }

func around(x, y, width, height float64) box {
	return box{x - width/2, x + width/2, y - height/2, y + height/2}
}

func (b box) meets(other box) bool {
	return b.left < other.right && other.left < b.right && b.top < other.bottom && other.top < b.bottom
}

func (f *frame) label(b box, colour Colour, text string) {
	f.taken = append(f.taken, b)
	f.text((b.left+b.right)/2, b.bottom-3, "middle", colour, text)
}

// labelRule writes beside a rule, as low as the other labels allow.
func (f *frame) labelRule(r Rule) {
	width := textWidth(r.Label)
	x := f.x(r.X) + 7 + width/2
	if x+width/2 > f.width {
		x -= 14 + width
	}
	for y := f.bottom - 14; r.Label != "" && y > f.top-20; y -= labelHeight + 1 {
		if b := around(x, y, width, labelHeight); !slices.ContainsFunc(f.taken, b.meets) {
			f.label(b, r.Colour, r.Label)
			return
		}
	}
}

// labelRing writes where it hides least: beside the ring, or further off with a line to it. If all those places are taken, it writes nothing.
func (f *frame) labelRing(r Ring) {
	const near, further, furthest = 10.0, 18, 85
	if r.Label == "" {
		return
	}
	text, x, y := clip(r.Label, 40), f.x(r.X), f.y(r.Y)
	width, least := textWidth(text), math.Inf(1)
	var best box
	var corner [2]float64 // where a line to it ends
	for distance := near; distance < furthest; distance += further {
		for _, side := range [][2]float64{{0, -1}, {0, 1}, {-1, 0}, {1, 0}, {1, -1}, {-1, 1}, {-1, -1}, {1, 1}} {
			gap := distance / math.Hypot(side[0], side[1])
			b := around(x+side[0]*(gap+width/2), y+side[1]*(gap+labelHeight/2), width, labelHeight)
			if b.left < f.left || b.right > f.width || b.top < f.top-26 || b.bottom > f.bottom || slices.ContainsFunc(f.taken, b.meets) {
				continue
			}
			if cost := f.hiddenBy(b) + (distance-near)/further/2; cost < least {
				best, least, corner = b, cost, [2]float64{side[0] * gap, side[1] * gap}
			}
		}
	}
	if math.IsInf(least, 1) {
		return
	}
	if length := math.Hypot(corner[0], corner[1]); length > near+1 {
		f.line(x+8*corner[0]/length, y+8*corner[1]/length, x+corner[0], y+corner[1], r.Colour, `opacity=".6"`)
	}
	f.label(best, r.Colour, text)
}

// hiddenBy counts the points of ink under a label.
func (f *frame) hiddenBy(b box) (points float64) {
	for _, p := range f.ink {
		if b.meets(around(p[0], p[1], 6, 6)) {
			points++
		}
	}
	return points
}

// noteInk notes where a series has its marks and its line.
func (f *frame) noteInk(s Series) {
	const apart = 12 // pixels between the points that stand for a line
	for i, p := range s.Points {
		x, y := f.x(p.X), f.y(p.Y)
		f.ink = append(f.ink, [2]float64{x, y})
		if i == 0 || s.Style == Scatter {
			continue
		}
		dx, dy := f.x(s.Points[i-1].X)-x, f.y(s.Points[i-1].Y)-y
		for along, length := float64(apart), math.Hypot(dx, dy); along < length; along += apart {
			f.ink = append(f.ink, [2]float64{x + dx*along/length, y + dy*along/length})
		}
	}
}
