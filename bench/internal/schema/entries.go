package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Limits of a list and of a name.
const (
	MaxEntries = 1024
	MaxName    = 100 // characters
)

// Name declares the name of a list's entry.
func Name(field *string) *Key {
	return Of("name", field, Text, "A unique name").Otherwise("List and position, like `links0`")
}

// Entries reads each entry of a list, once their names are known to be sound.
func Entries[E any](list Value, read func(entry Value, name string) E) (all []E) {
	entries := list.entries()
	var names []string
	for i, entry := range entries {
		at, name := entry.Get("name"), entryName(list.Key, i, entry.Node)
		if at.Given() {
			at.Text()
		}
		switch {
		case !UsableName(name):
			at.Fail(quantity.Quote(name)+" is not usable as a name", fmt.Sprintf("use 1 to %d printable characters", MaxName))
		case slices.Contains(names, name):
			at.Fail("an earlier entry is also named "+quantity.Quote(name), "give each entry a name of its own")
		}
		names = append(names, name)
	}
	for i, entry := range entries {
		all = append(all, read(entry, names[i]))
	}
	return all
}

// UsableName reports whether a name is printable, and neither blank nor too long.
func UsableName(name string) bool {
	return strings.TrimSpace(name) != "" && utf8.RuneCountInString(name) <= MaxName &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) })
}

// entries returns the entries of a list, each with its name in its path.
func (v Value) entries() []Value {
	entries := make([]Value, v.Len())
	for i := range entries {
		n := v.Node.Children[i]
		entries[i] = v.child(n, document.Printable(entryName(v.Key, i, n)))
	}
	return entries
}

// entryName returns the name of the entry at an index of a list, as written or by default.
func entryName(list string, index int, entry *document.Node) string {
	if name := entry.Child("name"); name != nil && name.Kind == document.Scalar {
		return name.Text
	}
	return list + strconv.Itoa(index)
}

func entryNames(list *document.Node) []string {
	names := make([]string, len(list.Children))
	for i, entry := range list.Children {
		names[i] = entryName(list.Key, i, entry)
	}
	return names
}
