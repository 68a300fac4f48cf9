package schema

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Reading is one pass over a document: what its values need to know, and the warnings so far.
type Reading struct {
	Format   *Format
	Dir      string // that paths are relative to; empty for the working directory
	Version  int    // of the format, as the document gives it
	Warnings []string

	migrated map[string]bool // the keys that were given their version 1 defaults
}

// Value is a key's place in a document, whether or not the document gives it.
type Value struct {
	Node    *document.Node    // nil if the key is absent
	Key     string            // dotted path, for messages
	At      document.Position // if the key is absent, that of the nearest section that is not
	Reading *Reading
}

// failure is the panic with which Fail unwinds to Recover.
type failure struct{ err *document.Error }

// Recover stores the error of a Fail in *err. Every function that starts to read or check values defers it.
func Recover(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.err
	default:
		panic(p)
	}
}

// Fail ends the reading with an error at this value. It does not return; see Recover.
func (v Value) Fail(problem, remedy string) {
	panic(failure{v.At.Refuse(v.Key, problem, remedy)})
}

// FailWithout refuses a key that applies only with something else.
func (v Value) FailWithout(needs string) {
	v.Fail("it applies only with "+needs, "remove it, or use "+needs)
}

// Check fails unless err is nil. remedy is used if the error does not end with one of its own.
func (v Value) Check(err error, remedy string) {
	if err == nil {
		return
	}
	if q, ok := errors.AsType[*quantity.Error](err); ok {
		v.Fail(q.Problem, q.Remedy)
	}
	problem := err.Error()
	if i := strings.LastIndex(problem, "; "); i >= 0 {
		problem, remedy = problem[:i], problem[i+2:]
	}
	v.Fail(problem, remedy)
}

// Warn records a warning at this value, once.
func (v Value) Warn(problem, remedy string) {
	warning := strings.TrimSuffix(v.At.Refuse(v.Key, problem, remedy).Error(), "; ")
	if !slices.Contains(v.Reading.Warnings, warning) {
		v.Reading.Warnings = append(v.Reading.Warnings, warning)
	}
}

// Relay passes on the warnings about a file that this value names.
func (v Value) Relay(warnings []string) {
	for _, w := range warnings {
		v.Warn(w, "")
	}
}

// Given reports whether the document has the key, with a value other than null.
func (v Value) Given() bool { return v.Node != nil && v.Node.Kind != document.Null }

// Chosen reports whether the key is given, or has been read with its version 1 default.
// Either way, no computed default may replace it.
func (v Value) Chosen() bool { return v.Given() || v.Reading.migrated[v.Key] }

// Has reports whether the value is written in the given shape.
func (v Value) Has(kind document.Kind) bool { return v.Node != nil && v.Node.Kind == kind }

// Len returns the number of items of a list, or of keys of a mapping.
func (v Value) Len() int {
	if v.Node == nil {
		return 0
	}
	return len(v.Node.Children)
}

// Is reports whether the value is the given word, in any case and with or without its hyphens.
func (v Value) Is(word string) bool { return v.Has(document.Scalar) && fold(v.Node.Text) == fold(word) }

func (v Value) child(n *document.Node, name string) Value {
	v.Node, v.Key = n, document.Join(v.Key, name)
	if n != nil {
		v.At = n.At
	}
	return v
}

// Get returns the value at a dotted path below this one.
func (v Value) Get(path string) Value {
	for key := range strings.SplitSeq(path, ".") {
		v = v.child(v.Node.Child(key), key)
	}
	return v
}

// Part returns a piece of the value's text as a value in the same place.
func (v Value) Part(text string) Value {
	v.Node = &document.Node{Kind: document.Scalar, Text: strings.TrimSpace(text)}
	return v
}

// Text returns a single value, and fails on any other shape.
func (v Value) Text() string {
	switch {
	case v.Has(document.Blank):
		v.Fail("it has no value", "give it one, or remove the key")
	case !v.Has(document.Scalar):
		v.Fail("expected a single value, but found "+v.Describe(), "write one value after the colon")
	}
	return v.Node.Text
}

// Describe says in a few words what was written, for a message.
func (v Value) Describe() string {
	switch v.Node.Kind {
	case document.Mapping:
		return "keys"
	case document.List:
		return "a list"
	default:
		return quantity.Quote(v.Node.Text)
	}
}

// Pairs yields the keys and values of a mapping whose keys are data. Both keep the mapping's path.
func (v Value) Pairs() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for _, n := range v.Node.Children {
			item := Value{n, v.Key, n.At, v.Reading}
			if !yield(item.Part(n.Key), item) {
				return
			}
		}
	}
}

// Items returns the items of a list, which must have some, or else the value alone.
func (v Value) Items() (items []Value) {
	if !v.Has(document.List) {
		return []Value{v}
	}
	if v.Len() == 0 {
		v.Fail("the list is empty", "give it a value, or remove the key")
	}
	for _, item := range v.Pairs() {
		if !item.Given() {
			item.Fail("an item of the list is null", "give it a value")
		}
		items = append(items, item)
	}
	return items
}

// IsEmptyList reports whether the value is [].
func (v Value) IsEmptyList() bool { return v.Has(document.List) && v.Len() == 0 }

// CommaList returns a list, or a single text that already has its commas, as one text.
func (v Value) CommaList() string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, item.Text())
	}
	return strings.Join(parts, ",")
}

// Limit fails if a list has more than so many items.
func (v Value) Limit(most int, remedy string) {
	if v.Has(document.List) && v.Len() > most {
		v.Fail(fmt.Sprintf("it has %d entries, and the limit is %d", v.Len(), most), remedy)
	}
}
