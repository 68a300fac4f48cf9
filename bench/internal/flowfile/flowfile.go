// Package flowfile reads flows: a table as spreadsheets and scripts save it, a connection matrix of htsim,
// or a flow file of HPCC. It also reads distributions of sizes.
package flowfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of a file, which is held in memory.
const (
	MaxFileSize = 256 * units.MiB
	MaxFlows    = 2_000_000
	MaxSize     = 2 * units.GiB // InfiniBand's largest message
	MaxStart    = 3600 * units.Second
)

// NoNumber stands for a host that only the fabric can find, by its name.
const NoNumber = -1

// Flow is one row.
type Flow struct {
	ID       string
	Start    units.Duration
	Size     units.Bytes
	Line     int
	From, To int // NoNumber for a name that is not like host3
	SL       units.SL
	HasSL    bool
}

// Remark is an error or a warning about a file.
type Remark struct {
	Line            int // from 1, or 0 for the whole file
	Problem, Remedy string
}

// Table is the flows of a file, in its order. There is at least one.
type Table struct {
	Flows    []Flow
	Names    map[int][2]string // by index into Flows: its source and destination, where either is given by name
	Gates    []Gate            // nil if no flow waits for another
	Warnings []Remark
}

type reader struct {
	Table
	layout
	marks  marks
	scales [columns]map[string]float64
	names  map[string]string // one copy of each

	dependents []dependent
	hasData    []bool // by column of a table: some row has something in it
}

func newReader() *reader {
	return &reader{Table: Table{Names: map[int][2]string{}}, scales: [columns]map[string]float64{start: {}, size: {}}, names: map[string]string{}}
}

// Read returns the table, or why it is refused.
func Read(data []byte) (*Table, *Remark) {
	data, bad := plainText(data, MaxFileSize, "remove columns, or split it over several entries")
	if bad != nil {
		return nil, bad
	}
	r := newReader()
	switch head := data[:min(len(data), headLength)]; {
	case htsimStart.Match(head):
		bad = r.readHtsim(data)
	case hpccStart.Match(head):
		bad = r.readHPCC(data)
	default:
		bad = r.readTable(data)
	}
	if bad == nil && len(r.Flows) == 0 {
		bad = &Remark{0, "it has no flows", "add a row for each below the header"}
	}
	if bad == nil {
		bad = r.refuseCycles()
	}
	if bad != nil {
		return nil, bad
	}
	return new(r.Table), nil
}

// plainText returns a file in UTF-8, with a newline at the end of each line.
func plainText(data []byte, limit units.Bytes, remedy string) ([]byte, *Remark) {
	if units.Bytes(len(data)) > limit {
		return nil, &Remark{0, "it is larger than the limit of " + quantity.FormatSize(limit), remedy}
	}
	data = text.Decode(data)
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, &Remark{0, "it is not text", "save it as CSV in UTF-8"}
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), nil
}

func (r *reader) readTable(data []byte) *Remark {
	l, found, bad := findLayout(data, "\t;,|")
	if found < required {
		aligned := withBlanks(data)
		if blank, more, wrong := findLayout(aligned, " "); more > found {
			data, l, bad = aligned, blank, wrong
		}
	}
	if bad != nil {
		return bad
	}
	r.layout, r.hasData = l, make([]bool, l.width)
	// The first pass learns the decimal mark, which a late row may be the only one to show.
	if bad := r.eachRow(data, r.survey); bad != nil {
		return bad
	}
	if bad := r.eachRow(data, r.add); bad != nil {
		return bad
	}
	r.warnOfUnused()
	return r.linkDependents()
}

// withBlanks returns a table whose cells are separated by white space with one blank between them.
// A unit in brackets stays with the word before it, and a header loses the # that hides it from other tools.
func withBlanks(data []byte) (out []byte) {
	joinUnits := strings.NewReplacer(" (", "(", " [", "[")
	for line := range bytes.Lines(data) {
		row := strings.Join(strings.Fields(string(line)), " ")
		if rest, comment := strings.CutPrefix(row, "# "); comment {
			row = "#" + rest
		}
		out = append(append(out, joinUnits.Replace(row)...), '\n')
	}
	return out
}

// warnOfUnused names the columns that hold something and have no effect, but for notes and a leading row number.
func (r *reader) warnOfUnused() {
	var unused []string
	for i, cell := range r.header {
		switch {
		case !r.hasData[i] || slices.Contains(r.index[:], i) || note.MatchString(cell) || cell == "" && i == 0:
		case cell == "":
			unused = append(unused, fmt.Sprintf("column %d", i+1))
		default:
			unused = append(unused, cell)
		}
	}
	if unused != nil {
		r.Warnings = append(r.Warnings, Remark{r.line, "it ignores " + quantity.Quote(strings.Join(unused, ", ")),
			"a flow has only a start, source, destination, size, sl, id and depends_on; rename a column that is one of those, and call any other note"})
	}
}

