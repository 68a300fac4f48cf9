// Package benchlog reads what the OSU micro-benchmarks and perftest print.
package benchlog

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxText = 16 * units.MiB
	// MaxRows is the most rows that a log may have.
	MaxRows = 2000
)

// Kind is what a benchmark does.
type Kind int

// The kinds of benchmark.
const (
	Latency Kind = iota
	Bandwidth
	Allreduce
	AllToAll
)

// Benchmark is a program with the options that change what it does.
type Benchmark struct {
	Name     string // of the program
	Kind     Kind
	MPI      bool
	Op       string // as a traffic entry names it; "" for a collective
	BothWays bool
}

// Series is the table of one run.
type Series struct {
	Benchmark
	File        string
	Line        int         // of its title
	MTU, Inline units.Bytes // 0 unless the log gives them
	Points      []Point
}

// Point is one row.
type Point struct {
	Size units.Bytes
	// NS is the latency, or for a bandwidth the time in which one sender moves Size bytes.
	NS float64
}

// reader goes through a log, in which anything may stand between the lines of a benchmark.
type reader struct {
	lines.File
	series []Series
	rows   int

	run     *Series   // that is being read; nil before the first title, and in a run that is left out
	leftOut bool      // the latest title is of a run that is left out
	named   Benchmark // the perftest program that the text has named last, since the latest title or table
	// row reads the fields of a line that starts with two numbers. It is nil outside a table.
	row func(size units.Bytes, fields []string) error
}

var (
	// rankLabel is what srun --label and mpirun --tag-output put before each line.
	rankLabel = regexp.MustCompile(`^(\d+:(\s|$)|\[\d+,\d+\]<stdout>:)\s*`)
	whole     = regexp.MustCompile(`^\d{1,12}$`)
	numeric   = regexp.MustCompile(`^-?([\d.,]+|nan|inf)$`)
	decimal   = regexp.MustCompile(`^\d{1,12}\.\d+$`)
)

// Read returns the runs in a log that ibchip can simulate, and warnings about the others. name stands for the file in messages.
func Read(name string, in io.Reader) (series []Series, warnings []string, err error) {
	r := &reader{File: lines.File{Name: name}}
	if err := r.Each(in, maxText, r.line); err != nil {
		return nil, nil, err
	}
	r.endRun()
	if len(r.series) == 0 {
		why := ""
		for _, warning := range r.Warnings() {
			why += "\n\t" + warning
		}
		return nil, nil, r.ErrorAt(0, "it has no table of osu_latency, osu_bw, osu_bibw, osu_allreduce or osu_alltoall, nor of perftest's "+
			"write, send or read tests; give the program's whole output, with its title%s", why)
	}
	return r.series, r.Warnings(), nil
}

func (r *reader) line(line string) error {
	line = rankLabel.ReplaceAllString(line, "")
	fields := strings.Fields(line)
	r.noteProgram(line)
	switch {
	case len(fields) == 0, r.osuTitle(line), r.perftestTitle(line), r.leftOut:
		return nil
	case osuHeader.MatchString(line):
		return r.osuTable(line)
	case perftestHeader.MatchString(line):
		return r.perftestTable(line)
	case r.row == nil:
		r.perftestSettings(line)
		return nil
	case isRule(line) && len(r.run.Points) != 0:
		r.row = nil
		return nil
	case len(fields) < 2 || !whole.MatchString(fields[0]) || !numeric.MatchString(fields[1]):
		return nil
	}
	size, _ := strconv.ParseInt(fields[0], 10, 64) // 12 digits fit
	if r.rows++; r.rows > MaxRows {
		return r.Errorf("the log has more than %d rows, which is the limit; keep a few runs of each test", MaxRows)
	}
	return r.row(units.Bytes(size), fields)
}

func isRule(line string) bool { return strings.Trim(line, "-") == "" }

func (r *reader) beginRun(b Benchmark) {
	r.endRun()
	r.run, r.leftOut, r.named = &Series{Benchmark: b, File: r.Name, Line: r.Line}, false, Benchmark{}
}

func (r *reader) endRun() {
	switch {
	case r.run == nil:
	case len(r.run.Points) == 0:
		r.WarnAt(r.run.Line, "this run of %s has no rows", r.run.Name)
	default:
		r.series = append(r.series, *r.run)
	}
	r.run, r.row = nil, nil
}

// leaveOut skips all up to the next title.
func (r *reader) leaveOut(what string) {
	r.Warnf("left out %s, which ibchip does not simulate", what)
	r.run, r.row, r.leftOut = nil, nil, true
}

// untitled refuses the header of a table that does not follow its program's title.
func (r *reader) untitled(example string) error {
	return r.Errorf("this table has no title, which tells the test; keep the line like %q above it", example)
}

// figure reads a column. Both programs print decimals, so a whole number was cut short.
func (r *reader) figure(fields []string, column int) (float64, error) {
	if column >= len(fields) {
		return 0, r.Errorf("the row has %d columns, and needs %d; the log may be cut short", len(fields), column+1)
	}
	if !decimal.MatchString(fields[column]) {
		return 0, r.Errorf("%s is no figure like 1.25; the log may be cut short or edited", quantity.Quote(fields[column]))
	}
	return strconv.ParseFloat(fields[column], 64)
}

// addTime adds a row that gives microseconds.
func (r *reader) addTime(size units.Bytes, us float64) { r.add(size, us*1000, us) }

// addRate adds a row that gives the bytes a second of all senders.
func (r *reader) addRate(size units.Bytes, rate float64) {
	if r.run.BothWays {
		rate /= 2
	}
	r.add(size, 1e9*float64(size)/rate, rate, float64(size))
}

func (r *reader) add(size units.Bytes, ns float64, from ...float64) {
	if slices.Contains(from, 0) {
		r.Warnf("left out a row that measured nothing")
		return
	}
	r.run.Points = append(r.run.Points, Point{size, ns})
}
