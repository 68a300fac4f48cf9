package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
)

// Limits on a document with its aliases expanded. Each node counts as its text and nodeCost.
const (
	MaxDepth    = 16
	MaxExpanded = 16 << 20
	nodeCost    = 16
)

const mergeKey = "<<"

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

type converter struct {
	file     string
	numbered bool // positions have lines, which those of an override lack
	expanded int  // the size so far, for MaxExpanded
}

func (c *converter) at(line int) Position {
	if !c.numbered {
		line = 0
	}
	return Position{c.file, line}
}

func unquoted(y *yaml.Node) bool { return y.Kind == yaml.ScalarNode && y.Style == 0 }

func blank(y *yaml.Node) bool { return unquoted(y) && y.Value == "" }

func numeric(y *yaml.Node) bool {
	return unquoted(y) && y.Value != "" && '0' <= y.Value[0] && y.Value[0] <= '9'
}

// glued reports whether only a comma stands between two unquoted items, as in [1,500].
func glued(before, y *yaml.Node) bool {
	return unquoted(before) && unquoted(y) && y.Line == before.Line &&
		y.Column == before.Column+utf8.RuneCountInString(before.Value)+1
}

func (c *converter) convert(y *yaml.Node, path string, depth int) (*Node, error) {
	n := &Node{At: c.at(y.Line)}
	c.expanded += nodeCost + len(y.Value)
	switch {
	case depth > MaxDepth:
		return nil, n.At.Refuse("", fmt.Sprintf("values are nested more than %d deep", MaxDepth),
			"remove the extra brackets, or the alias that refers to itself")
	case c.expanded > MaxExpanded:
		return nil, n.At.Refuse("", fmt.Sprintf("with its aliases written out, the document exceeds %d MiB", MaxExpanded>>20),
			"use fewer values or aliases")
	case y.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, y.ShortTag()):
		return nil, n.At.Refuse(path, "the tag "+quantity.Quote(y.Tag)+" has no meaning here", "write the value without it")
	case y.Kind == yaml.AliasNode:
		return c.convert(y.Alias, path, depth)
	case y.Kind == yaml.MappingNode:
		n.Kind = Mapping
		return n, c.fillMapping(n, y, path, depth)
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
		return n, c.fillList(n, y, path, depth)
	case blank(y):
		n.Kind = Blank
	case unquoted(y) && y.ShortTag() == "!!null":
		n.Kind = Null
	case strings.ContainsRune(y.Value, utf8.RuneError):
		return nil, n.At.Refuse(path, quantity.Quote(y.Value)+" "+text.NotUTF8, text.SaveAsUTF8)
	default:
		n.Kind, n.Text = Scalar, y.Value
	}
	return n, nil
}

func (c *converter) fillList(n *Node, y *yaml.Node, path string, depth int) error {
	for i, item := range y.Content {
		child, err := c.convert(item, Join(path, strconv.Itoa(i)), depth+1)
		if err != nil {
			return err
		}
		child.Glued = i > 0 && glued(y.Content[i-1], item)
		n.Children = append(n.Children, child)
	}
	return nil
}

func (c *converter) fillMapping(n *Node, y *yaml.Node, path string, depth int) error {
	lines := map[string]int{}
	var merged []*Node
	for rest := y.Content; len(rest) >= 2; {
		key, value := rest[0], rest[1]
		rest = rest[2:]
		if y.Style&yaml.FlowStyle != 0 {
			value, rest = rejoin(value, rest)
		}
		at := c.at(key.Line)
		if key.Kind != yaml.ScalarNode {
			return at.Refuse(path, "a key is not a plain word", "write key: value, and check for doubled braces")
		}
		if strings.ContainsRune(key.Value, utf8.RuneError) {
			return at.Refuse(path, quantity.Quote(key.Value)+" "+text.NotUTF8, text.SaveAsUTF8)
		}
		c.expanded += len(key.Value)
		if first, repeated := lines[key.Value]; repeated {
			return at.Refuse(Join(path, Printable(key.Value)), fmt.Sprintf("the key is given twice, first on line %d", first), "keep one, or combine the two")
		}
		lines[key.Value] = key.Line
		child, err := c.convert(value, Join(path, Printable(key.Value)), depth+1)
		if err != nil {
			return err
		}
		child.Key, child.At = key.Value, at
		switch {
		case key.Value != mergeKey:
			n.Children = append(n.Children, child)
		case child.Kind == List:
			merged = child.Children
		default:
			merged = []*Node{child}
		}
	}
	return merge(n, merged, path, lines)
}

// merge adds to n the keys of the sources that it does not have yet.
func merge(n *Node, sources []*Node, path string, have map[string]int) error {
	for _, source := range sources {
		if source.Kind != Mapping {
			return source.At.Refuse(Join(path, mergeKey), "only mappings can be merged", "give the alias of a mapping, as in <<: *base")
		}
		for _, child := range source.Children {
			if _, ok := have[child.Key]; !ok {
				have[child.Key] = child.At.Line
				n.Children = append(n.Children, child)
			}
		}
	}
	return nil
}

// rejoin undoes what YAML makes of a comma between braces: {load: 0,8} and
// {to: 0-3,8} come as a shorter value and a key 8 that has none.
func rejoin(value *yaml.Node, rest []*yaml.Node) (*yaml.Node, []*yaml.Node) {
	parts := []string{value.Value}
	for numeric(value) && len(rest) >= 2 && numeric(rest[0]) && blank(rest[1]) {
		parts, rest = append(parts, rest[0].Value), rest[2:]
	}
	if len(parts) == 1 {
		return value, rest
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strings.Join(parts, ","), Line: value.Line}, rest
}

// Printable returns a user's key as it is if that suits a one-line message, and otherwise quoted.
func Printable(key string) string {
	if quoted := quantity.Quote(key); key == "" || quoted != `"`+key+`"` {
		return quoted
	}
	return key
}
