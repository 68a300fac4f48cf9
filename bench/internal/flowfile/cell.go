package flowfile

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
)

var (
	numeral = regexp.MustCompile(`^[-+]?[.,]?\d(?:[\d.,'\x{2019} \x{a0}\x{202f}_]*\d)?\.?(?:[eE][-+]?\d+)?`)
	// 1,234 and 1.234 are a thousand times more in one country than in another.
	ambiguous = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	grouped   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:_\d{3})+(?:\.\d*)?$`)
	hostName  = regexp.MustCompile(`^(?i:h|host)?[ _-]?(\d{1,9})(?:[.,]00?)?$`)
	level     = regexp.MustCompile(`^(?i:sl ?)?(\d\d?)(?:[.,]00?)?$`)

	spaces    = strings.NewReplacer(" ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "\u2019", "_")
	withComma = strings.NewReplacer(".", "_", ",", ".")
	longUnits = map[string]string{"second": "s", "millisecond": "ms", "microsecond": "us", "nanosecond": "ns", "picosecond": "ps", "sec": "s"}
)

func splitUnit(text string) (digits, unit string) {
	digits = text
	if strings.Trim(text, "0123456789") != "" {
		digits = numeral.FindString(text)
	}
	return digits, strings.TrimSpace(text[len(digits):])
}

// decimalMark returns the mark that a number shows its writer to use, or 0 if it shows none.
func decimalMark(digits string) marks {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 || ambiguous.MatchString(digits) {
		return 0
	}
	if repeated := strings.IndexByte(digits, digits[last]) != last; repeated == (digits[last] == '.') {
		return comma
	}
	return point
}

// scaleOf returns a unit in picoseconds or bytes, and a note if it may be misunderstood.
func scaleOf(c column, unit string) (scale float64, note string, known bool) {
	if digits, _ := splitUnit(unit); digits != "" || strings.ContainsAny(unit, "0123456789.") {
		return 0, "", false
	}
	if c == size {
		if bytes, note, err := quantity.ParseSize("1 " + unit); err == nil {
			return float64(bytes), note, true
		}
		bytes, _, err := quantity.ParseSize("8 " + unit) // one bit is no whole size
		return float64(bytes) / 8, "", err == nil
	}
	if short, ok := longUnits[strings.TrimSuffix(strings.ToLower(unit), "s")]; ok {
		unit = short
	}
	time, err := quantity.ParseDuration("1 " + unit)
	return float64(time), "", err == nil
}

func unitRemedy(c column) string {
	if c == size {
		return quantity.BitsOrBytesRemedy
	}
	return "use ps, ns, us, ms or s, in the header as in start_us or in each cell as in 2.5us"
}

func refuse(problem, remedy string) *Remark { return &Remark{Problem: problem, Remedy: remedy} }

// number reads digits with either decimal mark. whole says that they count bytes, and so can have no decimals.
func (r *reader) number(digits string, whole bool) (float64, *Remark) {
	mark := decimalMark(digits)
	if mark == 0 && strings.ContainsAny(digits, ".,") {
		hasPoint := strings.Contains(digits, ".")
		switch {
		case r.marks == point || r.marks == comma:
			mark = r.marks
		case r.marks == 0 && r.delimiter == ',' && hasPoint != whole:
			mark = point // commas between cells go with decimal points
		}
		if mark == 0 || whole && hasPoint == (mark == point) {
			return 0, refuse("could have decimals or thousands", "write thousands with no separator, and decimals with more or fewer than three digits")
		}
	}
	digits = spaces.Replace(digits)
	if mark == comma {
		digits = withComma.Replace(digits)
	} else {
		digits = strings.ReplaceAll(digits, ",", "_")
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(digits, "_", ""), 64)
	switch {
	case err != nil || strings.Contains(digits, "_") && !grouped.MatchString(digits):
		return 0, refuse("is not a number", "write it like 1500 or 2.5, or remove the row if it is no flow")
	case x < 0:
		return 0, refuse("is negative", "use 0 or more")
	}
	return x, nil
}

// amount reads a cell with its unit, or else that of its column, and returns the unit's scale too.
func (r *reader) amount(c column, line int, text string) (x, scale float64, bad *Remark) {
	digits, unit := splitUnit(text)
	if unit == "" {
		unit = r.unit[c]
	}
	scale, known := r.scales[c][unit]
	if !known {
		var note string
		scale, note, known = scaleOf(c, unit)
		if known {
			r.scales[c][unit] = scale
		}
		if problem, remedy, ok := strings.Cut(note, "; "); ok {
			r.Warnings = append(r.Warnings, Remark{line, problem, remedy})
		}
	}
	x, bad = r.number(digits, c == size && scale > 0 && scale <= 1)
	switch {
	case bad != nil:
		return 0, 0, bad
	case c == size && quantity.BitsOrBytes(unit):
		return 0, 0, refuse("could be bits or bytes", unitRemedy(c))
	case !known && unit != "":
		return 0, 0, refuse("has no known unit", unitRemedy(c))
	case !known && x != 0:
		return 0, 0, refuse("has no unit", unitRemedy(c))
	}
	return x * scale, scale, nil
}

func (r *reader) start(text string) (units.Duration, *Remark) {
	x, _, bad := r.amount(start, 0, text)
	if x > float64(MaxStart) {
		return 0, refuse("is past the limit of "+quantity.FormatDuration(MaxStart), "check its unit, and count times from the first flow")
	}
	return units.Duration(math.Round(x)), bad
}

func (r *reader) size(line int, text string) (units.Bytes, *Remark) {
	x, scale, bad := r.amount(size, line, text)
	switch {
	case x > float64(MaxSize):
		return 0, refuse("is over "+quantity.FormatSize(MaxSize)+", the largest message", "check its unit, or split it into several flows")
	case scale <= 1 && x != math.Round(x):
		return 0, refuse("is not a whole number of bytes", "round it, or give its unit")
	}
	return units.Bytes(math.Round(x)), bad
}

func host(text string) (int, *Remark) {
	m := hostName.FindStringSubmatch(text)
	if m == nil || text[0] == '-' {
		return 0, refuse("is not a host", "write a number from 0, or its name")
	}
	h, _ := strconv.Atoi(m[1]) // nine digits at most
	return h, nil
}

// end reads a source or destination. A name such as host3 also gives a number, in case no host has that name.
func (r *reader) end(text string) (number int, name string, bad *Remark) {
	number, bad = host(text)
	if strings.Trim(text, "0123456789+-., ") == "" {
		return number, "", bad
	}
	name = r.names[text]
	if name == "" {
		name = strings.Clone(text)
		r.names[name] = name
	}
	if bad != nil {
		number = NoNumber
	}
	return number, name, nil
}

func serviceLevel(text string) (units.SL, *Remark) {
	if m := level.FindStringSubmatch(text); m != nil {
		if n, _ := strconv.Atoi(m[1]); n < 16 {
			return units.SL(n), nil
		}
	}
	return 0, refuse("is not a service level", "use 0 to 15, and check that no number in the row has a comma")
}
