package flowfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
)

// The columns, in the order of a file with no header.
type column int

const (
	start column = iota
	source
	destination
	size
	sl
	id
	dependsOn
	columns

	required = int(sl)
)

func (c column) String() string {
	return [...]string{"start time", "source", "destination", "size", "SL", "id", "dependency"}[c]
}

// spellings lists each column's names without spaces or punctuation: first the
// sure ones, then those that count only if no column has a sure one.
var spellings = [columns][2]string{
	start:       {"start starttime timestart startat arrival arrivaltime begin begintime", "time timestamp t ts at"},
	source:      {"source src sender sourcehost srchost sourcenode srcnode sourceid srcid", "from fromhost"},
	destination: {"destination dst dest receiver destinationhost dsthost desthost destinationnode dstnode destnode destinationid dstid destid", "to tohost target"},
	size:        {"size messagesize msgsize", "bytes length len payload"},
	sl:          {"sl servicelevel", ""},
	id:          {"id", "name flow label"},
	dependsOn:   {"dependson depends dependency dependencies deps predecessor predecessors waitfor waitsfor", "after requires"},
}

// note matches the title of a column that is for people alone.
var note = regexp.MustCompile(`(?i)^\W*(note|comment|description|remark)s?\b`)

const (
	maxTitleRows = 100
	headLength   = 1 << 20 // the bytes in which a file must show its layout
	headerRemedy = "begin with a header such as start_us,source,destination,size_bytes,sl"
)

// layout says where a file keeps what.
type layout struct {
	delimiter rune
	line      int      // no flow lies above it
	header    []string // nil if there is none
	width     int
	index     [columns]int // -1 if absent
	unit      [columns]string
}

func (l *layout) cell(row []string, c column) string {
	if i := l.index[c]; i >= 0 && i < len(row) {
		return row[i]
	}
	return ""
}

// A byte that is not UTF-8 matches as U+FFFD. It stays in its word, or a garbled µs would read as s.
var word = regexp.MustCompile(`[\pL\d\x{fffd}]+`)

// title returns the column that a header cell names, with its unit. rank is 0 for a sure spelling, and otherwise 1.
func title(cell string) (c column, unit string, rank int, ok bool) {
	words := word.FindAllString(cell, 8) // in their own case, which tells Mb from MB
	if len(words) > 1 && strings.EqualFold(words[0], "flow") {
		words = words[1:]
	}
	for n := len(words); n > 0; n-- {
		name, rest := strings.ToLower(strings.Join(words[:n], "")), words[n:]
		if len(rest) > 1 && strings.EqualFold(rest[0], "in") {
			rest = rest[1:]
		}
		unit := strings.Join(rest, " ")
		for c := range columns {
			for rank, names := range spellings[c] {
				if slices.Contains(strings.Fields(names), name) && (unit == "" || c == start || c == size) {
					return c, unit, rank, true
				}
			}
		}
	}
	// A unit may follow with nothing between, as in startUs.
	if m := joined.FindStringSubmatch(strings.Join(words, "")); m != nil && len(words) == 1 {
		return title(m[1] + " " + m[2])
	}
	return 0, "", 0, false
}

var joined = regexp.MustCompile(`(?i)^(start|starttime|time|size|flowsize)([pnum]?s|bytes|[kmg]i?b|[kmg]?bits?)$`)

