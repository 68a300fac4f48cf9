package flowfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of a distribution's file.
const (
	MaxCDFSize = 16 * units.MiB
	MaxPoints  = 100_000
)

// steps is how many sizes stand for a distribution, unless its file has more points.
const steps = 4096

// Share is a size, and the part of all messages that have it.
type Share struct {
	Size units.Bytes
	Part float64
}

// Distribution is the sizes of messages.
type Distribution struct {
	Shares   []Share // in order of size; the parts are above 0 and add up to 1
	Warnings []Remark
}

type cdfPoint struct{ size, cumulative float64 }

type numberedRow struct {
	line  int
	cells []string
}

const cdfRemedy = "write a size and a cumulative percentage on each line, as in 1000 50, ending at 100"

// ReadCDF returns the distribution that lines of a size and a cumulative share give, or why they are refused.
func ReadCDF(data []byte) (*Distribution, *Remark) {
	data, bad := plainText(data, MaxCDFSize, "use fewer points")
	if bad != nil {
		return nil, bad
	}
	r := newReader()
	rows, bad := r.cdfRows(data)
	if bad != nil {
		return nil, bad
	}
	var points []cdfPoint
	var last cdfPoint
	for _, row := range rows {
		p, bad := r.cdfPoint(row)
		if bad == nil && (p.size < last.size || p.cumulative < last.cumulative) {
			bad = refuse("the size or the cumulative share is below that of the line before", "sort the lines by size, and add each share to those before it")
		}
		if bad != nil {
			return nil, &Remark{row.line, bad.Problem, bad.Remedy}
		}
		points, last = append(points, p), p
	}
	const rounding = 1e-6
	end := rows[len(rows)-1]
	if math.Abs(last.cumulative/100-1) > rounding && (math.Abs(last.cumulative-1) > rounding || strings.HasSuffix(end.cells[1], "%")) {
		return nil, &Remark{end.line, "the cumulative share ends at " + quantity.Quote(end.cells[1]) + ", and not at 100 or 1", "add the rest of the distribution"}
	}
	return &Distribution{interpolate(points), r.Warnings}, nil
}

// detached is a blank between a number and its unit.
var detached = regexp.MustCompile(`(\d) +([%\pL])`)

// cdfRows returns the rows of two cells below any titles, and notes their decimal mark and the unit that a header gives.
func (r *reader) cdfRows(data []byte) (rows []numberedRow, bad *Remark) {
	for line, words := range wordsByLine(data) {
		text := strings.Trim(strings.ReplaceAll(strings.Join(words, " "), `"`, ""), ",;| ")
		cells := splitPoint(detached.ReplaceAllString(text, "$1$2"))
		if len(cells) == 0 {
			continue
		}
		digits, _ := splitUnit(cells[0])
		share, _ := splitUnit(cells[len(cells)-1])
		switch {
		case digits == "" && rows == nil && (len(cells) != 2 || share == ""): // a first point with a bad size is no title
			if bad := r.cdfHeader(text); bad != nil {
				return nil, &Remark{line, bad.Problem, bad.Remedy}
			}
			continue
		case len(cells) != 2:
			return nil, &Remark{line, quantity.Quote(text) + " is not a size and a cumulative share", cdfRemedy}
		case len(rows) == MaxPoints:
			return nil, &Remark{line, fmt.Sprintf("it has more than the limit of %d points", MaxPoints), "use fewer"}
		}
		r.marks |= decimalMark(digits) | decimalMark(strings.TrimSuffix(cells[1], "%"))
		rows = append(rows, numberedRow{line, cells})
	}
	if rows == nil {
		return nil, &Remark{0, "it has no sizes", cdfRemedy}
	}
	return rows, nil
}

// splitPoint cuts a line into cells. A comma separates them only where nothing else does.
func splitPoint(text string) []string {
	cells := strings.FieldsFunc(strings.ReplaceAll(text, ", ", " "), func(c rune) bool { return strings.ContainsRune(" ;|", c) })
	if len(cells) == 1 {
		return strings.Split(text, ",")
	}
	return cells
}

// cdfHeader takes the unit of the sizes from a line of words, if it has one.
func (r *reader) cdfHeader(text string) *Remark {
	for _, unit := range word.FindAllString(text, -1) {
		if quantity.BitsOrBytes(unit) {
			return refuse(quantity.Quote(unit)+" could be bits or bytes", unitRemedy(size))
		}
		if slices.Contains([]string{"packets", "pkts", "cells", "flits"}, strings.ToLower(unit)) {
			return refuse("the sizes seem to count "+unit, "give them in bytes, or begin this line with # if they are")
		}
		if _, _, known := scaleOf(size, unit); known && len(unit) > 1 {
			r.unit[size] = unit
		}
	}
	return nil
}

func (r *reader) cdfPoint(row numberedRow) (p cdfPoint, bad *Remark) {
	p.size, _, bad = r.amount(size, row.line, row.cells[0])
	if p.size > float64(MaxSize) {
		bad = refuse("is over "+quantity.FormatSize(MaxSize)+", the largest message", "check its unit")
	}
	if bad != nil {
		return p, refuse("the size "+quantity.Quote(row.cells[0])+" "+bad.Problem, bad.Remedy)
	}
	// A share is never in the thousands, so either mark is a decimal mark.
	digits, unit := splitUnit(strings.ReplaceAll(row.cells[1], ",", "."))
	p.cumulative, bad = (&reader{marks: point}).number(digits, false)
	if bad != nil || unit != "" && unit != "%" {
		return p, refuse("the cumulative share "+quantity.Quote(row.cells[1])+" is not a number from 0 to 100", cdfRemedy)
	}
	return p, nil
}

// interpolate spreads the share between each two points evenly over the sizes between them. It cuts that
// stretch into equal steps and takes the middle of each, which keeps the mean. The first point's share has its size.
func interpolate(points []cdfPoint) (shares []Share) {
	total, before := points[len(points)-1].cumulative, cdfPoint{size: points[0].size}
	for _, p := range points {
		width := p.size - before.size
		n := max(1, min(steps/max(1, len(points)-1), int(2*width))) // steps of half a byte reach every size
		part := (p.cumulative - before.cumulative) / total / float64(n)
		for i := 0; i < n && part > 0; i++ {
			size := units.Bytes(math.RoundToEven(before.size + width*float64(2*i+1)/float64(2*n)))
			if last := len(shares) - 1; last >= 0 && shares[last].Size == size {
				shares[last].Part += part
			} else {
				shares = append(shares, Share{size, part})
			}
		}
		before = p
	}
	return shares
}
