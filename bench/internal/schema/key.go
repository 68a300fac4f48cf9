// Package schema is the machinery behind the table of scenario keys.
//
// A key is declared once, bound to the field that holds it, much as a flag is:
//
//	schema.Of("read_ports", &c.ReadPorts, schema.Count(1, 16), "Outputs that one input can feed at once").Default("1")
//
// Everything else follows from such declarations: reading and range checks ([Keys.Read]), the filled-in
// JSON ([Keys.Object]), and, through a [Format], unknown-key suggestions, --set, the reference page and the
// JSON Schema. Package scenario holds the declarations themselves.
//
// Reading stops at the first error. [Value.Fail] unwinds to the deferred [Recover], so no caller checks for one.
package schema

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// Key is the declaration of a key, of a section or of a list of entries. Its methods add to it and return it.
type Key struct {
	name, help string

	// Of a key with a value.
	read      func(Value)
	print     func() any
	holds     func(text string) bool // whether the field has this value, or is zero for ""
	syntax    func() Syntax
	late      bool
	byDefault string
	otherwise string
	version1  string

	section Keys          // of a section
	short   string        // of a section: the key that a single value stands for
	entries func() []Keys // of a list: the keys of each entry
	variety func() Keys   // of a list: all the keys that an entry can have

	only      []condition
	conflicts []conflict
	shown     []func() bool
	optional  bool
	feature   string
	repeated  bool
}

type condition struct {
	holds func() bool
	needs string
}

type conflict struct{ other, problem, remedy string }

// Of declares a key whose value is kept in *field. name may be dotted. help is Markdown for the
// reference page, which adds the kind's range; its links are relative to docs/reference.
func Of[T any](name string, field *T, kind Kind[T], help string) *Key {
	return &Key{
		name: name, help: help, syntax: kind.Syntax, late: kind.Late,
		read:  func(v Value) { *field = kind.Read(v) },
		print: func() any { return kind.Print(*field) },
		holds: func(text string) bool {
			var want T
			if text != "" {
				want = kind.Read(Value{Reading: &Reading{}}.Part(text))
			}
			return reflect.DeepEqual(*field, want)
		},
	}
}

// Section declares a mapping of keys.
func Section(name, help string, keys ...Keys) *Key {
	return &Key{name: name, help: help, section: slices.Concat(keys...)}
}

// List declares a list of named entries, which [Entries] reads. If an entry's keys
// depend on the entry, variants holds one of each sort beside the zero value.
func List[E any](name, help string, list *[]E, keys func(*E) Keys, variants ...E) *Key {
	each := func(list []E) (all []Keys) {
		for i := range list {
			all = append(all, keys(&list[i]))
		}
		return all
	}
	return &Key{
		name: name, help: help,
		entries: func() []Keys { return each(*list) },
		variety: func() Keys { return slices.Concat(each(append(make([]E, 1), variants...))...) },
	}
}

// Default gives the value of a key that is left out, as a user would write it. A key with
// neither this nor [Key.Otherwise] keeps what its field holds before reading, such as a preset's value.
func (k *Key) Default(text string) *Key {
	k.byDefault = text
	return k
}

// Otherwise describes a default that code works out, or says that there is none.
func (k *Key) Otherwise(description string) *Key {
	k.otherwise = description
	return k
}

// Version1 gives the default in a document of version 1, where that differs from today's.
func (k *Key) Version1(text string) *Key {
	k.version1 = text
	return k
}

// Only refuses the key, and leaves it out of the filled-in JSON, unless a condition holds.
// The condition may look at the keys declared before it. needs completes "it applies only with".
func (k *Key) Only(needs string, holds func() bool) *Key {
	k.only = append(k.only, condition{holds, needs})
	return k
}

// Conflicts refuses the key if another of the same table is given too.
func (k *Key) Conflicts(other, problem, remedy string) *Key {
	k.conflicts = append(k.conflicts, conflict{other, problem, remedy})
	return k
}

// Shown leaves the key out of the filled-in JSON unless a condition holds.
func (k *Key) Shown(holds func() bool) *Key {
	k.shown = append(k.shown, holds)
	return k
}

// Hidden always leaves the key out of the filled-in JSON.
func (k *Key) Hidden() *Key { return k.Shown(func() bool { return false }) }

// Optional leaves the key out of the filled-in JSON while it has its default. Every new key
// needs this, because stored results hold digests of that JSON.
func (k *Key) Optional() *Key {
	k.optional = true
	return k
}

// Feature groups the key with others: once any of them leaves its default, all the optional ones are printed.
func (k *Key) Feature(name string) *Key {
	k.feature = name
	return k
}

// ShortFor lets a section be written as a single value, which is then that of one of its keys.
func (k *Key) ShortFor(key string) *Key {
	k.short = key
	return k
}

// spelledOut returns a section that is written as a single value as a mapping.
func spelledOut(n *document.Node, short string) *document.Node {
	if short == "" || n == nil || n.Kind != document.Scalar {
		return n
	}
	value := *n
	value.Key = short
	return (&document.Node{Key: n.Key, At: n.At}).With(&value)
}

// Verbatim prints the key as it was written, and not at all if it was not. The text is kept in *written.
func (k *Key) Verbatim(written *any) *Key {
	read := k.read
	k.read = func(v Value) {
		read(v)
		*written = AsWritten(v.Node)
	}
	k.print = func() any { return *written }
	return k.Shown(func() bool { return *written != nil })
}

// group names the keys that enter the filled-in JSON together.
func (k *Key) group() string { return cmp.Or(k.feature, k.help) }