// readHeader returns the number of required columns that a row names, and what is wrong with it as a header.
func (l *layout) readHeader(row []string) (found int, bad *Remark) {
	var ranks [columns]int
	var twice [columns]string
	l.header, l.width, l.index = slices.Clone(row), len(row), [columns]int{-1, -1, -1, -1, -1, -1, -1}
	for i, cell := range row {
		c, unit, rank, ok := title(cell)
		rank *= 2
		if _, _, known := scaleOf(c, unit); unit != "" && !known && !quantity.BitsOrBytes(unit) {
			rank++ // "size class" gives way to "size"
		}
		switch {
		case !ok:
		case l.index[c] < 0 || rank < ranks[c]:
			l.index[c], l.unit[c], ranks[c], twice[c] = i, unit, rank, ""
		case rank == ranks[c]:
			twice[c] = cell
		}
	}
	for c := range columns {
		if l.index[c] < 0 || c == id {
			if c < sl && bad == nil {
				bad = &Remark{l.line, fmt.Sprintf("%s has no column for the %s", quantity.Quote(strings.Join(row, string(l.delimiter))), c), headerRemedy}
			}
			continue
		}
		if c < sl {
			found++
		}
		cell := quantity.Quote(row[l.index[c]])
		if twice[c] != "" {
			bad = &Remark{l.line, fmt.Sprintf("both %s and %s could be the %s", cell, quantity.Quote(twice[c]), c), "rename or remove one"}
		} else if c == size && quantity.BitsOrBytes(l.unit[c]) {
			bad = &Remark{l.line, "the column " + cell + " could be in bits or bytes", unitRemedy(c)}
		} else if _, _, known := scaleOf(c, l.unit[c]); l.unit[c] != "" && !known {
			bad = &Remark{l.line, "the unit of the column " + cell + " is not known", unitRemedy(c)}
		}
	}
	if i := slices.IndexFunc(row, text.Garbled); i >= 0 {
		bad = &Remark{l.line, "the column " + quantity.Quote(row[i]) + " " + text.NotUTF8, text.SaveAsUTF8}
	}
	return found, bad
}

// readUnits reports whether a row gives the units that the header above it lacks, and takes them.
func (l *layout) readUnits(row []string) bool {
	unit := l.unit
	for _, c := range []column{start, size} {
		if text := strings.Trim(l.cell(row, c), " ()[]"); text != "" && text != "-" {
			_, _, known := scaleOf(c, text)
			if !known && !quantity.BitsOrBytes(text) || unit[c] != "" && !strings.EqualFold(unit[c], text) {
				return false
			}
			unit[c] = text
		}
	}
	if _, notHost := host(strings.TrimSpace(l.cell(row, source))); notHost == nil || unit[start] == "" || l.cell(row, start) == "" {
		return false
	}
	l.unit = unit
	return true
}

// findLayout tries each delimiter, and takes the one that first gives a header or a flow.
// closest is the most required columns that a row has named.
func findLayout(data []byte, delimiters string) (best layout, closest int, bad *Remark) {
	bad = &Remark{0, "it has no header and no row of start time, source, destination and size", headerRemedy}
	closest = 1 // a title may well name one
	for _, delimiter := range delimiters {
		c := newCSV(data[:min(len(data), headLength)], delimiter)
		var doubt *Remark // what is wrong with an earlier row that looks like data, and so must not be skipped as a title
		for range maxTitleRows {
			row, err := c.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				continue
			}
			filled, l := trim(row), layout{delimiter: delimiter}
			l.line, _ = c.FieldPos(0)
			found, wrong := l.readHeader(row)
			digits, _ := splitUnit(row[0])
			if _, notHost := host(row[min(1, len(row)-1)]); found == 0 && digits != "" && notHost == nil && filled >= required {
				l = layout{delimiter: delimiter, line: l.line, width: min(len(row), int(id)), index: [columns]int{0, 1, 2, 3, 4, -1, -1}}
				found, wrong = required, doubt
			}
			if found < required {
				if found > closest {
					closest, bad = found, wrong
				}
				if doubt == nil && (filled >= required || found > 1 || digits != "" && filled > 1) {
					doubt = wrong
				}
				continue
			}
			if below, err := c.Read(); err == nil && wrong == nil && l.header != nil && l.readUnits(below) {
				l.line, _ = c.FieldPos(0)
				l.line++
			}
			if closest < required || l.line < best.line {
				best, closest, bad = l, required, wrong
			}
			break
		}
	}
	return best, closest, bad
}
