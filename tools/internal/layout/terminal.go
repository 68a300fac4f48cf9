package layout

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/ibchip/ibchip/tools/internal/escape"
)

// The screen that pages are laid out for.
const (
	ScreenWidth  = 100
	ScreenHeight = 35
)

// Join lays out the sections that are not empty. It puts a gap before each title but the first.
func Join(gap string, sections ...Section) string {
	var out strings.Builder
	for _, s := range slices.DeleteFunc(slices.Clone(sections), Section.Empty) {
		if s.Title != "" && out.Len() > 0 {
			out.WriteString(gap)
		}
		out.WriteString(s.String())
	}
	return out.String()
}

// String lays the section out for a terminal, under a rule that carries its title.
func (s Section) String() string {
	var out strings.Builder
	if s.Title != "" {
		rest := max(ScreenWidth-utf8.RuneCountInString(s.Title)-4, 0)
		fmt.Fprintf(&out, "── %s %s\n", s.Title, strings.Repeat("─", rest))
	}
	for _, f := range s.Fields {
		out.WriteString(Wrap(fmt.Sprintf("%-9s ", f.Label), f.Text))
	}
	for _, t := range s.Tables {
		for line := range strings.Lines(t.render()) {
			fmt.Fprintln(&out, strings.TrimRight(line, " \n"))
		}
	}
	for _, note := range s.Notes {
		out.WriteString(Wrap("", note))
	}
	return out.String() + s.Verbatim
}

// Wrap escapes a paragraph and breaks it into lines. The first starts with prefix, and the others are indented as far.
func Wrap(prefix, paragraph string) string {
	var out strings.Builder
	out.WriteString(prefix)
	indent := utf8.RuneCountInString(prefix)
	column := indent
	for i, word := range strings.Fields(escape.Text(paragraph)) {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+length > ScreenWidth:
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += length
	}
	return out.String() + "\n"
}

// render returns the table as columns without borders.
func (t Table) render() string {
	align := tw.CellAlignment{PerColumn: slices.Repeat([]tw.Align{tw.AlignRight}, len(t.Header))}
	for i := range t.Labels {
		align.PerColumn[i] = tw.AlignLeft
	}
	var out strings.Builder
	table := tablewriter.NewTable(&out,
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		}),
		tablewriter.WithPadding(tw.Padding{Right: "  ", Overwrite: true}),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithHeaderAlignmentConfig(align),
		tablewriter.WithRowAlignmentConfig(align),
	)
	table.Header(t.Header)
	// Neither can fail, with rows of strings and a Builder to write to.
	_ = table.Bulk(t.Rows)
	_ = table.Render()
	return out.String()
}
