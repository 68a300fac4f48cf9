package share

import (
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// Evidence is a set of the bad arbiters that a trace had enough competition to show.
type Evidence uint8

// The kinds of evidence.
const (
	Turns     Evidence = 1 << iota // strict priority among the VLs of one table
	Weights                        // plain round robin among the VLs of one table
	HighTable                      // plain round robin over the VLs of both tables
	HighLimit                      // a high table that never lets the low one send
)

// Findings says how hard a trace has tested the arbiters of a switch.
type Findings struct {
	Evidence Evidence
	Contests int64   // the times that a VL and a rival both stayed ready for longer than the VL's tolerance
	Closest  float64 // the most of its tolerance that any VL was kept waiting; beyond 1 the rule is broken

	busyInputs bool // VLs competed while their inputs had other work
	blunted    bool // the tables gave a VL more than round robin would, and the core's guarantee did not
}

// contest is the bytes that an output has sent while a VL and some rival were both ready throughout.
type contest struct{ sameTable, otherTable units.Bytes }

// weigh notes the evidence that a packet adds for a ready VL.
func (o *output) weigh(vl units.VL, ready units.VLMask, length units.Bytes, f *Findings) {
	l, high := &o.lanes[vl], o.tables.high.Has(vl)
	same, other := o.tables.low&^o.tables.high, o.tables.high
	if high {
		same, other = other, same
	}
	// lasts extends a contest, and reports whether starving the VL, or giving it just one packet a round, would have shown.
	lasts := func(bytes *units.Bytes, rivals units.VLMask) (starving, roundRobin bool) {
		if rivals &= ready &^ vl.Mask(); rivals == 0 || l.atPins.share == 0 {
			*bytes = 0
			return false, false
		}
		*bytes += length
		over := float64(*bytes) - l.atPins.delay - float64(o.mix.longest())
		if over <= 0 {
			return false, false
		}
		if over <= float64(length) {
			f.Contests++
		}
		equal := o.equalShare(vl, ready)
		f.blunted = f.blunted || l.atPins.share <= equal && equal < l.tablesShare
		return true, l.atPins.share*over > equal*float64(*bytes)+float64(o.mix[vl].longest)
	}
	starving, roundRobin := lasts(&l.sameTable, same)
	f.note(Turns, starving)
	f.note(Weights, roundRobin && ready&other == 0)
	starving, roundRobin = lasts(&l.otherTable, other)
	f.note(HighTable, high && roundRobin)
	f.note(HighLimit, !high && starving)
}

// equalShare returns the most that a VL gets if the ready VLs send a packet each in turn.
func (o *output) equalShare(vl units.VL, ready units.VLMask) float64 {
	round := o.mix[vl].longest
	for rival := range (ready &^ vl.Mask()).All {
		round += o.mix[rival].shortest
	}
	return float64(o.mix[vl].longest) / float64(round)
}

func (f *Findings) note(e Evidence, holds bool) {
	if holds {
		f.Evidence |= e
	}
}

// report says which of the wanted evidence is lacking, and why.
func (f *Findings) report(wanted Evidence, r *judge.Report) {
	why := "VLs never competed for an output for long enough"
	switch {
	case f.blunted:
		why = "with these packets the chip's egress queues or other inner buffers are too small, or its core too slow, to keep a VL ready for its whole turn"
	case f.busyInputs && f.Contests == 0:
		why = "wherever VLs competed for long, their inputs had other packets that could hold them up"
	}
	if wanted != 0 && f.Contests == 0 {
		r.Skip("VL shares", why)
		return
	}
	for _, part := range []struct {
		Evidence
		name string
	}{{Weights, "VL weights"}, {HighTable, "the high table's priority"}, {HighLimit, "the high limit"}} {
		if wanted&^f.Evidence&part.Evidence != 0 {
			r.Skip(part.name, why)
		}
	}
}

// testable returns the evidence that some traffic could give about these tables.
func (t *tables) testable() (e Evidence) {
	for _, entries := range []table{t.High, t.Low} {
		var weights [16]int
		for _, entry := range entries {
			weights[entry.VL] += int(entry.Weight)
		}
		vls := entries.vls()
		for vl := range (vls &^ vls.First().Mask()).All {
			e |= Turns
			if weights[vl] != weights[vls.First()] {
				e |= Weights
			}
		}
	}
	if low := t.low &^ t.high; t.high != 0 && low != 0 {
		if t.HighLimit > 0 || low&(low-1) != 0 { // with limit 0, the two tables take turns
			e |= HighTable
		}
		if t.HighLimit != noHighLimit {
			e |= HighLimit
		}
	}
	return e
}
