package plain

import (
	"math"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/units"
)

// Significant gives three significant digits, or all the digits of a larger whole number.
func Significant(v float64) string {
	decimals := 0
	switch {
	case v == 0:
	case v < 9.995:
		decimals = 2
	case v < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// Scaled picks the first of the names, each a step larger, in which v rounds to less than a step.
func Scaled(v, step float64, names ...string) (number, unit string) {
	for len(names) > 1 && math.Round(v) >= step {
		v, names = v/step, names[1:]
	}
	return Significant(v), names[0]
}

func trimZeros(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// Size shows bytes with three significant digits.
func Size[T units.Bytes | float64](bytes T) string {
	number, unit := Scaled(math.Round(float64(bytes)), 1024, "B", "KiB", "MiB", "GiB")
	if unit == "B" || float64(bytes)/1024 == math.Trunc(float64(bytes)/1024) {
		number = trimZeros(number)
	}
	return number + " " + unit
}
