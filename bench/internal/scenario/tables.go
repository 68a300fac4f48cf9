package scenario

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// ServiceLevels is the number of SLs.
const ServiceLevels = 16

// openSMUnset is what opensm.conf holds for a table that is left alone.
const openSMUnset = "(null)"

var (
	serviceLevel = schema.Count[units.SL](0, ServiceLevels-1)

	// commaList is the forms of a text with commas, or a list in its place.
	commaList = []schema.Form{{Type: "string"}, {Type: "integer"}, schema.ListOf(schema.Scalar)}
)

// fields cuts a table in OpenSM's syntax, or a list, at its commas.
func fields(v schema.Value) []string {
	if v.IsEmptyList() {
		return nil
	}
	text := strings.TrimSuffix(strings.TrimSpace(v.CommaList()), ",")
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// sl2vl returns the kind of an SL-to-VL table. Reading sets *given, unless the value asks for the default.
func sl2vl(given *bool) schema.Kind[[ServiceLevels]units.VL] {
	return schema.Custom(func(v schema.Value) (table [ServiceLevels]units.VL) {
		*given = !v.Is(openSMUnset)
		if !*given {
			return table
		}
		texts := fields(v)
		if len(texts) == 0 || len(texts) > ServiceLevels {
			v.Fail(fmt.Sprintf("it lists %d VLs", len(texts)), fmt.Sprintf("list 1 to %d, starting with the VL of SL 0", ServiceLevels))
		}
		for sl := range table {
			table[sl] = schema.Count(0, units.VL15).Read(v.Part(texts[sl%len(texts)]))
		}
		return table
	}, nil, commaList...)
}

// arbitrationTable is nil only for the default.
var arbitrationTable = schema.Custom(readArbitrationTable, func(table []sim.VLWeight) any {
	pairs := make([]string, len(table))
	for i, e := range table {
		pairs[i] = fmt.Sprintf("%d:%d", e.VL, e.Weight)
	}
	return strings.Join(pairs, ",")
}, commaList...).Also(openSMUnset, nil)

func readArbitrationTable(v schema.Value) []sim.VLWeight {
	const remedy = `write VL:weight pairs in quotes, as in "0:64,1:192"`
	if v.Has(document.Mapping) {
		v.Fail("expected a table, but found keys", remedy)
	}
	texts := fields(v)
	if len(texts) > sim.MaxVLArbEntries {
		v.Fail(fmt.Sprintf("it has %d entries", len(texts)), fmt.Sprintf("use at most %d", sim.MaxVLArbEntries))
	}
	table := make([]sim.VLWeight, len(texts))
	for i, text := range texts {
		vl, weight, paired := strings.Cut(text, ":")
		if !paired {
			v.Fail(quantity.Quote(text)+" is not a VL and a weight", remedy)
		}
		table[i].VL = schema.Count[units.VL](0, sim.MaxDataVLs-1).Read(v.Part(vl))
		table[i].Weight = schema.Count[uint8](0, math.MaxUint8).Read(v.Part(weight))
	}
	return table
}

// highLimit also takes -1, which is OpenSM's "not set".
func highLimit() schema.Kind[uint8] {
	count := schema.Count[uint8](0, math.MaxUint8)
	return count.Accepting(schema.Between("integer", -1, -1)).ReadBy(func(v schema.Value) uint8 {
		if v.Text() == "-1" {
			return 0
		}
		return count.Read(v)
	})
}

// bitSet returns the kind of a set of numbers below count, such as 0-2,5, held as a mask.
func bitSet[T ~uint16](count int, what, remedy string) schema.Kind[T] {
	return schema.Custom(func(v schema.Value) T {
		set, err := quantity.ParseHosts(v.CommaList(), count)
		if err != nil {
			v.Fail(quantity.Quote(v.CommaList())+" is not a set of "+what, remedy)
		}
		return maskOf[T](set)
	}, printMask, commaList...)
}

func maskOf[T ~uint16](set []int) (mask T) {
	for _, n := range set {
		mask |= 1 << n
	}
	return mask
}

func printMask[T ~uint16](mask T) any {
	var set []int
	for n := range 16 {
		if mask>>n&1 != 0 {
			set = append(set, n)
		}
	}
	return quantity.FormatHosts(set)
}

// readBits reads a set of numbers, such as 1-4,9, or OpenSM's hexadecimal mask. A mask
// is often all ones, so its bits outside the range are left out.
func readBits(v schema.Value, noun string, lo, hi int) (set []int) {
	text := v.CommaList()
	if digits, masked := strings.CutPrefix(strings.ToLower(text), "0x"); masked && len(digits) <= 64 {
		if mask, ok := new(big.Int).SetString(digits, 16); ok && mask.Sign() >= 0 {
			for n := lo; n <= hi; n++ {
				if mask.Bit(n) != 0 {
					set = append(set, n)
				}
			}
			return set
		}
	}
	set, err := quantity.ParseHosts(text, hi+1)
	if err != nil || len(set) == 0 || set[0] < lo {
		v.Fail(fmt.Sprintf("%s is not a set of %ss from %d to %d", quantity.Quote(text), noun, lo, hi), "write all, numbers such as 1-2,4, or a mask such as 0x16")
	}
	return set
}
