package tables

import "github.com/ibchip/ibchip/bench"

// Section is a part of the summary before it is laid out, for media other than a terminal.
type Section struct {
	Title  string
	Fields []Field
	Tables []Table
	Notes  []string
}

// Field is a paragraph with a label.
type Field struct{ Label, Text string }

// Table has Labels columns of words, and then columns of figures.
type Table struct {
	Labels int
	Header []string
	Rows   [][]string
}

// Summary returns the sections that Write prints, from the set-up to the verdict.
// Of a fabric they show more links, and the victims.
func Summary(r *bench.Result) ([]Section, error) {
	p, _, err := compose(r, Options{roomy: true})
	if err != nil {
		return nil, err
	}
	return p.sections, nil
}

// current returns the section that is being written.
func (p *page) current() *Section {
	if len(p.sections) == 0 {
		p.sections = []Section{{}}
	}
	return &p.sections[len(p.sections)-1]
}

// Waits returns the names of the causes of waiting, and the nanoseconds of each.
func Waits(w bench.Wait) (names []string, ns []float64) { return waitHeader, causes(w) }
