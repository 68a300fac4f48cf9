package schema

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Kind is a type of value: how it is read, printed and described.
type Kind[T any] struct {
	Read   func(Value) T // of a value that is given; it fails on a bad one
	Print  func(T) any   // returns what encoding/json prints, and Read reads back
	Syntax func() Syntax
	// Late marks a value that means nothing until the fabric is laid out, such as a set of hosts by name.
	Late bool
}

// Syntax describes a kind to people and to editors.
type Syntax struct {
	Values  string // the range or the choices, in Markdown; may be empty
	Forms   []Form // the ways to write it
	IsInput bool   // it may name a file to read
	AnyKeys bool   // it is a mapping whose keys are not declared, and --set may go inside it
}

// Custom returns a kind with a syntax of its own. write may be nil if encoding/json prints the value as it is.
func Custom[T any](read func(Value) T, write func(T) any, forms ...Form) Kind[T] {
	if write == nil {
		write = func(x T) any { return x }
	}
	return Kind[T]{Read: read, Print: write, Syntax: func() Syntax { return Syntax{Forms: forms} }}
}

// Late returns the kind marked as late.
func Late[T any](kind Kind[T]) Kind[T] {
	kind.Late = true
	return kind
}

// ReadBy returns the kind with another way to read it.
func (k Kind[T]) ReadBy(read func(Value) T) Kind[T] {
	k.Read = read
	return k
}

// Checked returns the kind with a further step after each reading.
func (k Kind[T]) Checked(check func(Value, T)) Kind[T] {
	return k.ReadBy(func(v Value) T {
		x := k.Read(v)
		check(v, x)
		return x
	})
}

// Printed returns the kind with another way to print it.
func (k Kind[T]) Printed(write func(T) any) Kind[T] {
	k.Print = write
	return k
}

// Accepting returns the kind with more forms in its JSON Schema.
func (k Kind[T]) Accepting(forms ...Form) Kind[T] {
	syntax := k.Syntax
	k.Syntax = func() Syntax {
		s := syntax()
		s.Forms = slices.Concat(s.Forms, forms)
		return s
	}
	return k
}

// Also returns the kind with a word as another way to write a value.
func (k Kind[T]) Also(word string, value T) Kind[T] {
	also := k.ReadBy(func(v Value) T {
		if v.Is(word) {
			return value
		}
		return k.Read(v)
	})
	also.Syntax = func() Syntax {
		s := k.Accepting(Words(word)).Syntax()
		if s.Values != "" {
			s.Values += ", `" + word + "`"
		}
		return s
	}
	return also
}

// Or returns a kind whose zero value is written and printed as a word, such as never.
func Or[T comparable](k Kind[T], word string) Kind[T] {
	var zero T
	return k.Also(word, zero).Printed(func(x T) any {
		if x == zero {
			return word
		}
		return k.Print(x)
	})
}

// Choices returns a kind that is one of some words. They are listed anew at each use, so programs can register more.
func Choices[T ~string](list func() []T) Kind[T] {
	return Labelled(list, func(choice T) string { return string(choice) })
}

// Choice returns a kind that is one of some fixed words.
func Choice[T ~string](words ...T) Kind[T] { return Choices(func() []T { return words }) }

// Labelled is Choices for values that are not words themselves.
func Labelled[T any](list func() []T, label func(T) string) Kind[T] {
	labels := func() (words []string) {
		for _, choice := range list() {
			words = append(words, label(choice))
		}
		return words
	}
	return Kind[T]{
		Read: func(v Value) T {
			text, words := v.Text(), labels()
			i := slices.IndexFunc(words, v.Is)
			if i < 0 {
				v.Fail(quantity.Quote(text)+" is not known", OneOf(text, words))
			}
			return list()[i]
		},
		Print: func(choice T) any { return label(choice) },
		Syntax: func() Syntax {
			return Syntax{Values: "`" + strings.Join(labels(), "`, `") + "`", Forms: []Form{Words(labels()...)}}
		},
	}
}

// Either returns a kind of two words, of which the second sets a boolean field.
func Either[T ~string](unset, set T) Kind[bool] {
	return Labelled(func() []bool { return []bool{false, true} }, func(on bool) string {
		if on {
			return string(set)
		}
		return string(unset)
	})
}

// Flag is true or false.
var Flag = Custom(func(v Value) bool { return Choice("true", "false").Read(v) == "true" }, nil, Boolean, Words("true", "false"))

// Text is any single value.
var Text = Custom(Value.Text, nil, Scalar)

// File returns the kind of the path of an input, relative to the document. It is read as an absolute path.
// remedy is for a path that is empty.
func File(remedy string) Kind[string] {
	k := OutputFile(remedy)
	k.Syntax = func() Syntax { return Syntax{Forms: []Form{Scalar}, IsInput: true} }
	return k
}

// OutputFile is File for a file that is written.
func OutputFile(remedy string) Kind[string] {
	return Custom(func(v Value) string {
		path := v.Text()
		if path == "" {
			v.Fail("it names no file", remedy)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(v.Reading.Dir, path)
		}
		path, err := filepath.Abs(path)
		v.Check(err, "give its absolute path")
		return path
	}, nil, Scalar)
}

// Params is a mapping with any keys, which is handed to an extension as JSON.
// A value that looks like a JSON number or boolean becomes one, and any other becomes a string.
var Params = Kind[json.RawMessage]{
	Read: func(v Value) json.RawMessage {
		if !v.Has(document.Mapping) && !v.Has(document.Blank) {
			v.Fail("expected keys with values, but found "+v.Describe(), "write it like {key: value}")
		}
		data, err := json.Marshal(convert(v.Node, typed))
		v.Check(err, "write it like {key: value}")
		return data
	},
	Print:  func(data json.RawMessage) any { return data },
	Syntax: func() Syntax { return Syntax{Forms: []Form{{Type: "object"}}, AnyKeys: true} },
}
