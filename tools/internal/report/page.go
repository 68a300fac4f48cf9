// Package report writes a run or a sweep as one HTML page that needs no script and no other file.
package report

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

//go:embed page.html
var layout string

type page struct {
	Kind, Title string
	Status      string
	Trouble     bool
	Verdict     []string
	Fields      []tables.Field
	Sections    []section
	Scenario    string
}

type section struct {
	tables.Section
	Lead    string
	Figures []figure
}

type figure struct {
	Title, Caption string
	SVG            template.HTML
}

type drawing interface{ SVG(title string) string }

func draw(title, caption string, d drawing) figure {
	return figure{title, caption, template.HTML(d.SVG(title))} // package chart escapes all text
}

// add appends a section of figures, if there are any.
func (p *page) add(title string, figures []figure) {
	if len(figures) > 0 {
		p.Sections = append(p.Sections, section{Section: tables.Section{Title: title}, Figures: figures})
	}
}

func (p *page) write(w io.Writer, scenario json.RawMessage) error {
	text, err := escape.JSON(scenario)
	if err != nil {
		return err
	}
	p.Scenario = string(text)
	t, err := template.New("page").Funcs(template.FuncMap{"text": escape.Text}).Parse(layout)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := t.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

// spread returns up to most items, evenly spaced from the first to the last.
func spread[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	chosen := make([]T, most)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(most-1)]
	}
	return chosen
}
