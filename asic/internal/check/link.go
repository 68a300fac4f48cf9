package check

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// lane is the books of one VL of a port, in blocks that never wrap.
type lane struct {
	sent, limit                int64 // as a sender
	used, received, advertised int64 // as a receiver
	loop                       int64 // the largest credit loop of the packets that it has received, if it borrows
	overdrawn                  bool  // its sender was told to ignore credit
	lastUpdate                 units.Cycle
	losses
}

type flight struct {
	packet     packet.Packet
	head, tail units.Tick
	risk       packet.Flags // that bit errors may add
}

type update struct {
	vl                units.VL
	limit, sent       int64
	tail              units.Tick
	atRisk, keepAlive bool
}

const (
	counterRange = 4096
	updateLength = 6
	lrhLength    = 8
)

func (p *port) operational(vl units.VL) bool { return int(vl) < p.link.VLs || vl == units.VL15 }

func (p *port) block(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return sim.MinCreditBlock
	}
	return p.link.CreditBlock
}

func (p *port) blocks(pk *packet.Packet) int64 {
	return int64(units.BlocksOf(pk.Length, p.block(pk.VL)))
}

func (p *port) capacity(vl units.VL) int64 { return int64(p.settings.Input[vl] / p.block(vl)) }

// owed returns the credit limit that a VL's free space stands for.
func (p *port) owed(vl units.VL) int64 {
	l := &p.lanes[vl]
	return l.received + min(p.capacity(vl)-l.used, int64(sim.CreditLimit))
}

func (p *port) advertiseFirstCredit() {
	for vl := range units.VL(p.link.VLs) {
		p.lanes[vl].advertised = p.owed(vl)
		p.peer.lanes[vl].limit = p.owed(vl)
	}
}

// ticks returns the time of n bytes on a port's link.
func (c *Checker) ticks(p *port, n units.Bytes) float64 {
	return float64(n) * 8 / p.link.Rate.Gbps() * float64(c.network.Clock) / float64(units.GHz) * float64(units.TicksPerCycle)
}

// wholeTicks rounds that time up. The margin is for the float's own error.
func (c *Checker) wholeTicks(p *port, n units.Bytes) units.Tick {
	return units.Tick(math.Ceil(c.ticks(p, n) * (1 - 1e-14)))
}

// occupyWire returns the damage that bit errors may do to what is sent.
func (c *Checker) occupyWire(p *port, length units.Bytes) packet.Flags {
	e, want := c.event, c.ticks(p, length+p.link.Framing)
	replays := p.replays(e.Tail - e.Head - units.Tick(want*(1+1e-14)))
	replayed := units.Tick(replays*p.link.Errors.Replay) * p.link.Errors.Unit
	switch {
	case p.down(e.Cycle):
		c.fail("it is sent on a link that is down")
	case e.Head < p.wireFree:
		c.fail("it starts at tick %d on a wire that is busy until %d", e.Head, p.wireFree)
	case e.Head < e.Cycle.Tick() || e.Head > (e.Cycle+1).Tick():
		c.fail("it starts at tick %d, outside its cycle", e.Head)
	case math.Abs(float64(e.Tail-e.Head-replayed)-want) >= 1:
		c.fail("it takes %d ticks on the wire, and its bytes take %.1f and its replays %d", e.Tail-e.Head, want, replayed)
	}
	p.wireFree = e.Tail
	return p.risk(replays)
}

func (c *Checker) takeFromHost(p *port) {
	if c.event.Packet.Seq != p.nextSeq {
		c.fail("the host's next packet is number %d", p.nextSeq)
	}
	p.nextSeq++
}

func (c *Checker) transmit(p *port) {
	e := c.event
	p.peer.inbound.push(c.launch(p, c.occupyWire(p, e.Packet.Length)))
	forced := false
	if c.network.IsSwitch(e.Node) {
		c.leaveEgress(p)
	} else {
		forced = e.Packet.Flags&packet.IgnoreCredit != 0
		c.takeFromHost(p)
	}
	if e.VL == units.VL15 || forced && !p.operational(e.VL) {
		return
	}
	l, n := &p.lanes[e.VL], p.blocks(&e.Packet)
	if l.sent+n > l.limit {
		p.peer.lanes[e.VL].overdrawn = true
		if !forced {
			c.fail("it needs %d blocks of credit and has %d", n, l.limit-l.sent)
		}
	}
	l.sent += n
	if int64(e.FCTBS) != l.sent%counterRange {
		c.fail("FCTBS is %d after %d blocks", e.FCTBS, l.sent)
	}
}

