package report

import (
	"strings"
	"unicode/utf8"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// The room in a table of page.html, in pixels.
const (
	tableWidth  = 1120
	letterWidth = 8 // in the widest of the usual fonts
	cellPadding = 16
	longWidth   = 112 // the least of a cell with a long word
	proseWidth  = 256 // and of one with a long text
)

// A word of up to longestWord letters is never broken. A text of more than longestPhrase is prose.
const longestWord, longestPhrase = 16, 40

type htmlTable struct {
	Header []cell
	Rows   [][]cell
}

type cell struct {
	Text, Class string
	least       int // width, once it has wrapped
}

// fit returns a table as one or more that are no wider than the page.
func fit(t layout.Table) (tables []htmlTable) {
	cells := func(row []string, isHeader bool) (out []cell) {
		for i, text := range row {
			out = append(out, newCell(text, i < t.Labels, isHeader))
		}
		return out
	}
	for _, part := range t.Split(tableWidth, func(text string, isLabel, isHeader bool) int {
		return newCell(text, isLabel, isHeader).least + cellPadding
	}) {
		table := htmlTable{Header: cells(part.Header, true)}
		for _, row := range part.Rows {
			table.Rows = append(table.Rows, cells(row, false))
		}
		tables = append(tables, table)
	}
	return tables
}

// newCell keeps a figure on one line. Words wrap, and a long one may break anywhere.
func newCell(text string, isLabel, isHeader bool) cell {
	text, align, longest := escape.Text(text), "", 0
	for word := range strings.FieldsSeq(text) {
		longest = max(longest, utf8.RuneCountInString(word))
	}
	if isLabel {
		align = "words"
	}
	switch letters := utf8.RuneCountInString(text); {
	case letters > longestPhrase && !isHeader:
		return cell{text, "words prose", proseWidth}
	case !isLabel && !isHeader:
		return cell{text, "", letters * letterWidth}
	case longest > longestWord:
		return cell{text, strings.TrimSpace(align + " long"), longWidth}
	}
	return cell{text, align, longest * (letterWidth + 1)} // a header is bold
}
