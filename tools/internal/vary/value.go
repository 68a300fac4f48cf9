package vary

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Kind says what a value measures.
type Kind string

// The kinds, with the base unit of each.
const (
	Text      Kind = "text"      // no quantity: a name, a list or a mapping
	Number    Kind = "number"    // a count or a share
	Size      Kind = "size"      // bytes
	Time      Kind = "time"      // nanoseconds
	Length    Kind = "length"    // metres
	Frequency Kind = "frequency" // hertz
	Rate      Kind = "rate"      // bits per second
)

// Unit returns the symbol of the base unit, or "" if there is none.
func (k Kind) Unit() string {
	return map[Kind]string{Size: "B", Time: "ns", Length: "m", Frequency: "Hz", Rate: "b/s"}[k]
}

// Value is one value of a key.
type Value struct {
	Text   string  `json:"text"` // YAML, as Scenario.With takes it
	Kind   Kind    `json:"kind"`
	Number float64 `json:"number"` // in the kind's base unit; 0 for Text
}

// Base returns the number in base units without a symbol, or else the text.
func (v Value) Base() string {
	const exactIntegers = 1 << 53
	if v.Kind == Text || math.Abs(v.Number) >= exactIntegers {
		return v.Text
	}
	return strconv.FormatFloat(v.Number, 'f', -1, 64)
}

func newValue(key, text string) Value {
	kind, n := measure(key, text)
	v := Value{Text: text, Kind: kind}
	if kind != Text {
		v.Number, _ = new(big.Rat).Quo(n, big.NewRat(stepsPerBase(kind), 1)).Float64()
	}
	return v
}

// stepsPerBase is how many of the model's smallest units make the base unit.
func stepsPerBase(k Kind) int64 {
	switch k {
	case Time:
		return int64(units.Nanosecond)
	case Length:
		return int64(units.Metre)
	default:
		return 1
	}
}

// sizeKeys are the last words of the keys for which a bare number is bytes.
var sizeKeys = []string{"per_vl", "shared", "chip_shared", "egress", "vl15", "buffer", "size", "mtu", "datapath", "credit_block",
	"crosspoint", "row_buffer", "column_buffer", "memory", "cell"}

// measure returns the exact value of a text in the model's smallest unit. The key
// settles what the text cannot: 1m is a length or a size, and 100G a rate or a size.
func measure(key, text string) (Kind, *big.Rat) {
	word := key[strings.LastIndex(key, ".")+1:]
	size, _, sizeErr := quantity.ParseSize(text)
	if sizeErr == nil && slices.Contains(sizeKeys, word) && !strings.HasSuffix(key, "tiles.size") { // a tile's size is in ports
		return Size, big.NewRat(int64(size), 1)
	}
	digits, percent := strings.CutSuffix(text, "%")
	if f, err := quantity.ParseNumber(digits); err == nil && !math.IsInf(f, 0) {
		if n, ok := new(big.Rat).SetString(strings.ReplaceAll(strings.TrimSpace(digits), "_", "")); ok {
			if percent {
				n.Quo(n, big.NewRat(100, 1))
			}
			return Number, n
		}
	}
	if d, err := quantity.ParseDuration(text); err == nil {
		return Time, big.NewRat(int64(d), 1)
	}
	if l, err := quantity.ParseLength(text); err == nil {
		return Length, big.NewRat(int64(l), 1)
	}
	if f, err := quantity.ParseFrequency(text); err == nil {
		return Frequency, big.NewRat(int64(f), 1)
	}
	if r, err := quantity.ParseRate(text); err == nil {
		return Rate, big.NewRat(r.Bits, r.Seconds)
	}
	if sizeErr == nil {
		return Size, big.NewRat(int64(size), 1)
	}
	return Text, nil
}

// format is the reverse of measure. It fails on a fraction of the smallest unit.
func format(k Kind, n *big.Rat) (string, bool) {
	if k == Number {
		places, _ := n.FloatPrec()
		return n.FloatString(places), true
	}
	whole := n.Num().Int64()
	text := map[Kind]func() string{
		Size:      func() string { return quantity.FormatSize(units.Bytes(whole)) },
		Time:      func() string { return quantity.FormatDuration(units.Duration(whole)) },
		Length:    func() string { return quantity.FormatLength(units.Length(whole)) },
		Frequency: func() string { return quantity.FormatFrequency(units.Frequency(whole)) },
		Rate:      func() string { return quantity.FormatRate(units.Rate{Bits: whole, Seconds: 1}) },
	}[k]()
	return text, n.IsInt()
}
