package tables

import (
	"fmt"
	"strconv"

	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/plain"
)

// none stands where nothing was measured, which is not the same as zero.
const none = "-"

// leastTime is the shortest time, in nanoseconds, that does not round to zero.
const leastTime = 0.005

func duration(ns float64) string {
	if ns < leastTime {
		return "0 ns"
	}
	number, unit := plain.Scaled(ns, 1000, "ns", "µs", "ms", "s")
	return number + " " + unit
}

func size[T units.Bytes | float64](bytes T) string { return plain.Size(bytes) }

func rate(gbps float64) string {
	if gbps == 0 {
		return "0 Gb/s"
	}
	number, unit := plain.Scaled(gbps*1e6, 1000, "kb/s", "Mb/s", "Gb/s", "Tb/s")
	return number + " " + unit
}

// percent never shows a trickle as nothing.
func percent(share float64) string {
	switch p := 100 * share; {
	case p > 0 && p < 0.005:
		return "<0.01%"
	case p > 0 && p < 0.995:
		return fmt.Sprintf("%.2f%%", p)
	default:
		return fmt.Sprintf("%.1f%%", p)
	}
}

// count groups the digits of a number that is not negative.
func count[T ~int | ~int64 | ~uint64](n T) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// elide cuts from the middle, because long names tend to differ at one end.
func elide(s string, width int) string {
	runes := []rune(plain.Text(s))
	if len(runes) <= width {
		return string(runes)
	}
	tail := (width - 1) / 2
	return string(runes[:width-1-tail]) + "…" + string(runes[len(runes)-tail:])
}

// name fits a user's name into a column.
func name(s string) string { return elide(s, 18) }
