// Package document turns YAML or JSON into a small tree of texts that know where
// they were written. It gives no scalar a type, so it cannot misread one.
package document

import (
	"fmt"
	"slices"
	"strings"
)

// Position is a file, or an override on the command line, and a line in it. Line 0 is the whole.
type Position struct {
	File string
	Line int
}

// Error is something wrong with a scenario.
type Error struct {
	File    string // or the override, as in "--set chip.ports=1"
	Line    int    // from 1; 0 if no line is to blame
	Key     string // a dotted path; empty if no key is to blame
	Problem string
	Remedy  string
	Err     error // why the file could not be read, if it could not
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// Error returns "file:line: key: problem; remedy", without the parts that are missing.
func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	parts := slices.DeleteFunc([]string{place, e.Key, e.Problem}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ") + "; " + e.Remedy
}

// Refuse returns an error at this position.
func (p Position) Refuse(key, problem, remedy string) *Error {
	return &Error{File: p.File, Line: p.Line, Key: key, Problem: problem, Remedy: remedy}
}

// Kind is the shape of a node.
type Kind uint8

// The kinds.
const (
	Blank Kind = iota // nothing was written
	Null              // null or ~ was written
	Scalar
	Mapping
	List
)

// Node is a value. Trees share nodes, so a node is never changed once it is in one.
type Node struct {
	Kind     Kind
	Key      string // under which a mapping holds it
	Text     string
	Children []*Node
	At       Position // of its key, if it has one
	Glued    bool     // an unquoted list item with just a comma between it and the one before
}

// Child returns the value of a key, or nil. n may be nil.
func (n *Node) Child(key string) *Node {
	if n == nil || n.Kind != Mapping {
		return nil
	}
	for _, c := range n.Children {
		if c.Key == key {
			return c
		}
	}
	return nil
}

// With returns a copy of n as a mapping in which child is the value of child.Key.
func (n *Node) With(child *Node) *Node {
	m := *n
	m.Kind, m.Children = Mapping, slices.Clone(n.Children)
	if i := slices.Index(m.Children, n.Child(child.Key)); i >= 0 {
		m.Children[i] = child
	} else {
		m.Children = append(m.Children, child)
	}
	return &m
}

// Join adds a key to a dotted path, which may be empty.
func Join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