func (c *Checker) creditOut(p *port) {
	e := c.event
	atRisk, keepAlive := c.occupyWire(p, updateLength) != 0, false
	l, owed := &p.lanes[e.VL], p.owed(e.VL)
	if c.borrows(p, e.VL) {
		owed = c.borrowedCredit(p)
	}
	switch {
	case int64(e.FCCL) != owed%counterRange:
		c.fail("credit is not conserved: FCCL is %d, where %d blocks received and %d held make it %d",
			e.FCCL, l.received, l.used, owed%counterRange)
	case int64(e.FCTBS) != l.sent%counterRange:
		c.fail("the update's FCTBS is %d after %d blocks", e.FCTBS, l.sent)
	case owed <= l.advertised:
		keepAlive = c.excuse(p, l.lastUpdate)
	}
	l.advertised, l.lastUpdate = owed, e.Cycle
	if tail := e.Tail + p.delay; tail.Edge() < sim.Upcoming(p.outages, e.Cycle).From {
		p.peer.updates.push(update{e.VL, owed, l.sent, tail, atRisk, keepAlive})
	}
}

func (c *Checker) creditIn(p *port) {
	e := c.event
	if p.updates.empty() {
		c.fail("an update arrives that was never sent")
		return
	}
	u := p.updates.front()
	if u.vl != e.VL || u.limit%counterRange != int64(e.FCCL) || u.tail.Edge() != e.Cycle {
		c.fail("FCCL %d arrives, where the next update has FCCL %d for VL %d and arrives in cycle %d",
			e.FCCL, u.limit%counterRange, u.vl, u.tail.Edge())
	}
	c.repair(p, u)
	if e.Reason == packet.NotDropped {
		p.lanes[e.VL].limit = u.limit
	}
	p.updates.pop()
}

func (c *Checker) receive(p *port) {
	e := c.event
	if !c.land(p) {
		return
	}
	seen := float64(e.Tail)
	if c.network.IsSwitch(e.Node) {
		seen = float64(e.Head) + c.ticks(p, lrhLength)
	}
	if now := float64(e.Cycle.Tick()); now < seen-0.01 {
		c.fail("it is seen before its bytes, which are in at tick %.0f", seen)
	}

	s := &stay{arrival: p.arrivals, header: e.Cycle, head: e.Head, tail: e.Tail, vl: e.VL, flags: e.Packet.Flags}
	p.arrivals++
	id := identify(&e.Packet)
	s.earlier, p.stored[id] = p.stored[id], s
	if !p.operational(e.VL) {
		return
	}
	l, n := &p.lanes[e.VL], p.blocks(&e.Packet)
	c.count(l, n)
	if s.flags&lost != 0 {
		c.level(p)
		return
	}
	if c.borrows(p, e.VL) {
		l.loop = max(l.loop, c.creditLoop(p, e.Packet.Length))
	}
	borrowed := c.borrows(p, e.VL) && e.Level > units.Bytes(l.used)*p.block(e.VL)
	l.received += n
	if l.used+n <= p.capacity(e.VL) || borrowed {
		s.blocks = n
		l.used += n
	} else if e.VL != units.VL15 && !l.overdrawn {
		c.fail("the buffer overruns: %d of its %d blocks are held, and the packet takes %d", l.used, p.capacity(e.VL), n)
	}
	c.level(p)
}

func (c *Checker) level(p *port) {
	if held := units.Bytes(p.lanes[c.event.VL].used) * p.block(c.event.VL); c.event.Level != held {
		c.fail("the buffer is said to hold %d bytes, and its packets take %d", c.event.Level, held)
	}
}

// leave judges a packet's end in an input buffer, or the refusal of one multicast copy.
func (c *Checker) leave(p *port) {
	e := c.event
	s := c.stay(p)
	switch {
	case s == nil:
		return
	case e.Kind == sim.Drop && e.Packet.DLID.Multicast() && s.blocks > 0 && e.Level == units.Bytes(p.lanes[e.VL].used)*p.block(e.VL):
		return // the packet stays for its other copies
	case e.Kind == sim.Drop && s.requests > 0:
		c.fail("it is dropped after asking for the crossbar")
	case e.Kind == sim.Release && (s.requests == 0 || s.grants < s.requests || s.done != e.Cycle):
		c.fail("it leaves the buffer with %d of %d copies granted, the last done in cycle %d", s.grants, s.requests, s.done)
	case e.Kind != sim.Drop && s.blocks == 0:
		c.fail("it was never stored")
	case s.blocks > 0 && e.Cycle < s.tail.Edge():
		c.fail("it leaves the buffer before its tail is in, at tick %d", s.tail)
	}
	c.judgeEnd(s)
	if e.Kind == sim.Absorb {
		c.absorb(s)
	}
	p.forget(identify(&e.Packet), s)
	p.lanes[e.VL].used -= s.blocks
	c.level(p)
}
