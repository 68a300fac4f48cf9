package link

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// hasNews reports whether a lane's new credit calls for scheduleUpdate.
func (l *creditLane) hasNews() bool { return l.input.Pending() >= l.urgent }

// scheduleUpdate starts the timer for a lane's first new credit, or makes its update due at once when there is enough.
func (c *Credits) scheduleUpdate(now units.Cycle, vl units.VL, l *creditLane) {
	at := now
	l.urgent = neverUrgent
	if l.input.Pending() < c.updateBlocks {
		at, l.urgent = now+c.updateTimeout, c.updateBlocks
	}
	due := &c.updateAt[vl&15]
	*due = min(*due, at)
	c.pending |= vl.Mask()
	if p := c.port; at < p.ControlAt {
		p.ControlAt = at
		p.WakeTransmitter(p.controlStart(at))
	}
}

// forceUpdate makes a VL's update due by a cycle, with or without news.
func (c *Credits) forceUpdate(at units.Cycle, vl units.VL) {
	p := c.port
	c.updateAt[vl], c.pending, p.ControlAt = min(c.updateAt[vl], at), c.pending|vl.Mask(), min(p.ControlAt, at)
	p.WakeTransmitter(p.controlStart(at))
}

// NextControl implements Signalling. It returns the update of the lowest VL that has one due.
func (c *Credits) NextControl(now units.Cycle) (Message, bool) {
	if c.withholds && !c.postponeWithheld(now) {
		return Message{}, false
	}
	vl, next := c.pending.First(), units.Never
	if c.pending&(c.pending-1) != 0 {
		// Every data VL is looked at, so that no branch depends on which are pending.
		chosen, times := units.Never, c.updateAt[:c.dataVLs&15]
		for i := len(times) - 1; i >= 0; i-- {
			other := times[i]
			if other <= now {
				vl, other, chosen = units.VL(i), chosen, other
			}
			next = min(next, other)
		}
	}
	l := &c.lanes[vl&15]
	c.updateAt[vl&15], l.urgent = units.Never, 1
	c.pending, c.port.ControlAt = c.pending&^vl.Mask(), next
	return Message{FCCL: l.input.Advertise(), VL: vl}, true
}

// Withhold replaces the times in which the port sends no updates for some VLs. The cycles before now have been simulated.
func (c *Credits) Withhold(now units.Cycle, times []sim.Withhold) {
	c.withhold, c.withholds = times, len(times) != 0
	for vl := range c.pending.All {
		if c.updateAt[vl] == units.Never { // it was withheld for ever
			c.forceUpdate(now, vl)
		}
	}
}

// postponeWithheld puts off the updates that are due and withheld, and reports whether any is still due.
func (c *Credits) postponeWithheld(now units.Cycle) bool {
	next := units.Never
	for vl := range c.pending.All {
		for _, w := range c.withhold {
			if c.updateAt[vl] <= now && w.VLs.Has(vl) && w.From <= now && now < w.Until {
				c.updateAt[vl] = w.Until
			}
		}
		next = min(next, c.updateAt[vl])
	}
	c.port.ControlAt = next
	return next <= now
}

// unread is the updates towards a port that it has not read, in a ring whose size is a power of two.
type unread struct {
	ring       []Control
	read, seen uint32     // how many have been taken out and put in
	first      [4]Control // the ring's memory, until it grows
}

func (u *unread) at(n uint32) *Control { return &u.ring[n&uint32(len(u.ring)-1)] }

func (u *unread) grow() {
	old := *u
	u.ring = make([]Control, 2*len(old.ring))
	for n := u.read; n != u.seen; n++ {
		*u.at(n) = *old.at(n)
	}
}

// Expect implements Signalling. Credit only grows, so an update need not be read in the
// cycle of its arrival. The port reads them when it runs short, and when they fill their ring.
func (c *Credits) Expect(due units.Cycle, m Message) {
	u, p := &c.unread, c.port
	if int(u.seen-u.read) == len(u.ring) {
		c.makeRoom()
	}
	e := u.at(u.seen)
	e.Due, e.Message = due, m
	p.NewsAt = min(p.NewsAt, due)
	u.seen++
	if p.blocked {
		p.WakeTransmitter(due)
	}
	if p.observed && (p.Group.Probing || m.Damaged || c.repairs(m)) {
		p.WakeReceiver(due)
	}
}

func (c *Credits) makeRoom() {
	c.Read(c.port.now() - 1)
	if u := &c.unread; 2*int(u.seen-u.read) > len(u.ring) {
		u.grow()
	}
}

// Read implements Signalling.
func (c *Credits) Read(now units.Cycle) {
	u, p := &c.unread, c.port
	for ; u.read != u.seen; u.read++ {
		e := u.at(u.read)
		if e.Due > now {
			p.NewsAt = e.Due
			return
		}
		if !p.observed || c.examine(now, e.Message) {
			c.lanes[e.VL&15].fccl = e.FCCL
		}
	}
	p.NewsAt = units.Never
}
