// Package report writes a run, a sweep or a comparison as one HTML page that needs no script and no other file.
package report

import (
	"bufio"
	"embed"
	"encoding/json"
	"html/template"
	"io"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

//go:embed page.html slide.html
var templates embed.FS

type page struct {
	Kind, Title string
	Status      string
	Alarming    bool // the status calls for attention
	Verdict     []string
	Fields      []layout.Field
	Slide       *slide // in place of the status, the verdict and the fields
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
	Table          *layout.Table // under the caption; may be nil
}

type drawing interface{ SVG(title string) string }

func draw(title, caption string, d drawing) picture {
	return picture{Title: title, Caption: caption, SVG: template.HTML(d.SVG(title))} // package chart escapes all text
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
	t, err := template.New("page.html").Funcs(template.FuncMap{"text": escape.Text, "fit": fit}).ParseFS(templates, "*.html")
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
