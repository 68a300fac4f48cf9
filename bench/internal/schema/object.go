package schema

import (
	"encoding/json"
	"slices"
	"strings"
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
