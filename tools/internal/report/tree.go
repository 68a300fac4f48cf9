package report

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

const (
	drawnTrees = 4
	treeRows   = 24 // about the most that one tree takes
	tipNames   = 12
)

const (
	switchColour chart.Colour = 0
	hostColour   chart.Colour = 2
)

func trees(r *bench.Result) (pictures []picture) {
	for _, c := range r.Collectives {
		if c.Tree == nil {
			continue
		}
		if len(pictures) == drawnTrees {
			pictures[drawnTrees-1].Caption += fmt.Sprintf(" Only the first %d trees are drawn; the JSON has them all.", drawnTrees)
			break
		}
		s := shape{}
		for _, sw := range c.Tree.Switches {
			s[sw.Name] = sw.Children
		}
		caption := fmt.Sprintf("%s under %s. Contributions go left and results right; children are combined from the top down. Point at a box for its children.",
			layout.Counted(c.Hosts, "host"), c.Tree.Switches[0].Name)
		pictures = append(pictures, draw("The tree of "+c.Name, caption, &chart.Tree{Root: s.node(c.Tree.Switches[0].Name, treeRows)}))
	}
	return pictures
}

// shape holds the children of each switch of a tree.
type shape map[string][]string

func (s shape) hostsBelow(names []string) (hosts int) {
	for _, name := range names {
		if s[name] == nil {
			hosts++
		}
		hosts += s.hostsBelow(s[name])
	}
	return hosts
}

// node draws a switch and all below it in about so many rows. Neighbouring hosts share a box, and so do the children for which no row is left.
func (s shape) node(name string, rows int) *chart.Node {
	n := &chart.Node{Label: name, Tip: listed(s[name]), Colour: switchColour}
	var runs [][]string
	for i, child := range s[name] {
		if i == 0 || s[child] != nil || s[s[name][i-1]] != nil {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], child)
	}
	shown := len(runs)
	if shown > max(rows, 2) {
		shown = max(min(rows-1, 4), 1)
	}
	rest := s[name]
	for _, run := range runs[:shown] {
		rest = rest[len(run):]
		switch {
		case s[run[0]] != nil:
			n.Children = append(n.Children, s.node(run[0], rows/shown))
		case len(run) == 1:
			n.Children = append(n.Children, &chart.Node{Label: run[0], Tip: run[0], Colour: hostColour})
		default:
			n.Children = append(n.Children, &chart.Node{Label: layout.Counted(len(run), "host") + " from " + run[0], Tip: listed(run), Colour: hostColour})
		}
	}
	if len(rest) > 0 {
		label := fmt.Sprintf("%d more: %s", len(rest), layout.Counted(s.hostsBelow(rest), "host"))
		n.Children = append(n.Children, &chart.Node{Label: label, Tip: listed(rest), Colour: chart.Neutral})
	}
	return n
}

func listed(names []string) string {
	if len(names) > tipNames {
		return strings.Join(names[:tipNames-1], ", ") + ", …, " + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}
