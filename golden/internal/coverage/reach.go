package coverage

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/tables"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// Lengths of packets.
const (
	shortest       = units.Bytes(26) // an LRH, a BTH and the CRCs
	shortestGlobal = shortest + 40
	shortestGroup  = shortestGlobal + 8 // a multicast datagram
	leastMTU       = units.Bytes(256)
)

// slowestLink is the data rate of SDR 1x, in Gb/s.
const slowestLink = 2

// silicon tells chips apart.
type silicon struct {
	ports        int
	clock        units.Frequency
	datapath     units.Bytes
	organisation sim.Organisation
	buffer       units.Bytes // of the first port and VL
	model        bool        // the trace is the model's own
}

// reach is what a chip allows. Tables, cables and hosts do not bound it, since another scenario may set them otherwise.
type reach struct {
	*fate.Chip
	silicon
	lockstep bool

	vls, secondVLs int // the data VLs of the two ports that have the most
	beat           units.Bytes
	block          units.Bytes // the least credit block
	fastest        float64     // link, in Gb/s
	holds          units.Bytes // the most that an input buffer does
	longestIn      units.Bytes // that an input accepts
	longest        units.Bytes // that gets from some port to another
	tightestOut    units.Bytes // the least length beyond which some output refuses a packet
}

func reachOf(chip *fate.Chip, header trace.Header) *reach {
	lockstep := header.Stimulus.Lockstep != ""
	r := &reach{
		Chip: chip, silicon: silicon{len(chip.Ports), chip.Clock, chip.Datapath, chip.Organisation, chip.Ports[0].Input[0], header.Timing != 0 && !lockstep},
		lockstep: lockstep, beat: tables.Beat(chip), block: sim.MaxCreditBlock, tightestOut: sim.LongestVL15,
	}
	core := chip.Longest()
	var longestOut units.Bytes // of the ports so far, like longestIn
	for _, p := range chip.Cabled {
		if p == nil {
			continue
		}
		var in, out units.Bytes
		for vl := range units.VL(p.Link.VLs) {
			holds, sends := units.Bytes(p.Reserve(vl))*p.Block(vl), min(p.Longest(vl), p.Settings.Egress[vl], core[vl])
			in, out = max(in, wholeWords(min(p.Longest(vl), holds))), max(out, wholeWords(sends))
			r.holds, r.tightestOut = max(r.holds, holds), min(r.tightestOut, sends)
		}
		r.longest = max(r.longest, min(in, longestOut), min(out, r.longestIn))
		r.longestIn, longestOut = max(r.longestIn, in), max(longestOut, out)
		r.vls, r.secondVLs = max(r.vls, p.Link.VLs), max(r.secondVLs, min(r.vls, p.Link.VLs))
		r.block, r.fastest = min(r.block, p.Link.CreditBlock), max(r.fastest, p.Link.Rate.Gbps())
	}
	return r
}

// wholeWords rounds down to a length that a packet can have: words of 4 bytes, and the VCRC.
func wholeWords(length units.Bytes) units.Bytes { return (length-2)&^3 + 2 }

// lastBeat returns the bytes in the last beat of a packet.
func (r *reach) lastBeat(length units.Bytes) int { return int((length-1)%r.beat) + 1 }

// What some points need of a chip.
func threePorts(r *reach) bool   { return r.ports > 2 }
func twoVLs(r *reach) bool       { return r.vls > 1 }
func twoBlocks(r *reach) bool    { return r.longest > r.block }
func wholeBlock(r *reach) bool   { return r.longest >= wholeWords(r.block) }
func roomForGRH(r *reach) bool   { return r.longest >= shortestGlobal }
func roomForGroup(r *reach) bool { return r.ports > 2 && r.longest >= shortestGroup }
func tighterOut(r *reach) bool   { return r.longestIn > r.tightestOut }
func beyondMTU(r *reach) bool    { return r.holds >= leastMTU+sim.MaxOverhead+4 }
func twoRates(r *reach) bool     { return r.fastest > slowestLink && r.longest > r.beat }

// What some rules need of a trace. The model's own has no bytes, and neither it nor a run in lock-step has an export.
func design(r *reach) bool   { return !r.model }
func exported(r *reach) bool { return !r.model && !r.lockstep }

// binSet is the bins that a point has on a chip.
type binSet struct {
	of    func(*reach) []bin
	label func(bin) string
}

func pair(format string) func(bin) string {
	return func(b bin) string { return fmt.Sprintf(format, b[0], b[1]) }
}

func single(format string) func(bin) string {
	return func(b bin) string { return fmt.Sprintf(format, b[0]) }
}

// unlike returns each pair of two different numbers, of so many from the first on.
func unlike(first, numbers int) (bins []bin) {
	for i := range numbers * numbers {
		if a, b := i/numbers, i%numbers; a != b {
			bins = append(bins, bin{first + a, first + b})
		}
	}
	return bins
}

var (
	lanes = &binSet{func(r *reach) (bins []bin) {
		for i, settings := range r.Ports {
			for vl, size := range settings.Input {
				if size != 0 && (r.Cabled[i+1] != nil || vl == 0) { // without a link, the port's VLs are not known
					bins = append(bins, bin{i + 1, vl})
				}
			}
		}
		return bins
	}, pair("port %d VL %d")}

	portPairs = &binSet{func(r *reach) []bin { return unlike(1, r.ports) }, pair("port %d to %d")}
	vlPairs   = &binSet{func(r *reach) []bin {
		return slices.DeleteFunc(unlike(0, r.vls), func(b bin) bool { return min(b[0], b[1]) >= r.secondVLs })
	}, pair("VL %d to %d")}

	serviceLevels = &binSet{func(*reach) (bins []bin) {
		for sl := range 16 {
			bins = append(bins, bin{sl})
		}
		return bins
	}, single("SL %d")}

	lastBeats = &binSet{func(r *reach) (bins []bin) {
		for length := shortest; length <= r.longest; length += 4 {
			bins = append(bins, bin{r.lastBeat(length)})
		}
		return bins
	}, single("%d bytes")}
)