func newCSV(data []byte, delimiter rune) *csv.Reader {
	c := csv.NewReader(bytes.NewReader(data))
	c.Comma, c.FieldsPerRecord, c.ReuseRecord, c.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return c
}

// trim strips the cells of a row, and counts those that hold more than dashes.
func trim(row []string) (filled int) {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
		if strings.Trim(row[i], "-") != "" {
			filled++
		}
	}
	return filled
}

// eachRow visits the rows that should hold a flow.
func (r *reader) eachRow(data []byte, visit func(line int, row []string) *Remark) *Remark {
	c, width, blanks := newCSV(data, r.delimiter), 0, r.delimiter == ' '
	for {
		row, err := c.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			if parse.Line < r.line {
				continue // in a title
			}
			return &Remark{parse.StartLine, "a quotation mark is out of place", `put the whole cell in quotes, and write "" for one inside it`}
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		line, _ := c.FieldPos(0)
		filled := trim(row)
		if line < r.line || filled == 0 || (filled < required || blanks) && strings.HasPrefix(row[0], "#") || slices.Equal(row, r.header) {
			continue
		}
		if blanks && r.header != nil && len(row) < r.width && (len(row) != r.width-1 || len(row) != r.index[dependsOn]) {
			return &Remark{line, fmt.Sprintf("%s has %d cells for %d columns", quantity.Quote(strings.Join(row, " ")), len(row), r.width),
				"write - in an empty cell, and each name in the header as one word"}
		}
		width = cmp.Or(width, len(row))
		if len(row) > r.width && (len(row) != width || trim(row[r.width:]) != 0) {
			return &Remark{line, fmt.Sprintf("%s has %d cells for %d columns", quantity.Quote(strings.Join(row, string(r.delimiter))), len(row), r.width),
				"write numbers with no comma or in quotes, and name every column in a header"}
		}
		if bad := visit(line, row); bad != nil {
			return bad
		}
	}
}

// survey notes the decimal marks that a row shows, and the columns that it fills.
func (r *reader) survey(_ int, row []string) *Remark {
	for i, cell := range row[:min(len(row), r.width)] {
		r.hasData[i] = r.hasData[i] || cell != ""
	}
	for _, c := range []column{start, size} {
		digits, _ := splitUnit(r.cell(row, c))
		r.marks |= decimalMark(digits)
	}
	return nil
}

func (r *reader) add(line int, row []string) *Remark {
	if len(r.Flows) == MaxFlows {
		return &Remark{line, fmt.Sprintf("it has more than the limit of %d flows", MaxFlows), "split it over several entries"}
	}
	f := Flow{Line: line, ID: strings.Clone(r.cell(row, id))}
	var names [2]string
	for c := range columns {
		cell := r.cell(row, c)
		var bad *Remark
		switch {
		case text.Garbled(cell):
			bad = refuse(text.NotUTF8, text.SaveAsUTF8)
		case c == id || c >= sl && (cell == "" || cell == "-"):
		case c == dependsOn:
			r.dependents = append(r.dependents, dependent{int32(len(r.Flows)), strings.Clone(cell)})
		case cell == "":
			return &Remark{line, "the " + c.String() + " is missing", "fill it in, or remove the row"}
		case c == start:
			f.Start, bad = r.start(cell)
		case c == source:
			f.From, names[0], bad = r.end(cell)
		case c == destination:
			f.To, names[1], bad = r.end(cell)
		case c == size:
			f.Size, bad = r.size(line, cell)
		default:
			f.SL, bad = serviceLevel(cell)
			f.HasSL = true
		}
		if bad != nil {
			return &Remark{line, fmt.Sprintf("the %s %s %s", c, quantity.Quote(cell), bad.Problem), bad.Remedy}
		}
	}
	if names != [2]string{} {
		r.Names[len(r.Flows)] = names
	} else if f.From == f.To {
		return f.ToItself()
	}
	r.Flows = append(r.Flows, f)
	return nil
}

// ToItself is the refusal of a flow whose ends are one host.
func (f *Flow) ToItself() *Remark {
	return &Remark{f.Line, fmt.Sprintf("host %d sends to itself, which never reaches the switch", f.From), "change the destination, or remove the row"}
}
