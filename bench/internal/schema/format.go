package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// Format is all the keys of a document. It never changes once it is in use.
type Format struct {
	// Echoes lists the prefixes of keys that only repeat others, which suggestions leave out.
	Echoes []string
	// Implied returns the entries that a list has if a document leaves it out.
	Implied func(root *document.Node, list string) []*document.Node

	keys Keys
	root *shape
}

// NewFormat returns the format of a table. The table's fields must hold the defaults that it does not declare.
func NewFormat(keys Keys) *Format { return &Format{keys: keys, root: keys.shape()} }

// A shape is a table as a tree, with dotted names split up.
type shape struct {
	keys     map[string]*shape // nil for a value
	isList   bool              // of named entries, each with these keys
	short    string            // see Key.ShortFor
	declared Keys              // more than one if entries differ in what the key takes
}

func (keys Keys) shape() *shape {
	s := &shape{}
	s.add(keys)
	return s
}

func (s *shape) takesAnyKeys() bool {
	return slices.ContainsFunc(s.declared, func(k *Key) bool { return k.syntax != nil && k.syntax().AnyKeys })
}

func (s *shape) add(keys Keys) {
	for _, k := range keys {
		at := s
		for name := range strings.SplitSeq(k.name, ".") {
			if at.keys == nil {
				at.keys = map[string]*shape{}
			}
			if at.keys[name] == nil {
				at.keys[name] = &shape{}
			}
			at = at.keys[name]
		}
		if !slices.ContainsFunc(at.declared, func(other *Key) bool { return other.help == k.help }) {
			at.declared = append(at.declared, k)
		}
		at.short = k.short
		at.add(k.section)
		if k.variety != nil {
			at.isList = true
			at.add(k.variety())
		}
	}
}

func (s *shape) names() []string { return slices.Sorted(maps.Keys(s.keys)) }

// walk visits every value in alphabetical order, with its dotted key. entries names the entries of a list.
func (s *shape) walk(path string, entries func(list string) []string, visit func(path string, s *shape)) {
	if s.keys == nil {
		visit(path, s)
		return
	}
	paths := []string{path}
	if s.isList {
		paths = nil
		for _, name := range entries(path) {
			paths = append(paths, document.Join(path, name))
		}
	}
	for _, p := range paths {
		for _, key := range s.names() {
			s.keys[key].walk(document.Join(p, key), entries, visit)
		}
	}
}

func anyEntry(string) []string { return []string{"NAME"} }

// Paths lists the dotted key of every value: with the names of a document's entries, or with NAME if root is nil.
func (f *Format) Paths(root *document.Node) (paths []string) {
	entries := anyEntry
	if root != nil {
		entries = func(list string) []string { return entryNames(f.List(root, list)) }
	}
	f.root.walk("", entries, func(path string, _ *shape) { paths = append(paths, path) })
	return paths
}

// Has reports whether a key may stand at the top of a document.
func (f *Format) Has(key string) bool { return f.root.keys[key] != nil }

// FileKeys returns the last part of each key that may name a file to read.
func (f *Format) FileKeys() map[string]bool {
	names := map[string]bool{}
	f.root.walk("", anyEntry, func(path string, s *shape) {
		if s.declared[0].syntax().IsInput {
			names[path[strings.LastIndex(path, ".")+1:]] = true
		}
		for _, form := range s.declared[0].syntax().Forms {
			if form.Keys != nil {
				maps.Copy(names, NewFormat(form.Keys()).FileKeys())
			}
		}
	})
	return names
}

// List returns a top-level list as it is written, or else the one that its absence stands for.
func (f *Format) List(root *document.Node, key string) *document.Node {
	if n := root.Child(key); n != nil && n.Kind != document.Null {
		return n
	}
	return &document.Node{Kind: document.List, Key: key, At: root.At, Children: f.Implied(root, key)}
}

// Check fails on an unknown key, or on a section or list of the wrong shape.
func (f *Format) Check(root Value) { f.root.check(root) }

func (s *shape) check(v Value) {
	switch {
	case s.keys == nil || !v.Given():
	case !s.isList:
		v.Node = spelledOut(v.Node, s.short)
		s.checkSection(v)
	case !v.Has(document.List) && !v.Has(document.Blank):
		v.Fail("it must be a list of entries", `start each entry with "- ", or write [{...}, {...}]`)
	default:
		v.Limit(MaxEntries, "combine entries by giving each a set of hosts, or in packets a count")
		for _, entry := range v.entries() {
			if entry.Has(document.Blank) || !entry.Given() {
				entry.Fail("the entry is empty", "give it keys, or remove it")
			}
			s.checkSection(entry)
		}
	}
}

func (s *shape) checkSection(v Value) {
	if v.Has(document.Scalar) || v.Has(document.List) {
		v.Fail("expected keys with values, but found "+v.Describe(),
			"write key: value, with a space after the colon; the keys here are "+strings.Join(s.names(), ", "))
	}
	for _, child := range v.Node.Children {
		item := v.child(child, document.Printable(child.Key))
		if s.keys[child.Key] == nil {
			item.Fail("unknown key", s.suggest(child.Key, v.Reading.Format.placesOf(child.Key)))
		}
		s.keys[child.Key].check(item)
	}
}
