package share

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// tally is a bag of numbers that knows whether they are all the same, which is when they have no variance.
type tally struct{ count, sum, squares int64 }

func (t *tally) add(x, sign int64) {
	t.count += sign
	t.sum += sign * x
	t.squares += sign * x * x
}

func (t *tally) mixed() bool { return t.count*t.squares != t.sum*t.sum }

// input knows when an input's packets may wait for something other than their output's arbiter.
type input struct {
	byVL     bool      // its read port does not follow the tables, so VLs of one output compete for it too
	bound    tally     // where its copies go
	lanes    [16]tally // likewise by input VL, which may be one FIFO
	mixed    int       // lanes that are
	optional int       // copies that may have been dropped
	// rubbish is the time to read out the dropped packets that may still be queued.
	rubbish units.Cycle
	// busyUntil is when it was last done with a packet that could hold up others.
	busyUntil units.Cycle
}

// busy reports whether the input may have kept a packet from its output in this cycle or later.
func (in *input) busy(since units.Cycle) bool { return in.tangled() || in.busyUntil > since }

func (in *input) tangled() bool {
	return in.bound.mixed() || in.mixed > 0 || in.optional > 0 || in.rubbish > 0
}

func (in *input) count(p *judge.Packet, to fate.Lane, sign int) {
	port := int64(to.Port) * 16
	lane := &in.lanes[p.From.VL]
	if lane.mixed() {
		in.mixed--
	}
	lane.add(port+int64(to.VL), int64(sign))
	if lane.mixed() {
		in.mixed++
	}
	if in.byVL {
		port += int64(to.VL)
	}
	in.bound.add(port, int64(sign))
	if p.Optional {
		in.optional += sign
	}
}

// remove takes away a copy that is gone by a cycle.
func (in *input) remove(p *judge.Packet, to fate.Lane, by units.Cycle) {
	if in.tangled() {
		in.busyUntil = max(in.busyUntil, by)
	}
	in.count(p, to, -1)
	in.clear()
}

// discard notes a packet that is dropped, and takes so long to read. It may wait behind any other packet of the input.
func (in *input) discard(by, takes units.Cycle) {
	in.busyUntil = max(in.busyUntil, by)
	in.rubbish += takes
	in.clear()
}

func (in *input) clear() {
	if in.bound.count == 0 {
		in.busyUntil += in.rubbish
		in.rubbish = 0
	}
}
