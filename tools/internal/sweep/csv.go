package sweep

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// A column of results.csv.
type column struct {
	name string
	cell func(*Row) string
}

// WriteCSV writes results.csv: a row for each point, and columns for each figure of each entry.
func (r *Results) WriteCSV(w io.Writer) error {
	columns := r.columns()
	out, record := csv.NewWriter(w), make([]string, len(columns))
	for i, c := range columns {
		record[i] = escape.Cell(c.name)
	}
	_ = out.Write(record) // the writer keeps its first error
	for row := range r.Rows {
		for i, c := range columns {
			record[i] = c.cell(&r.Rows[row])
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

func (r *Results) columns() (all []column) {
	for i, axis := range r.Axes {
		all = append(all, column{axis.Key, func(row *Row) string {
			if row.Values[i].Kind == vary.Text {
				return escape.Cell(row.Values[i].Text)
			}
			return row.Values[i].Base()
		}})
	}
	all = append(all,
		column{"status", func(row *Row) string { return string(row.Status) }},
		column{"settled", func(row *Row) string { return strconv.FormatBool(row.Settled) }},
		column{"seeds", func(*Row) string { return strconv.Itoa(r.Seeds) }},
		column{"sram_bytes", func(row *Row) string {
			if row.Status == StatusInvalid {
				return ""
			}
			return strconv.FormatInt(int64(row.SRAMBytes), 10)
		}})
	for _, scope := range figure.Scopes {
		for _, name := range r.Names(scope) {
			all = append(all, r.entryColumns(scope, name)...)
		}
	}
	return append(all,
		column{"bottleneck_cause", func(row *Row) string { return string(row.Cause) }},
		column{"note", func(row *Row) string { return escape.Cell(row.Note) }})
}

// entryColumns returns the columns of one entry. Their cells are empty in a row that lacks it.
func (r *Results) entryColumns(scope figure.Scope, entry string) (all []column) {
	add := func(name string, cell func(Entry) string) {
		all = append(all, column{entry + "." + name, func(row *Row) string {
			if e, found := row.Entry(scope, entry); found {
				return cell(e)
			}
			return ""
		}})
	}
	figures := slices.DeleteFunc(slices.Clone(r.figures), func(f *figure.Figure) bool { return f.Scope != scope })
	for i, f := range figures {
		add(f.Name, func(e Entry) string { mean, _ := estimateCells(e.Figures[f]); return mean })
		add(f.Name+"_ci95", func(e Entry) string { _, interval := estimateCells(e.Figures[f]); return interval })
		if d := f.Distribution; d != nil && (i+1 == len(figures) || figures[i+1].Distribution != d) {
			add(d.Name+".too_few_samples", func(e Entry) string { return strings.Join(e.tooFewSamples(d), " ") })
		}
	}
	if scope.IsJob() {
		add("finished", func(e Entry) string { return strconv.FormatBool(e.Ending.Finished) })
		if scope == figure.Collective {
			add("correct", func(e Entry) string { return strconv.FormatBool(e.Ending.Correct) })
		}
		add("fell_back", func(e Entry) string { return strconv.FormatBool(e.Ending.FellBack) })
	}
	return all
}

// estimateCells leaves empty what was not measured.
func estimateCells(e *figure.Estimate) (mean, interval string) {
	number := func(f float64) string { return strconv.FormatFloat(f, 'g', 10, 64) }
	switch {
	case e == nil:
		return "", ""
	case e.CI95 == nil:
		return number(e.Mean), ""
	}
	return number(e.Mean), number(*e.CI95)
}
