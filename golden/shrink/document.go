package shrink

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/bench"
)

// document is a scenario as a tree of YAML nodes. Documents share nodes, so none is ever changed.
type document struct{ root *yaml.Node }

// trafficLists are the keys that make packets.
var trafficLists = []string{"traffic", "packets", "collectives", "workloads"}

func documentOf(s *bench.Scenario) (document, error) {
	written, err := s.AsWritten()
	if err != nil {
		return document{}, err
	}
	var file yaml.Node
	if err := yaml.Unmarshal(written, &file); err != nil {
		return document{}, err
	}
	d := document{file.Content[0]}
	if d.root.Kind != yaml.MappingNode {
		d.root = mapping()
	}
	if !d.hasTrafficKey() {
		d = d.with(sequence(mapping("load", "0.5")), "traffic") // the default, where it can be cut
	}
	// No candidate may overwrite the user's results.
	return d.without(d.find("collectives.*.output")...), nil
}

func (d document) hasTrafficKey() bool { return len(d.find(trafficLists...)) > 0 }

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// mapping takes keys and values in turn, and leaves out those whose value is empty.
func mapping(pairs ...string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			n.Content = append(n.Content, scalar(pair[0]), scalar(pair[1]))
		}
	}
	return n
}

const nullTag = "!!null"

// find returns the values at dotted paths, in which * is every item or key. A null is as if absent.
func (d document) find(paths ...string) (found []*yaml.Node) {
	for _, path := range paths {
		level := []*yaml.Node{d.root}
		for key := range strings.SplitSeq(path, ".") {
			var next []*yaml.Node
			for _, n := range level {
				for i, child := range n.Content {
					isValue := n.Kind == yaml.MappingNode && i%2 == 1
					if child.Tag != nullTag && (isValue && n.Content[i-1].Value == key || key == "*" && (isValue || n.Kind == yaml.SequenceNode)) {
						next = append(next, child)
					}
				}
			}
			level = next
		}
		found = append(found, level...)
	}
	return found
}

// with returns the document with a value under a path of keys.
func (d document) with(value *yaml.Node, path ...string) document {
	if len(path) == 0 {
		return document{value}
	}
	n := mapping()
	if d.root.Kind == yaml.MappingNode {
		n.Content = slices.Clone(d.root.Content)
	}
	i := 0
	for i < len(n.Content) && n.Content[i].Value != path[0] {
		i += 2
	}
	if i == len(n.Content) {
		n.Content = append(n.Content, scalar(path[0]), mapping())
	}
	n.Content[i+1] = document{n.Content[i+1]}.with(value, path[1:]...).root
	return document{n}
}

// edits maps values to those that replace them, or to nil.
type edits map[*yaml.Node]*yaml.Node

// edited applies edits. A list or a section that loses all it has goes too.
func (d document) edited(e edits) document {
	if root := e.apply(d.root); root != nil {
		return document{root}
	}
	return document{mapping()}
}

func (e edits) apply(n *yaml.Node) *yaml.Node {
	if other, replaced := e[n]; replaced {
		return other
	}
	if len(n.Content) == 0 {
		return n
	}
	width := 1
	if n.Kind == yaml.MappingNode {
		width = 2
	}
	c := &yaml.Node{Kind: n.Kind}
	for item := range slices.Chunk(n.Content, width) {
		if value := e.apply(item[width-1]); value != nil {
			c.Content = append(append(c.Content, item[:width-1]...), value)
		}
	}
	switch {
	case len(c.Content) == 0:
		return nil
	case slices.Equal(c.Content, n.Content):
		return n
	}
	return c
}

func (d document) without(values ...*yaml.Node) document {
	e := edits{}
	for _, v := range values {
		e[v] = nil
	}
	return d.edited(e)
}

func (d document) withoutTraffic() document {
	return d.without(append(d.find(trafficLists...), d.find("reliable")...)...)
}

// untilDone lets a run last as long as its packets take.
func (d document) untilDone() document {
	return d.without(d.find("run.warmup", "run.duration", "run.interval", "run.max_packets")...)
}

// text returns the document as YAML, with each entry of a list on a line.
func (d document) text() ([]byte, error) {
	if !d.hasTrafficKey() {
		d = d.with(sequence(), "traffic") // or else it would get the default
	}
	root, _ := styled(d.root)
	root.Style = 0
	return yaml.Dump(root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
}

// styled returns a copy of n to print, and whether that takes several lines: a list of several entries does.
func styled(n *yaml.Node) (c *yaml.Node, tall bool) {
	const mostKeysOnALine = 6
	c = &yaml.Node{Kind: n.Kind, Value: n.Value}
	if n.Kind == yaml.ScalarNode {
		// A scenario gives no type to a scalar, so only a text that would read as null needs more quotes than YAML adds.
		if n.Tag != nullTag && slices.Contains([]string{"", "~", "null"}, strings.ToLower(n.Value)) {
			c.Style = yaml.DoubleQuotedStyle
		}
		return c, false
	}
	for _, child := range n.Content {
		child, childIsTall := styled(child)
		if n.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode {
			child.Style, childIsTall = yaml.FlowStyle, true
		}
		c.Content, tall = append(c.Content, child), tall || childIsTall
	}
	if !tall && (n.Kind == yaml.SequenceNode || len(n.Content) <= 2*mostKeysOnALine) {
		c.Style = yaml.FlowStyle
	}
	return c, c.Style == 0
}
