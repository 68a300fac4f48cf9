package opensm

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/units"
)

// Class is a kind of port, named by the prefix of its keys.
type Class string

// The classes.
const (
	Adapter     Class = "qos_ca_"
	SwitchPort  Class = "qos_swe_"
	SwitchPort0 Class = "qos_sw0_"
	Router      Class = "qos_rtr_"
)

// MaxArbEntries is the most that an arbitration table holds.
const MaxArbEntries = 64

const sls = 16

var vlsOfCode = [...]int{1: 1, 2, 4, 8, 15}

// PortQoS is what OpenSM programs into a port.
type PortQoS struct {
	VLs int // operational: 1, 2, 4, 8 or 15
	// SL2VL and Arb are zero unless Conf.QoS is set. Arb leaves out the entries of 0:0 that pad it.
	SL2VL    [sls]units.VL
	Arb      sim.VLArb
	Warnings []string
}

// Port returns the settings for a port of a class whose link can have up to
// vls data VLs, and whose arbitration tables hold the given number of entries.
func (c *Conf) Port(class Class, vls, entries int) PortQoS {
	code := c.maxOpVLs
	for code > 1 && vlsOfCode[code] > vls {
		code--
	}
	if class == Router && c.routersAsAdapters {
		class = Adapter
	}
	q := PortQoS{VLs: vlsOfCode[code]}
	if !c.QoS {
		return q
	}
	f := &lines.File{Name: c.file}
	// fold gives the VL that OpenSM uses in place of one that the link lacks, and warns once for each line.
	warned := map[int]bool{0: true}
	fold := func(s Setting[[]uint64], vl uint64, matters bool) units.VL {
		folded := vl & (1<<(code-1) - 1)
		if folded != vl && matters && !warned[s.Line] {
			warned[s.Line] = true
			f.WarnAt(s.Line, "%s names VLs that a link with %d lacks; OpenSM folds them, so VL %d becomes %d", s.Key, q.VLs, vl, folded)
		}
		return units.VL(folded)
	}
	arb := func(what string) (table []sim.VLWeight) {
		s := c.setting(class, what)
		for i := 0; i+1 < len(s.Value); i += 2 {
			weight := uint8(s.Value[i+1])
			if i/2 < min(entries, MaxArbEntries) {
				table = append(table, sim.VLWeight{VL: fold(s, s.Value[i]%15, weight > 0), Weight: weight})
			} else if weight > 0 && s.Line > 0 {
				f.WarnAt(s.Line, "%s is cut to the %d entries that a port holds; set chip.vlarb.capacity if yours hold more", s.Key, len(table))
				break
			}
		}
		return table
	}
	q.Arb = sim.VLArb{High: arb("vlarb_high"), Low: arb("vlarb_low"), HighLimit: uint8(c.setting(class, "high_limit").Value[0])}

	var served units.VLMask
	for _, table := range [][]sim.VLWeight{q.Arb.High, q.Arb.Low} {
		for _, e := range table {
			if e.Weight > 0 {
				served |= e.VL.Mask()
			}
		}
	}
	s := c.setting(class, "sl2vl")
	for sl := range sls {
		if sl < len(s.Value) {
			q.SL2VL[sl] = units.VL(s.Value[sl] & 15)
			if q.SL2VL[sl] != units.VL15 {
				q.SL2VL[sl] = fold(s, s.Value[sl]&15, true)
			}
		}
		if vl := q.SL2VL[sl]; vl != units.VL15 && !served.Has(vl) {
			served |= vl.Mask()
			f.WarnAt(s.Line, "SL %d uses VL %d, which has no weight in either table for %s* ports", sl, vl, class)
		}
	}
	q.Warnings = f.Warnings()
	return q
}

// setting takes the class's own key, or else the general one, or else OpenSM's built-in value.
func (c *Conf) setting(class Class, what string) Setting[[]uint64] {
	for _, prefix := range []Class{class, anyPort} {
		if s, ok := c.tables[string(prefix)+what]; ok {
			return s
		}
	}
	var s Setting[[]uint64]
	switch what {
	case "high_limit":
		s.Value = []uint64{0}
	case "sl2vl":
		s.Value = []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}
	default:
		for vl := range uint64(15) {
			var weight uint64
			if (vl == 0) == (what == "vlarb_high") {
				weight = 4
			}
			s.Value = append(s.Value, vl, weight)
		}
	}
	return s
}
