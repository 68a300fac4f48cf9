package schema

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// Object is a JSON object that keeps its keys in order.
type Object []Member

// Member is a key of an Object, with a value that encoding/json can print.
type Member struct {
	Key   string
	Value any
}

// With returns the object with a value at a dotted key. A key that is new goes last in its section.
func (o Object) With(path string, value any) Object {
	key, rest, deeper := strings.Cut(path, ".")
	i := slices.IndexFunc(o, func(m Member) bool { return m.Key == key })
	if i < 0 {
		i, o = len(o), append(o, Member{Key: key})
	}
	if deeper {
		inner, _ := o[i].Value.(Object)
		value = inner.With(rest, value)
	}
	o[i].Value = value
	return o
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, m := range o {
		pair, err := json.Marshal(map[string]any{m.Key: m.Value})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, pair[1:len(pair)-1]...)
	}
	return append(out, '}'), nil
}

// AsWritten returns a value in the form that encoding/json prints, with nothing filled in.
func AsWritten(n *document.Node) any {
	return convert(n, func(text string) any {
		if number, err := strconv.ParseInt(text, 10, 32); err == nil && strconv.FormatInt(number, 10) == text {
			return number
		}
		return text
	})
}

func convert(n *document.Node, scalar func(text string) any) any {
	switch n.Kind {
	case document.Scalar:
		return scalar(n.Text)
	case document.Null:
		return nil
	case document.List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = convert(child, scalar)
		}
		return items
	default:
		o := Object{}
		for _, child := range n.Children {
			o = append(o, Member{child.Key, convert(child, scalar)})
		}
		return o
	}
}

// typed returns a text as a JSON boolean or number if it looks like one.
func typed(text string) any {
	switch {
	case text == "true" || text == "false":
		return text == "true"
	case json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == "":
		return json.Number(text)
	}
	return text
}
