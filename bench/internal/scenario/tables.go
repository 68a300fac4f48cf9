package scenario

import (
	"fmt"
	"math"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	serviceLevels = 16
	defaultWeight = 64
	openSMUnset   = "(null)" // what opensm.conf holds for a table that is left alone
)

// fields cuts a table in OpenSM's syntax, or a list, at its commas.
func fields(v value) []string {
	if v.node.Kind == document.List && len(v.node.Children) == 0 {
		return nil
	}
	text := strings.TrimSuffix(strings.TrimSpace(v.commaList()), ",")
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// part returns a piece of v's text as a value in its place.
func (v value) part(text string) value {
	v.node = &document.Node{Kind: document.Scalar, Text: strings.TrimSpace(text)}
	return v
}

// readSL2VL returns the VLs as listed, or nil for the default.
func readSL2VL(v value) []units.VL {
	if v.is(openSMUnset) {
		return nil
	}
	texts := fields(v)
	if len(texts) == 0 || len(texts) > serviceLevels {
		v.fail(fmt.Sprintf("it lists %d VLs", len(texts)), fmt.Sprintf("list 1 to %d, starting with the VL of SL 0", serviceLevels))
		return nil
	}
	vls := make([]units.VL, len(texts))
	for sl, text := range texts {
		vls[sl] = units.VL(v.part(text).count(0, 0, int(units.VL15)))
	}
	return vls
}

// readVLArb returns a table, which is nil only for the default.
func readVLArb(v value) []sim.VLWeight {
	const remedy = `write VL:weight pairs in quotes, as in "0:64,1:192"`
	if v.is(openSMUnset) {
		return nil
	}
	if v.node.Kind == document.Mapping {
		v.fail("expected a table, but found keys", remedy)
	}
	texts := fields(v)
	if len(texts) > sim.MaxVLArbEntries {
		v.fail(fmt.Sprintf("it has %d entries", len(texts)), fmt.Sprintf("use at most %d", sim.MaxVLArbEntries))
		return nil
	}
	table := make([]sim.VLWeight, len(texts))
	for i, text := range texts {
		vl, weight, paired := strings.Cut(text, ":")
		if !paired {
			v.fail(quantity.Quote(text)+" is not a VL and a weight", remedy)
		}
		table[i] = sim.VLWeight{
			VL:     units.VL(v.part(vl).count(0, 0, sim.MaxDataVLs-1)),
			Weight: uint8(v.part(weight).count(0, 0, math.MaxUint8)),
		}
	}
	return table
}

func readHighLimit(v value) uint8 {
	if v.node.Text == "-1" { // OpenSM's "not set"
		return 0
	}
	return uint8(v.count(0, 0, math.MaxUint8))
}

func formatVLArb(table []sim.VLWeight) string {
	pairs := make([]string, len(table))
	for i, e := range table {
		pairs[i] = fmt.Sprintf("%d:%d", e.VL, e.Weight)
	}
	return strings.Join(pairs, ",")
}

// served returns the VLs that have weight in a table.
func served(table []sim.VLWeight) units.VLMask {
	var mask units.VLMask
	for _, e := range table {
		if e.Weight > 0 {
			mask |= e.VL.Mask()
		}
	}
	return mask
}

// fillTables gives the tables that were left out their defaults, which follow the number of VLs.
func (d *draft) fillTables() {
	l := &d.Lanes
	for sl := range l.SL2VL {
		l.SL2VL[sl] = units.VL(sl % l.VLs)
		if d.sl2vl != nil {
			l.SL2VL[sl] = d.sl2vl[sl%len(d.sl2vl)]
		}
	}
	if l.VLArb.Low != nil {
		return
	}
	for vl := range units.VL(l.VLs) {
		if !served(l.VLArb.High).Has(vl) {
			l.VLArb.Low = append(l.VLArb.Low, sim.VLWeight{VL: vl, Weight: defaultWeight})
		}
	}
}
