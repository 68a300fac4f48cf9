package engine

// The starvation guard. Ports come free on different cycles, so a request can be
// passed over for ever: its input is busy whenever its output is free. Each output
// lane therefore watches one request, in turn. When that one is overdue, the
// output reserves its input and stays idle until the input has a free read port.

// patience is how often a request is passed over for its busy input before it is overdue.
const patience = 3

// overdue reports whether the lane's watched request may reserve its ports. Each
// earlier reservation on the input adds to the wait, so the bar rises with them;
// that bounds the share of time for which an output idles.
func (c *chip) overdue(l *outputLane) bool {
	bar := patience * int32(len(c.ports))
	return l.passed >= bar && l.passed >= bar*(1+c.ports[l.watched].reservations)
}

func (c *chip) reserve(out, in *switchPort) {
	out.state = reserving
	c.wanted.Clear(int(out.index))
	in.reservers.Set(int(out.index))
	in.reservations++
	c.reserved.Set(int(in.index))
}

// matchReservations gives each readable input to one of the outputs that reserved it.
func (c *chip) matchReservations() {
	c.scratch.And(&c.reserved, &c.readable)
	for i := range c.scratch.All {
		in := &c.ports[i]
		o := in.reservers.From(int(in.reserverFrom))
		in.reserverFrom = uint8(o + 1)
		in.reservers.Clear(o)
		if in.reservations--; in.reservations == 0 {
			c.reserved.Clear(i)
		}
		c.ports[o].partner = uint8(i)
		c.unmatched.Clear(i)
		c.allocator.Withdraw(i)
		c.winners.Set(o)
	}
}

// watch updates the guard for a match whose request is still queued.
func (c *chip) watch(out *switchPort) {
	picked := &out.vl(out.pickedVL).output
	if picked.requests.From(int(picked.watched)) == int(out.partner) {
		picked.watched, picked.passed = out.partner+1, 0
	} else {
		c.pass(picked)
	}
	// Losing to the tables is no pass, and a reservation passes nobody.
	if out.state != reserving {
		for vl := range (out.requested & out.open &^ out.offered).All {
			c.pass(&out.vl(vl).output)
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
