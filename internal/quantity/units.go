package quantity

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/units"
)

type unit struct {
	symbol    string
	scale     int64
	spellings string // in lower case, besides the symbol
}

// A dimension lists its units from the smallest, whose scale is 1.
type dimension struct {
	what, example string
	units         []unit
}

var (
	sizes = dimension{"a size", "4096B or 64KiB", []unit{
		{"B", 1, "byte bytes"},
		{"KiB", int64(units.KiB), "k ki kb"},
		{"MiB", int64(units.MiB), "m mi mb"},
		{"GiB", int64(units.GiB), "g gi gb"},
	}}
	// Bits come in powers of 1000, as they do in rates.
	sizesInBits = dimension{"a size", "512bit or 8Mbit", []unit{
		{"bit", 1, "bits"}, {"kbit", 1e3, "kbits"}, {"Mbit", 1e6, "mbits"}, {"Gbit", 1e9, "gbits"},
	}}
	times = dimension{"a time", "50ns or 2.5us", []unit{
		{"ps", 1, "psec"},
		{"ns", int64(units.Nanosecond), "nsec"},
		{"us", int64(units.Microsecond), "usec \u00b5s \u03bcs \u00b5sec \u03bcsec"},
		{"ms", int64(units.Millisecond), "msec"},
		{"s", int64(units.Second), "sec"},
	}}
	lengths = dimension{"a length", "2m or 1.5km", []unit{
		{"mm", 1, ""},
		{"cm", 10, ""},
		{"m", int64(units.Metre), "metre metres meter meters"},
		{"km", 1000 * int64(units.Metre), ""},
	}}
	frequencies = dimension{"a frequency", "800MHz or 1GHz", []unit{
		{"Hz", 1, ""}, {"kHz", 1e3, ""}, {"MHz", 1e6, ""}, {"GHz", 1e9, ""},
	}}
	rates = dimension{"a rate", "100Gb/s", []unit{
		{"b/s", 1, "bps bit/s"},
		{"kb/s", 1e3, "kbps kbit/s"},
		{"Mb/s", 1e6, "mbps mbit/s"},
		{"Gb/s", 1e9, "gbps gbit/s g"},
		{"Tb/s", 1e12, "tbps tbit/s"},
	}}
)

// parse returns the value in the smallest unit, and the unit as it was written.
// bare is the unit of a number that has none; with "" only zero may go without.
func (d dimension) parse(text, bare string) (value int64, written string, err error) {
	n, written, err := split(text, d.what, d.example)
	switch {
	case err != nil:
		return 0, "", err
	case n.Sign() < 0:
		return 0, "", refuse(text, "is negative", "write it like "+d.example)
	case written == "" && n.Sign() == 0:
		return 0, "", nil
	case written == "" && bare == "":
		return 0, "", refuse(text, "has no unit", "add one of "+d.symbols()+", as in "+d.example)
	case written == "":
		written = bare
	}
	i := slices.IndexFunc(d.units, func(u unit) bool {
		return strings.EqualFold(written, u.symbol) || slices.Contains(strings.Fields(u.spellings), strings.ToLower(written))
	})
	if i < 0 {
		return 0, "", refuse(text, "is not "+d.what, "write a number and one of "+d.symbols()+", as in "+d.example)
	}
	n.Mul(n, big.NewRat(d.units[i].scale, 1))
	switch {
	case !n.IsInt():
		return 0, "", refuse(text, "is not a multiple of 1"+d.units[0].symbol, "round it")
	case !n.Num().IsInt64():
		return 0, "", refuse(text, "is too large", "check the number and its unit")
	}
	return n.Num().Int64(), written, nil
}

func (d dimension) symbols() string {
	symbols := make([]string, len(d.units))
	for i, u := range d.units {
		symbols[i] = u.symbol
	}
	return strings.Join(symbols, ", ")
}

// format prints n in the largest unit of which it has at least one.
func (d dimension) format(n int64) string {
	best := d.units[0]
	for _, u := range d.units {
		if u.scale <= n {
			best = u
		}
	}
	return decimal(n, best.scale) + best.symbol
}

