package chart

import "fmt"

// Node is a box of a Tree.
type Node struct {
	Label, Tip string
	Colour     Colour
	Children   []*Node
}

// Tree is boxes joined to their children, with the root on the left and a row for each leaf.
type Tree struct{ Root *Node }

func (n *Node) depth() (depth int) {
	for _, child := range n.Children {
		depth = max(depth, child.depth())
	}
	return depth + 1
}

// SVG returns the drawing. The title is for those who cannot see it.
func (t *Tree) SVG(title string) string {
	const pitch, height, widest = 30.0, 22.0, 220.0
	var (
		c    = Size{}.canvas()
		rows float64
		draw func(n *Node, x float64) (y float64)
	)
	column := min((c.width-2)/float64(t.Root.depth()), widest)
	box := 0.8 * column
	draw = func(n *Node, x float64) (y float64) {
		var ends []float64
		for _, child := range n.Children {
			ends = append(ends, draw(child, x+column))
		}
		if len(ends) == 0 {
			y, rows = pitch*(rows+0.5), rows+1
		} else {
			y = (ends[0] + ends[len(ends)-1]) / 2
		}
		for _, end := range ends {
			c.add(`<path d="M%.1f %.1fH%.1fV%.1fH%.1f" fill="none" stroke="%s"/>`, x+box, y, x+(box+column)/2, end, x+column, Neutral)
		}
		paint := fmt.Sprintf(`fill="%s" fill-opacity=".12" stroke="%[1]s"`, n.Colour)
		c.add(`<g class="series"><title>%s</title><rect x="%.1f" y="%.1f" width="%.1f" height="%g" rx="4" %s/>`, escapeXML(n.Tip), x, y-height/2, box, height, paint)
		c.text(x+box/2, y+4.5, "middle", Neutral, clip(n.Label, int(box/letter)))
		c.add(`</g>`)
		return y
	}
	draw(t.Root, 1)
	return c.document(title, pitch*rows)
}
