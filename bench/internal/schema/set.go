package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Set returns a document after one KEY=VALUE. It leaves the old document as it was.
func (f *Format) Set(root *document.Node, set string) (*document.Node, error) {
	at := document.Position{File: "--set " + document.Printable(set)}
	key, text, ok := strings.Cut(set, "=")
	key = strings.TrimSpace(key)
	if !ok || key == "" {
		return nil, at.Refuse("", "it is not KEY=VALUE", "write it like chip.buffer.per_vl=32KiB")
	}
	n, err := document.ParseValue(at.File, document.Printable(key), text)
	if err != nil {
		return nil, err
	}
	if n.Kind == document.Blank {
		return nil, at.Refuse(document.Printable(key), "it has no value", "put one after the = sign, or null for the default")
	}
	return override{f, n, at, key}.inSection(root, f.root, key)
}

// An override puts a value into a tree, copying the nodes on the way to it.
// It leaves unknown keys in the tree, where they are refused like a file's.
type override struct {
	format *Format
	value  *document.Node
	at     document.Position
	key    string
}

func (o override) refuse(problem, remedy string) error {
	return o.at.Refuse(document.Printable(o.key), problem, remedy)
}

func (o override) inSection(section *document.Node, s *shape, path string) (*document.Node, error) {
	if section == nil {
		section = &document.Node{At: o.at}
	}
	if section.Kind == document.Scalar || section.Kind == document.List {
		return section, nil // Check refuses it, with its line
	}
	key, rest, deeper := strings.Cut(path, ".")
	child, inner := o.value, s.keys[key]
	if s.takesAnyKeys() {
		inner = s
	}
	var err error
	switch {
	case !deeper || inner == nil:
	case inner.keys == nil && !inner.takesAnyKeys():
		err = o.refuse(key+" has no keys of its own", "set "+strings.TrimSuffix(o.key, "."+rest)+" as a whole")
	case inner.isList:
		child, err = o.inList(o.format.List(section, key), inner, rest)
	default:
		child, err = o.inSection(spelledOut(section.Child(key), inner.short), inner, rest)
	}
	if err != nil {
		return nil, err
	}
	keyed := *child
	keyed.Key = key
	return section.With(&keyed), nil
}

func (o override) inList(list *document.Node, s *shape, path string) (*document.Node, error) {
	if list.Kind == document.Scalar || list.Kind == document.Mapping {
		return list, nil // Check refuses it, with its line
	}
	names := entryNames(list)
	i, rest := findEntry(names, s, path)
	if i < 0 {
		name, _, _ := strings.Cut(path, ".")
		switch {
		case len(names) == 0:
			return nil, o.refuse(list.Key+" has no entries", "set the whole list, as in "+list.Key+"=[{...}]")
		case s.keys[name] != nil:
			return nil, o.refuse(list.Key+" has several entries", fmt.Sprintf("name one, as in %s.%s.%s", list.Key, document.Printable(names[0]), name))
		}
		for j := range names {
			names[j] = document.Printable(names[j])
		}
		return nil, o.refuse(list.Key+" has no entry named "+quantity.Quote(name), OneOf(name, names))
	}
	entry := o.value
	if rest != "" {
		var err error
		if entry, err = o.inSection(list.Children[i], s, rest); err != nil {
			return nil, err
		}
	} else if name := list.Children[i].Child("name"); name != nil && entry.Kind == document.Mapping && entry.Child("name") == nil {
		entry = entry.With(name)
	}
	changed := *list
	changed.Children = slices.Clone(list.Children)
	changed.Children[i] = entry
	return &changed, nil
}

// findEntry returns the entry that path starts with, or -1, and the rest of the
// path. A name may hold dots, so the longest wins. Failing a name it takes an
// index, and a list of one entry needs neither.
func findEntry(names []string, s *shape, path string) (index int, rest string) {
	index = -1
	for i, name := range names {
		if (path == name || strings.HasPrefix(path, name+".")) && (index < 0 || len(name) > len(names[index])) {
			index, rest = i, strings.TrimPrefix(path[len(name):], ".")
		}
	}
	if index >= 0 {
		return index, rest
	}
	first, rest, _ := strings.Cut(path, ".")
	if i, err := strconv.Atoi(first); err == nil && first == strconv.Itoa(i) && 0 <= i && i < len(names) {
		return i, rest
	}
	if len(names) == 1 && s.keys[first] != nil {
		return 0, path
	}
	return -1, ""
}
