// Package layout is the parts of a page, which are sections of fields, tables and notes, and their
// layout on a terminal. Package tables fills them in, and package report also writes them as HTML.
package layout

import (
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// Section is a part of a page. It shows its fields, then its tables, then its notes.
type Section struct {
	Title  string // without one, it continues the section before
	Fields []Field
	Tables []Table
	Notes  []string
	// Verbatim comes last, as it is. Its writer must have escaped any user's text in it.
	Verbatim string
}

// Field is a paragraph with a label.
type Field struct{ Label, Text string }

// Table has Labels columns of words, aligned left, and then columns of figures, aligned right.
type Table struct {
	Labels int
	Header []string
	Rows   [][]string
}

// None stands where nothing was measured, which is not the same as zero.
const None = "-"

// Titled returns a section with one table. Without rows, the section is empty.
func Titled(title string, labels int, header []string, rows [][]string) Section {
	s := Section{Title: title}
	s.Table(labels, header, rows)
	return s
}

// Field adds a field.
func (s *Section) Field(label, text string) { s.Fields = append(s.Fields, Field{label, text}) }

// Table adds a table, unless it has no rows.
func (s *Section) Table(labels int, header []string, rows [][]string) {
	if len(rows) > 0 {
		s.Tables = append(s.Tables, Table{labels, header, rows})
	}
}

// Note adds a paragraph.
func (s *Section) Note(text string) { s.Notes = append(s.Notes, text) }

// Empty reports whether the section has nothing but a title. Pages leave such a section out.
func (s Section) Empty() bool { return len(s.Fields)+len(s.Tables)+len(s.Notes)+len(s.Verbatim) == 0 }

// Elide escapes a user's text and fits it into a width. It cuts from the middle, because long names tend to differ at one end.
func Elide(s string, width int) string {
	runes := []rune(escape.Text(s))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width/2]) + "…" + string(runes[len(runes)-(width-1)/2:])
}

// Counted writes a number with its noun, as in "1 link" or "1,024 switches".
func Counted[T ~int | ~int64](n T, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return text.Count(n) + " " + noun
}

// List joins words as in "a, b and c".
func List(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
