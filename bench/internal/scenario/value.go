package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of a scenario, beyond those of the model.
const (
	maxEntries = 1024 // of a list
	maxName    = 100  // characters
	maxTime    = 60 * units.Second
)

// A report keeps the first error. Reading goes on after it with values that are
// in range, so readers need not check after each key.
type report struct {
	err      *document.Error
	warnings []string
	version  int64      // that the file gives
	hosts    *directory // once the fabric is known
}

// A value is a key of the scenario, whether or not it was given.
type value struct {
	node   *document.Node // nil if it was not
	key    string
	at     document.Position // if it was not, of the nearest section that was
	report *report
}

func (v value) given() bool { return v.node != nil && v.node.Kind != document.Null }

func (v value) fail(problem, remedy string) {
	if v.report.err == nil {
		v.report.err = v.at.Refuse(v.key, problem, remedy)
	}
}

// check reports whether err is nil, and otherwise records it.
func (v value) check(err error) bool {
	if q := (*quantity.Error)(nil); errors.As(err, &q) {
		v.fail(q.Problem, q.Remedy)
	}
	return err == nil
}

func (v value) warn(problem, remedy string) {
	warning := v.at.Refuse(v.key, problem, remedy).Error()
	if !slices.Contains(v.report.warnings, warning) {
		v.report.warnings = append(v.report.warnings, warning)
	}
}

func (v value) child(n *document.Node, name string) value {
	v.node, v.key = n, document.Join(v.key, name)
	if n != nil {
		v.at = n.At
	}
	return v
}

// get returns the value at a dotted path.
func (v value) get(path string) value {
	for key := range strings.SplitSeq(path, ".") {
		v = v.child(v.node.Child(key), key)
	}
	return v
}

// items returns the items of a list, or else the value alone.
func (v value) items() []value {
	if v.node.Kind != document.List {
		return []value{v}
	}
	if len(v.node.Children) == 0 {
		v.fail("the list is empty", "give it a value, or remove the key")
		return []value{v}
	}
	items := make([]value, len(v.node.Children))
	for i, n := range v.node.Children {
		items[i] = value{n, v.key, n.At, v.report}
		if n.Kind == document.Null {
			items[i].fail("an item of the list is null", "give it a value")
		}
	}
	return items
}

// entryName returns the name of the entry at an index of a list, as written or by default.
func entryName(list string, index int, entry *document.Node) string {
	if name := entry.Child("name"); name != nil && name.Kind == document.Scalar {
		return name.Text
	}
	return list + strconv.Itoa(index)
}

// entries returns the entries of a list, each under its name.
func (v value) entries() []value {
	if v.node == nil {
		return nil
	}
	entries := make([]value, len(v.node.Children))
	for i, n := range v.node.Children {
		entries[i] = v.child(n, document.Printable(entryName(v.key, i, n)))
	}
	return entries
}

// names returns the names of a list's entries.
func (v value) names() []string {
	var names []string
	for i, entry := range v.entries() {
		at := entry.get("name")
		at.text()
		name := entryName(v.key, i, entry.node)
		switch {
		case !usableName(name):
			at.fail(quantity.Quote(name)+" is not usable as a name", fmt.Sprintf("use 1 to %d printable characters", maxName))
		case slices.Contains(names, name):
			at.fail("an earlier entry is also named "+quantity.Quote(name), "give each entry a name of its own")
		}
		names = append(names, name)
	}
	return names
}

func usableName(name string) bool {
	return strings.TrimSpace(name) != "" && utf8.RuneCountInString(name) <= maxName &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) })
}

func describe(n *document.Node) string {
	switch n.Kind {
	case document.Mapping:
		return "keys"
	case document.List:
		return "a list"
	default:
		return quantity.Quote(n.Text)
	}
}

// text returns a single value, and whether there is one.
func (v value) text() (string, bool) {
	switch {
	case !v.given():
	case v.node.Kind == document.Blank:
		v.fail("it has no value", "give it one, or remove the key")
	case v.node.Kind != document.Scalar:
		v.fail("expected a single value, but found "+describe(v.node), "write one value after the colon")
	default:
		return v.node.Text, true
	}
	return "", false
}

// is reports whether the value is the given word.
func (v value) is(word string) bool {
	return v.node != nil && v.node.Kind == document.Scalar && fold(v.node.Text) == fold(word)
}

// bounded reads a value from lo to hi. It returns def if there is none, or none that is right.
func bounded[T ~int64 | ~float64](v value, def, lo, hi T, parse func(string) (T, error), format func(T) string) T {
	text, ok := v.text()
	if !ok {
		return def
	}
	x, err := parse(text)
	if !v.check(err) {
		return def
	}
	if x < lo || x > hi {
		v.fail(quantity.Quote(text)+" is out of range", fmt.Sprintf("use %s to %s", format(lo), format(hi)))
		return def
	}
	return x
}

func (v value) count64(def, lo, hi int64) int64 {
	return bounded(v, def, lo, hi, quantity.ParseCount, func(n int64) string { return strconv.FormatInt(n, 10) })
}

func (v value) count(def, lo, hi int) int { return int(v.count64(int64(def), int64(lo), int64(hi))) }

func (v value) number(def, lo, hi float64) float64 {
	return bounded(v, def, lo, hi, quantity.ParseNumber, quantity.FormatNumber)
}

func (v value) share(def, lo float64) float64 {
	return bounded(v, def, lo, 1, quantity.ParseShare, quantity.FormatNumber)
}

func (v value) time(def, lo, hi units.Duration) units.Duration {
	return bounded(v, def, lo, hi, quantity.ParseDuration, quantity.FormatDuration)
}

func (v value) size(def, lo, hi units.Bytes) units.Bytes {
	return bounded(v, def, lo, hi, func(text string) (units.Bytes, error) {
		size, note, err := quantity.ParseSize(v.migratedSize(text))
		if problem, remedy, ok := strings.Cut(note, "; "); ok {
			v.warn(problem, remedy)
		}
		return size, err
	}, quantity.FormatSize)
}

// powerOfTwo reads a size that is a power of two from lo to hi.
func (v value) powerOfTwo(lo, hi units.Bytes) units.Bytes {
	size := v.size(lo, lo, hi)
	if size&(size-1) != 0 {
		below := lo
		for 2*below < size {
			below *= 2
		}
		v.fail(fmt.Sprintf("%d bytes is not a power of two", size), fmt.Sprintf("use %s or %s", quantity.FormatSize(below), quantity.FormatSize(2*below)))
	}
	return size
}

// commaList returns a list, or a single text that already has its commas, as one text.
func (v value) commaList() string {
	var parts []string
	for _, item := range v.items() {
		text, _ := item.text()
		parts = append(parts, text)
	}
	return strings.Join(parts, ",")
}

// choose reads one of a set of words, in any case and with or without its hyphens.
func choose[T ~string](v value, def T, choices ...T) T {
	text, ok := v.text()
	if !ok {
		return def
	}
	words := make([]string, len(choices))
	for i, c := range choices {
		words[i] = string(c)
		if v.is(words[i]) {
			return c
		}
	}
	v.fail(quantity.Quote(text)+" is not known", oneOf(text, words))
	return def
}
