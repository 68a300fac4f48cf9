package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ibchip/ibchip/internal/quantity"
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

// scaled writes v in the first of the units, each a step larger, in which it rounds to less than a step.
func scaled(v, step float64, symbols ...string) string {
	for len(symbols) > 1 && math.Round(v) >= step {
		v, symbols = v/step, symbols[1:]
	}
	return Significant(v) + " " + symbols[0]
}

// LeastDuration is the shortest time, in nanoseconds, that Duration does not round to zero.
const LeastDuration = 0.005

// Duration writes nanoseconds with three significant digits, as in "1.25 µs".
func Duration(ns float64) string {
	if ns < LeastDuration {
		return "0 ns"
	}
	return scaled(ns, 1000, "ns", "µs", "ms", "s")
}

// Rate writes gigabits a second with three significant digits, as in "12.5 Mb/s".
func Rate(gbps float64) string {
	if gbps == 0 {
		return "0 Gb/s"
	}
	return scaled(gbps*1e6, 1000, "kb/s", "Mb/s", "Gb/s", "Tb/s")
}

// RoughSize writes an estimate of bytes with three significant digits, as in "64.0 KiB".
func RoughSize[T units.Bytes | float64](bytes T) string {
	return scaled(math.Round(float64(bytes)), 1024, "B", "KiB", "MiB", "GiB")
}

// Size is RoughSize without the trailing zeros of a whole number of bytes or KiB, as in "64 KiB".
func Size[T units.Bytes | float64](bytes T) string {
	number, unit, _ := strings.Cut(RoughSize(bytes), " ")
	whole := unit == "B" || math.Mod(float64(bytes), 1024) == 0
	if whole && strings.Contains(number, ".") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number + " " + unit
}

// ExactSize writes every digit of a size, in the largest unit that divides it, as in "4122 B".
func ExactSize(size units.Bytes) string {
	exact := quantity.FormatSize(size)
	number := strings.TrimRightFunc(exact, unicode.IsLetter)
	return number + " " + exact[len(number):]
}

// Percent writes a share for a table, as in "97.5%". A share above zero never shows as zero.
func Percent(share float64) string {
	switch p := 100 * share; {
	case p > 0 && p < 0.005:
		return "<0.01%"
	case p > 0 && p < 0.995:
		return fmt.Sprintf("%.2f%%", p)
	default:
		return fmt.Sprintf("%.1f%%", p)
	}
}

// RoughPercent writes a share for a sentence, as in "98%". It keeps a decimal where rounding would claim none or all.
func RoughPercent(share float64) string {
	switch p := 100 * share; {
	case p > 0 && p < 0.1:
		return "under 0.1%"
	case p > 0 && p < 10, p > 99 && p < 99.95:
		return fmt.Sprintf("%.1f%%", p)
	default:
		return fmt.Sprintf("%.0f%%", p)
	}
}

// Count groups the digits of a number that is not negative, as in "1,024".
func Count[T ~int | ~int64 | ~uint64](n T) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
