package figure

import (
	"fmt"
	"math"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
)

// Unit says how a figure's values are read and written.
type Unit string

// The units.
const (
	Share       Unit = "share" // from 0 to 1
	Nanoseconds Unit = "ns"
	Gbps        Unit = "Gb/s"
	Bytes       Unit = "bytes"
	Count       Unit = "count"
	SquareMM    Unit = "mm²"
	Watts       Unit = "W"
)

// Parse reads a value as a user writes it, such as "99%", "2us" or "200Gb/s". A time needs its unit.
func (u Unit) Parse(written string) (float64, error) {
	switch u {
	case Share:
		return quantity.ParseShare(written)
	case Nanoseconds:
		d, err := quantity.ParseDuration(written)
		return d.Nanoseconds(), err
	case Bytes:
		size, _, err := quantity.ParseSize(written)
		return float64(size), err
	case Gbps:
		if r, err := quantity.ParseRate(written); err == nil {
			return r.Gbps(), nil
		}
	case SquareMM:
		written = strings.TrimSuffix(strings.TrimSuffix(written, "mm2"), string(u))
	case Watts:
		written = strings.TrimSuffix(written, string(u))
	case Count:
	}
	return quantity.ParseNumber(written)
}

// Format writes a value for a table, with about three significant digits.
func (u Unit) Format(v float64) string {
	switch u {
	case Share:
		return text.Percent(v)
	case Nanoseconds:
		return text.Duration(v)
	case Gbps:
		return text.Rate(v)
	case Bytes:
		return text.Size(v)
	case SquareMM, Watts:
		if v >= 1000 {
			return text.Count(int64(math.Round(v))) + " " + string(u)
		}
		if 0 < v && v < 0.0995 { // such as what one step of a buffer saves, which keeps two digits
			return fmt.Sprintf("%.*f %s", min(1-int(math.Floor(math.Log10(v))), 6), v, u)
		}
		return text.Significant(v) + " " + string(u)
	case Count:
	}
	return text.Significant(v) // a mean of counts need not be whole
}

// Precise writes a value finely enough to tell it from a bound nearby.
func (u Unit) Precise(v float64) string {
	switch {
	case u == Share:
		return fmt.Sprintf("%.2f%%", 100*v)
	case u == Nanoseconds && v >= 1000:
		return fmt.Sprintf("%.3f µs", v/1000)
	case u == Bytes:
		return fmt.Sprintf("%.0f B", v)
	case u == SquareMM || u == Watts:
		return fmt.Sprintf("%.2f %s", v, u)
	case u == Count:
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.1f %s", v, u)
}
