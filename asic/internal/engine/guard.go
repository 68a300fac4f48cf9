package engine

import "github.com/ibchip/ibchip/internal/mask"

// The starvation guard. Ports come free on different cycles, so a request can be
// passed over for ever: its input is busy whenever its output is free. Each output
// lane therefore watches one request, in turn. When that one is overdue, the
// output reserves its input and stays idle until the input has a free read port.

// patience is how often a request is passed over for its busy input before it is overdue.
const patience = 3

// reservations is the outputs that have reserved one input.
type reservations struct {
	outputs mask.Mask
	count   int32
	from    uint8
}

// overdue reports whether the lane's watched request may reserve its ports. Each
// earlier reservation on the input adds to the wait, so the bar rises with them;
// that bounds the share of time for which an output idles.
func (c *chip) overdue(l *outputLane) bool {
	return l.passed >= c.bar && l.passed >= c.bar*(1+c.guards[l.watched].count)
}

func (c *chip) reserve(out *switchPort, in uint8) {
	out.reserving = true
	c.idle.Clear(int(out.index))
	c.guards[in].outputs.Set(int(out.index))
	c.guards[in].count++
	c.reserved.Set(int(in))
	c.awaited.Set(int(in))
}

// matchReservations gives each readable input to one of the outputs that reserved it.
func (c *chip) matchReservations() {
	var inputs mask.Mask
	inputs.And(&c.reserved, &c.readable)
	for i := range inputs.All {
		r := &c.guards[i]
		o := r.outputs.From(int(r.from))
		r.from = uint8(o + 1)
		r.outputs.Clear(o)
		r.count--
		if r.count == 0 {
			c.reserved.Clear(i)
		}
		c.ports[o].partner = uint8(i)
		c.unmatched.Clear(i)
		if c.narrow == nil {
			c.allocator.Withdraw(i)
		}
		c.winners.Set(o)
		c.unpark() // the input's bar has come down
	}
}

// watch updates the guard for a match whose request is still queued.
func (c *chip) watch(out *switchPort) {
	picked := out.output(out.pickedVL)
	if picked.requests.From(int(picked.watched)) == int(out.partner) {
		picked.watched, picked.passed = out.partner+1, 0
	} else {
		c.pass(picked)
	}
	// Losing to the tables is no pass, and a reservation passes nobody.
	if !out.reserving {
		for vl := range (out.requested & out.open &^ out.offered).All {
			c.pass(out.output(vl))
		}
	}
}

func (c *chip) pass(l *outputLane) {
	watched := l.requests.From(int(l.watched))
	l.watched = uint8(watched)
	if c.unmatched.Has(watched) {
		l.passed++ // a fair loss, which every allocator deals out
	} else {
		l.passed += int32(len(c.ports))
	}
}
