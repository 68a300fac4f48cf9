package link

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// A packet that is lost, or overruns its buffer, has spent credit that nobody returns. The next intact update shows that, and the receiver gives it back.

// Lost implements Sender.
func (c *Credits) Lost(now units.Cycle, vl units.VL, length units.Bytes, bitError bool) {
	c.lost[vl] += uint16(c.lanes[vl].blocks(length))
	if bitError {
		c.KeepAlive(now, vl)
	}
}

// Overran notes a packet that has found no room on a data VL. The updates up to this cycle must have been read.
func (c *Credits) Overran(vl units.VL, length units.Bytes) {
	c.overrun[vl] += c.lanes[vl].blocks(length)
	c.port.observe()
}

// awaitRepair notes an overrun, and has the updates that are on their way read in the cycles of their arrival.
func (c *Credits) awaitRepair(now units.Cycle, vl units.VL, length units.Bytes) {
	if vl == units.VL15 {
		return
	}
	if l := c.lane(vl); l.hasNews() { // it may have borrowed
		c.scheduleUpdate(now, vl, l)
	}
	c.Read(now)
	c.Overran(vl, length)
	for n := c.unread.read; n != c.unread.seen; n++ {
		c.port.WakeReceiver(c.unread.at(n).Due)
	}
}

// repairs reports whether an intact update will give credit back.
func (c *Credits) repairs(u Message) bool {
	return u.Lost != c.repaired[u.VL&15] || c.overrun[u.VL&15] != 0
}

// ControlSent implements Signalling.
func (c *Credits) ControlSent(now units.Cycle, m Message) Message {
	if m.Damaged {
		c.damagedUpdates++
		c.KeepAlive(now, m.VL)
	} else {
		c.damagedUpdates = 0
	}
	m.Lost = c.lost[m.VL]
	return m
}

// KeepAlive implements Signalling. It makes a VL's update due at the next multiple of the keep-alive time, unless the link seems dead.
func (c *Credits) KeepAlive(now units.Cycle, vl units.VL) {
	if every := max(c.port.Timing.config.Errors.KeepAlive, 1); c.damagedUpdates < sim.MaxLostUpdates {
		c.forceUpdate((now/every+1)*every, vl)
	}
}

// LinkUp implements Signalling. The updates stand for the exchange that starts a link.
func (c *Credits) LinkUp(now units.Cycle) {
	for vl := range c.port.DataVLs.All {
		c.forceUpdate(now, vl)
	}
}

// examine counts an update that is damaged, or repairs the credit that an intact one shows to be lost, and tells the probe.
// It reports whether the update is intact.
func (c *Credits) examine(now units.Cycle, u Message) bool {
	p, l := c.port, &c.lanes[u.VL]
	reason, repaired := packet.NotDropped, units.Blocks(0)
	if u.Damaged {
		reason = packet.DropBadCRC
		CountDrop(reason, &p.Counters, &p.Counters)
		p.Counters.PortRcvBadLinkPkts++
	} else if c.repairs(u) {
		repaired = units.Blocks(u.Lost-c.repaired[u.VL]) + c.overrun[u.VL]
		c.repaired[u.VL], c.overrun[u.VL] = u.Lost, 0
		p.Counters.PortRcvRepairedBlocks += uint64(repaired)
		l.input.Repair(repaired)
		if l.hasNews() {
			c.scheduleUpdate(now, u.VL, l)
		}
	}
	if p.Group.Probing {
		e := p.Event(now, sim.CreditIn, u.VL)
		e.FCCL, e.Level, e.Reason = uint16(u.FCCL), units.Bytes(repaired)<<l.shift, reason
	}
	return !u.Damaged
}
