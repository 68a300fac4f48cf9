// Package report writes a run or a sweep as one HTML page that needs no script and no other file.
package report

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

//go:embed page.html
var pageTemplate string

type page struct {
	Kind, Title string
	Status      string
	Alarming    bool // the status calls for attention
	Verdict     []string
	Fields      []layout.Field
	Sections    []section
	Scenario    string
}

type section struct {
	layout.Section
	Lead     string // a sentence under the title
	Pictures []picture
}

// A picture is a drawing with its title and caption.
type picture struct {
	Title, Caption string
	SVG            template.HTML
}

type drawing interface{ SVG(title string) string }

func draw(title, caption string, d drawing) picture {
	return picture{title, caption, template.HTML(d.SVG(title))} // package chart escapes all text
}

// add appends a section of pictures, if there are any.
func (p *page) add(title string, pictures []picture) {
	if len(pictures) > 0 {
		p.Sections = append(p.Sections, section{Section: layout.Section{Title: title}, Pictures: pictures})
	}
}

func (p *page) write(w io.Writer, scenario json.RawMessage) error {
	text, err := escape.JSON(scenario)
	if err != nil {
		return err
	}
	p.Scenario = string(text)
	t, err := template.New("page").Funcs(template.FuncMap{"text": escape.Text}).Parse(pageTemplate)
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
