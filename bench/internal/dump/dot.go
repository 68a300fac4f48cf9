package dump

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// Graphviz expands backslashes and HTML entities in a label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// WriteDot writes t as a Graphviz graph, with an edge for each cable.
func WriteDot(w io.Writer, t *topology.Topology) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "graph fabric {\n\trankdir=BT;")
	for node := range t.HostNode(len(t.Hosts)) {
		shape := "ellipse"
		if t.IsSwitch(node) {
			shape = "box"
		}
		fmt.Fprintf(out, "\tn%d [label=\"%s\", shape=%s];\n", node, dotEscaper.Replace(printable(t.Name(node))), shape)
	}
	// dot draws an edge's first node below its second.
	height := map[topology.Tier]int{topology.Spine: 1, topology.Core: 2}
	for _, c := range t.Cables {
		low, high := c.Ends[0], c.Ends[1]
		if !t.IsSwitch(high.Node) || height[t.Switches[high.Node].Tier] < height[t.Switches[low.Node].Tier] {
			low, high = high, low
		}
		label := ""
		if r := (rate{c.Width, c.Speed}); r != (rate{}) {
			label = fmt.Sprintf(", tooltip=\"%v\"", r)
		}
		fmt.Fprintf(out, "\tn%d -- n%d [taillabel=%d, headlabel=%d%s];\n", low.Node, high.Node, low.Port, high.Port, label)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
