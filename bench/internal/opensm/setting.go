package opensm

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// Setting is what OpenSM holds for a key of opensm.conf: the file's value, or else its own default.
type Setting[T any] struct {
	Key   string
	Value T
	Line  int // 0 unless the file gives the value
}

// Given reports whether the value comes from the file.
func (s Setting[T]) Given() bool { return s.Line != 0 }

// unset is how opensm.conf writes a text that has no value.
const unset = "(null)"

// A parser turns a key's text into its value. ok is false, after a warning, if OpenSM keeps the value that it had.
type parser[T any] func(cr *confReader, e entry) (value T, ok bool)

// take returns the setting that a key's lines leave behind, and marks the key as read.
func take[T any](cr *confReader, key string, byDefault T, parse parser[T]) Setting[T] {
	return settle(cr, key, cr.take(key), byDefault, parse)
}

// settle applies some lines of a key in turn.
func settle[T any](cr *confReader, key string, entries []entry, byDefault T, parse parser[T]) Setting[T] {
	s := Setting[T]{Key: key, Value: byDefault}
	for _, e := range entries {
		if s.Given() {
			cr.WarnAt(e.line, "%s is also set on line %d; the later line wins", key, s.Line)
		}
		if value, ok := parse(cr, e); ok {
			s.Value, s.Line = value, e.line
		}
	}
	if !reflect.DeepEqual(s.Value, byDefault) {
		cr.changed = append(cr.changed, key)
	}
	return s
}

func flag(cr *confReader, e entry) (value, ok bool) {
	if e.value != "TRUE" && e.value != "FALSE" {
		cr.WarnAt(e.line, "OpenSM reads %s as FALSE; only TRUE, in capitals, is true", quantity.Quote(e.value))
	}
	return e.value == "TRUE", true
}

// upTo returns the parser of a number.
func upTo(most int) parser[int] {
	return func(cr *confReader, e entry) (int, bool) {
		n, rest := number(e.value)
		if e.value == "" || rest != "" || n > uint64(most) {
			cr.WarnAt(e.line, "%s must be a number from 0 to %d, so OpenSM ignores %s", e.key, most, quantity.Quote(e.value))
			return 0, false
		}
		if n > 7 && octal.MatchString(e.value) {
			cr.WarnAt(e.line, "OpenSM reads %s as %d, because of its leading 0", quantity.Quote(e.value), n)
		}
		return int(n), true
	}
}

// text reads a key that is a text. One that has no value counts as not given.
func (cr *confReader) text(key string) Setting[string] {
	s := take(cr, key, "", func(_ *confReader, e entry) (string, bool) { return strings.TrimPrefix(e.value, unset), true })
	if s.Value == "" {
		return Setting[string]{Key: key}
	}
	return s
}

var (
	cNumber = regexp.MustCompile(`^\s*[-+]?(?:0[xX][[:xdigit:]]+|0[0-7]*|\d+)`)
	octal   = regexp.MustCompile(`^0\d`)
)

// number reads from the start of text as C's strtoul does, for which 010 is 8.
func number(text string) (n uint64, rest string) {
	found := cNumber.FindString(text)
	n, _ = strconv.ParseUint(strings.TrimLeft(found, " \t\r\f+-"), 0, 64) // too large gives the largest, as in C
	if strings.Contains(found, "-") {
		n = -n
	}
	return n, text[len(found):]
}