// ParseSize reads a size such as 4096, 64KiB or 64K. Multiples are binary. For
// KB, MB and GB, which could be decimal, note tells the user how it was read.
// It takes bits if they are spelled out, and refuses b and Mb, which people write for both bits and bytes.
func ParseSize(text string) (size units.Bytes, note string, err error) {
	if err := checkGrouping(text); err != nil {
		return 0, "", err
	}
	if strings.Contains(strings.ToLower(text), "bit") {
		size, err = parseBits(text)
		return size, "", err
	}
	n, written, err := sizes.parse(text, "B")
	if BitsOrBytes(written) {
		return 0, "", refuse(text, "could be bits or bytes", BitsOrBytesRemedy)
	}
	size = units.Bytes(n)
	if n != 0 && slices.Contains([]string{"kb", "mb", "gb"}, strings.ToLower(written)) {
		note = fmt.Sprintf("%s is read as %d bytes, in powers of 1024; write %s to be exact", Quote(text), n, FormatSize(size))
	}
	return size, note, err
}

// BitsOrBytesRemedy says what to write for a unit that is BitsOrBytes.
const BitsOrBytesRemedy = "write B, KiB, MiB or GiB for bytes, and bit, kbit, Mbit or Gbit for bits"

// BitsOrBytes reports whether a unit has the small b that stands for bits: alone, or after
// a capital. In kb or mib, all in small letters, the case tells nothing, and bytes are meant.
func BitsOrBytes(unit string) bool {
	return slices.Contains([]string{"b", "Kb", "Mb", "Gb", "Kib", "Mib", "Gib"}, unit)
}

func parseBits(text string) (units.Bytes, error) {
	bits, _, err := sizesInBits.parse(text, "")
	if err == nil && bits%8 != 0 {
		return 0, refuse(text, "is not a whole number of bytes", "round it to a multiple of 8 bits")
	}
	return units.Bytes(bits / 8), err
}

// FormatSize prints a size in the largest unit that divides it.
func FormatSize(size units.Bytes) string {
	n, best := int64(size), sizes.units[0]
	for _, u := range sizes.units {
		if n != 0 && n%u.scale == 0 {
			best = u
		}
	}
	return decimal(n/best.scale, 1) + best.symbol
}

// ParseDuration reads a time such as 50ns or 2.5us.
func ParseDuration(text string) (units.Duration, error) {
	n, _, err := times.parse(text, "")
	return units.Duration(n), err
}

// FormatDuration prints a time exactly.
func FormatDuration(d units.Duration) string {
	if d == 0 {
		return "0ns"
	}
	return times.format(int64(d))
}

// ParseLength reads a length such as 2m or 1.5km.
func ParseLength(text string) (units.Length, error) {
	n, _, err := lengths.parse(text, "")
	return units.Length(n), err
}

// FormatLength prints a length exactly, in metres or kilometres.
func FormatLength(l units.Length) string {
	if l < units.Metre {
		return decimal(int64(l), int64(units.Metre)) + "m"
	}
	return lengths.format(int64(l))
}

// ParseFrequency reads a frequency such as 800MHz or 1GHz.
func ParseFrequency(text string) (units.Frequency, error) {
	n, _, err := frequencies.parse(text, "")
	return units.Frequency(n), err
}

// FormatFrequency prints a frequency exactly.
func FormatFrequency(f units.Frequency) string { return frequencies.format(int64(f)) }

// ParseRate reads a rate in bits, such as 100Gb/s or 100Gbps. It refuses GB/s,
// which people write for both bits and bytes.
func ParseRate(text string) (units.Rate, error) {
	n, written, err := rates.parse(text, "")
	if err != nil {
		return units.Rate{}, err
	}
	if strings.Contains(written, "B") && !strings.Contains(strings.ToLower(written), "bit") {
		return units.Rate{}, refuse(text, "could be bytes or bits per second", "write it in bits, as in 100Gb/s for 12.5 gigabytes a second")
	}
	return units.Rate{Bits: n, Seconds: 1}, nil
}

// FormatRate prints a rate, to the bit per second below.
func FormatRate(r units.Rate) string { return rates.format(r.Bits / r.Seconds) }
