package flowfile

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
)

// hpccStart is a count alone on its line, and then a longer row of numbers than a table without a header has.
// Five numbers without tabs also match: forks of HPCC have such rows, which must not pass for a table.
var hpccStart = regexp.MustCompile(`^(?:\s|#.*\n)*\d+[ \t]*(?:#.*)?\n(?:\s|#.*\n)*(?:(?:[\d.eE+-]+[ \t]+){5}|(?:[\d.eE+-]+ +){4})[\d.]`)

// wordsByLine yields each line that has words, with its number. A comment runs from # to the end of its line.
func wordsByLine(data []byte) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			number++
			line, _, _ = bytes.Cut(line, []byte("#"))
			if words := strings.Fields(string(line)); len(words) != 0 && !yield(number, words) {
				return
			}
		}
	}
}

// readHPCC reads a count, and then that many flows. As in HPCC, any text may follow them.
func (r *reader) readHPCC(data []byte) *Remark {
	r.layout = layout{index: [columns]int{start: 5, source: 0, destination: 1, size: 4, sl: 2, id: -1, dependsOn: -1}, unit: [columns]string{start: "s"}}
	r.marks = point
	count, countLine := 0, 0
	for line, row := range wordsByLine(data) {
		switch {
		case countLine == 0:
			count, _ = strconv.Atoi(row[0]) // digits alone; too many give the largest int
			countLine = line
		case len(r.Flows) == count:
			if digits, _ := splitUnit(row[0]); digits == row[0] {
				r.Warnings = append(r.Warnings, Remark{line, fmt.Sprintf("the flows from here on are not sent, because the count on line %d is %d", countLine, count), "raise the count, or remove them"})
			}
			return nil
		case len(row) != 6:
			return &Remark{line, fmt.Sprintf("%s has %d cells, but a flow of HPCC has 6", quantity.Quote(strings.Join(row, " ")), len(row)),
				"write source, destination, priority group, port, size and start in seconds, or replace the count by a header"}
		default:
			if bad := r.add(line, row); bad != nil {
				return bad
			}
		}
	}
	return checkCount(countLine, count, len(r.Flows), "flows")
}

// checkCount refuses a file that holds more or less of something than it says.
func checkCount(line, stated, found int, what string) *Remark {
	if stated == found {
		return nil
	}
	return &Remark{line, fmt.Sprintf("the count of %s is %d, but the file has %d", what, stated, found), "correct the count, or copy the file again if it was cut short"}
}
