package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

type vlSet [16]bool

// words counts 4-byte words.
type words int64

const (
	wordsPerWeight = 16
	wordsPerLimit  = 1024
	noHighLimit    = 255
)

type table struct {
	entries []sim.VLWeight
	current int
	left    words
}

func (t *table) load(entry int) {
	t.current, t.left = entry, wordsPerWeight*words(t.entries[entry].Weight)
}

func (t *table) lists(ready vlSet) bool {
	return slices.ContainsFunc(t.entries, func(e sim.VLWeight) bool { return ready[e.VL] })
}

// arbiter is the VL arbiter.
type arbiter struct {
	high, low table
	highLimit uint8
	allowance words
	listed    vlSet
}

// choice is a pick that has not been charged.
type choice struct {
	vl      units.VL
	high    bool
	entry   int
	movedOn bool
}

func newArbiter(tables sim.VLArb, vls int) arbiter {
	a := arbiter{highLimit: tables.HighLimit, allowance: wordsPerLimit * words(tables.HighLimit)}
	usable := func(entries []sim.VLWeight) (t table) {
		for _, e := range entries {
			if e.Weight > 0 && int(e.VL) < vls {
				t.entries = append(t.entries, e)
				a.listed[e.VL] = true
			}
		}
		if len(t.entries) > 0 {
			t.load(0)
		}
		return t
	}
	a.high, a.low = usable(tables.High), usable(tables.Low)
	return a
}

func (a *arbiter) table(high bool) *table {
	if high {
		return &a.high
	}
	return &a.low
}

// pick needs a ready VL that is listed.
func (a *arbiter) pick(ready vlSet) choice {
	high := a.high.lists(ready) && (a.allowance >= 0 || !a.low.lists(ready))
	t := a.table(high)
	if vl := t.entries[t.current].VL; t.left > 0 && ready[vl] {
		return choice{vl: vl, high: high, entry: t.current}
	}
	entry := firstFrom(t.current+1, len(t.entries), func(i int) bool { return ready[t.entries[i].VL] })
	return choice{vl: t.entries[entry].VL, high: high, entry: entry, movedOn: true}
}

func (a *arbiter) charge(c choice, length units.Bytes) {
	pktLen := words(length / 4)
	if !c.high || a.allowance < 0 {
		a.allowance = wordsPerLimit * words(a.highLimit)
	}
	if c.high && a.highLimit != noHighLimit {
		a.allowance -= pktLen
	}
	t := a.table(c.high)
	if c.movedOn {
		t.load(c.entry)
	}
	t.left -= pktLen
}

const none = -1

// firstFrom returns the first of n places that is ok, going round from a pointer, or none.
func firstFrom(pointer, n int, ok func(int) bool) int {
	for i := range n {
		if place := (pointer + i) % n; ok(place) {
			return place
		}
	}
	return none
}
