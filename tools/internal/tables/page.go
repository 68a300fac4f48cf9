package tables

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/ibchip/ibchip/tools/internal/escape"
)

// The screen that the summary is laid out for.
const (
	screenWidth  = 100
	screenHeight = 35
)

// page collects the output, so that it is written in one piece.
type page struct {
	strings.Builder
	sections []Section
	err      error
	onFabric bool
}

// section starts a part of the page with a rule that carries its title.
func (p *page) section(title string) {
	p.sections = append(p.sections, Section{Title: title})
	rest := max(screenWidth-utf8.RuneCountInString(title)-4, 0)
	fmt.Fprintf(p, "── %s %s\n", title, strings.Repeat("─", rest))
}

// spaced returns the page with a blank line between sections, if the screen has room for them.
func (p *page) spaced() string {
	if airy := strings.ReplaceAll(p.String(), "\n── ", "\n\n── "); strings.Count(airy, "\n") <= screenHeight {
		return airy
	}
	return p.String()
}

// field prints a paragraph beside its label.
func (p *page) field(label, text string) {
	s := p.current()
	s.Fields = append(s.Fields, Field{label, text})
	p.wrap(fmt.Sprintf("%-9s ", label), text)
}

// note prints a paragraph.
func (p *page) note(text string) {
	s := p.current()
	s.Notes = append(s.Notes, text)
	p.wrap("", text)
}

func (p *page) wrap(prefix, text string) {
	indent := utf8.RuneCountInString(prefix)
	p.WriteString(prefix)
	column := indent
	for i, word := range strings.Fields(escape.Text(text)) {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+length > screenWidth:
			p.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			p.WriteByte(' ')
			column++
		}
		p.WriteString(word)
		column += length
	}
	p.WriteByte('\n')
}

// table prints columns without borders. The first labels columns are aligned
// left, and the figures after them right.
func (p *page) table(labels int, header []string, rows [][]string) {
	s := p.current()
	s.Tables = append(s.Tables, Table{labels, header, rows})
	align := tw.CellAlignment{PerColumn: slices.Repeat([]tw.Align{tw.AlignRight}, len(header))}
	for i := range labels {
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
	table.Header(header)
	p.err = errors.Join(p.err, table.Bulk(rows), table.Render())
	for line := range strings.Lines(out.String()) {
		fmt.Fprintln(p, strings.TrimRight(line, " \n"))
	}
}
