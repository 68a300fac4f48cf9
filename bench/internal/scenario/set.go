package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Source is a scenario as it was written, with any overrides. It never changes.
type Source struct {
	root       *document.Node
	dir        string // that its paths are relative to; empty for the working directory
	recordings *recordings
	flowTables *flowTables
	dumps      *memo[*topology.Topology]
	routings   *memo[routing]
	vectors    *memo[[]byte]
	unrouted   bool
}

// In returns the source with its paths relative to a folder.
func (s Source) In(dir string) Source {
	s.dir = dir
	return s
}

// Parse reads the text of a scenario. name is for messages.
func Parse(name string, data []byte) (Source, error) {
	root, err := document.Parse(name, data)
	return Source{
		root: root, recordings: &recordings{}, flowTables: &flowTables{}, dumps: &memo[*topology.Topology]{}, routings: &memo[routing]{},
		vectors: &memo[[]byte]{},
	}, err
}

// With returns the source after each KEY=VALUE in turn.
func (s Source) With(sets ...string) (Source, error) {
	for _, set := range sets {
		at := document.Position{File: "--set " + document.Printable(set)}
		key, text, ok := strings.Cut(set, "=")
		key = strings.TrimSpace(key)
		if !ok || key == "" {
			return s, at.Refuse("", "it is not KEY=VALUE", "write it like chip.buffer.per_vl=32KiB")
		}
		n, err := document.ParseValue(at.File, document.Printable(key), text)
		if err != nil {
			return s, err
		}
		if n.Kind == document.Blank {
			return s, at.Refuse(document.Printable(key), "it has no value", "put one after the = sign, or null for the default")
		}
		if s.root, err = (override{n, at, key}).inSection(s.root, rootSchema, key); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Keys lists the dotted keys that With takes for this source.
func (s Source) Keys() []string {
	return rootSchema.paths("", func(list string) []string {
		return entryNames(list, listOrDefault(s.root, list, s.root.At))
	})
}

// listOrDefault returns a list as written, or else the one that it stands for.
func listOrDefault(root *document.Node, key string, at document.Position) *document.Node {
	if n := root.Child(key); n != nil && n.Kind != document.Null {
		return n
	}
	list := &document.Node{Kind: document.List, Key: key, At: at}
	absent := func(key string) bool { return root.Child(key) == nil || root.Child(key).Kind == document.Null }
	if key == "traffic" && absent(directedName) && absent(collectivesName) {
		load := &document.Node{Kind: document.Scalar, Key: "load", Text: "0.5", At: at}
		list.Children = []*document.Node{(&document.Node{At: at}).With(load)}
	}
	return list
}

func entryNames(key string, list *document.Node) []string {
	names := make([]string, len(list.Children))
	for i, entry := range list.Children {
		names[i] = entryName(key, i, entry)
	}
	return names
}

// An override puts a value into a tree, copying the nodes on the way to it.
// It leaves unknown keys in the tree, where they are refused like a file's.
type override struct {
	value *document.Node
	at    document.Position
	key   string
}

func (o override) refuse(problem, remedy string) error {
	return o.at.Refuse(document.Printable(o.key), problem, remedy)
}

func (o override) inSection(section *document.Node, s *schema, path string) (*document.Node, error) {
	if section == nil {
		section = &document.Node{At: o.at}
	}
	if section.Kind == document.Scalar || section.Kind == document.List {
		return section, nil // Resolve refuses it, with its line
	}
	key, rest, deeper := strings.Cut(path, ".")
	child, inner := o.value, s.keys[key]
	var err error
	switch {
	case !deeper || inner == nil || inner.missing:
	case inner.keys == nil:
		err = o.refuse(key+" has no keys of its own", "set "+strings.TrimSuffix(o.key, "."+rest)+" as a whole")
	case inner.entries:
		child, err = o.inList(listOrDefault(section, key, section.At), inner, rest)
	default:
		child, err = o.inSection(section.Child(key), inner, rest)
	}
	if err != nil {
		return nil, err
	}
	keyed := *child
	keyed.Key = key
	return section.With(&keyed), nil
}

func (o override) inList(list *document.Node, s *schema, path string) (*document.Node, error) {
	if list.Kind == document.Scalar || list.Kind == document.Mapping {
		return list, nil // Resolve refuses it, with its line
	}
	names := entryNames(list.Key, list)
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
		return nil, o.refuse(list.Key+" has no entry named "+quantity.Quote(name), oneOf(name, names))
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
func findEntry(names []string, s *schema, path string) (index int, rest string) {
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
