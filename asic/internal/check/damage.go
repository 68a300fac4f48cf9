package check

import (
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const lost = packet.BadHeader | packet.Cut

// losses is a receiver's books of what did not reach one VL.
type losses struct {
	seen, lost, repaired int64 // blocks
	spoiled              bool  // a header since the sender's last update, or that update
	claims               queue[claim]
}

// claim is what an update says of the packets before it. One of those may be seen
// later in the same cycle, so it is judged when all have been.
type claim struct {
	sent, repaired     int64
	damaged, keepAlive bool
}

func (p *port) down(now units.Cycle) bool { return sim.Upcoming(p.outages, now).From <= now }

// replays returns the most replays that fit in the ticks that something spends on the wire beyond the whole
// ticks of its bytes. Its ends are rounded, so a replay of one tick may be counted that did not happen.
func (p *port) replays(extra units.Tick) int64 {
	replay := units.Tick(p.link.Errors.Replay) * p.link.Errors.Unit
	if replay == 0 {
		return 0
	}
	return int64(min(max(extra/replay, 0), sim.MaxReplays))
}

// risk returns the damage that bit errors may do to what was sent with so many replays.
func (p *port) risk(replays int64) packet.Flags {
	switch errors := &p.link.Errors; {
	case errors.Unit == 0, errors.Replay > 0 && replays < sim.MaxReplays:
		return 0
	case errors.Replay > 0:
		return packet.BadCRC
	}
	return packet.BadCRC | packet.BadHeader
}

// launch returns the event's packet as it must arrive, but for the flags that it may gain.
func (c *Checker) launch(p *port, risk packet.Flags) flight {
	e := c.event
	f := flight{e.Packet, e.Head + p.delay, e.Tail + p.delay, risk}
	if e.Packet.Flags&lost != 0 {
		c.fail("it is lost before it has left")
	}
	switch outage := sim.Upcoming(p.outages, e.Cycle).From; {
	case f.tail.Edge() < outage:
	case (f.head + c.wholeTicks(p, lrhLength)).Edge() >= outage:
		f.packet.Flags |= packet.Cut
	default:
		f.packet.Flags |= packet.BadCRC
	}
	return f
}

// land takes the event's packet off the wire, or fails.
func (c *Checker) land(p *port) bool {
	e := c.event
	if !p.inbound.empty() {
		f := p.inbound.front()
		flags := f.packet.Flags
		f.packet.Flags = e.Packet.Flags
		if f.packet == e.Packet && f.head == e.Head && f.tail == e.Tail {
			if got := e.Packet.Flags; got|f.risk != flags|f.risk || flags&^got != 0 || got&(packet.BadHeader|packet.BadCRC) == packet.BadHeader {
				c.fail("it has flags %#x, where its link's errors and outages explain %#x and may add %#x", uint16(got), uint16(flags), uint16(f.risk))
			}
			p.inbound.pop()
			return true
		}
	}
	c.fail("it is not the next packet on the wire, as that was sent")
	return false
}

// excuse judges an update without news, and reports whether it can only be a keep-alive.
func (c *Checker) excuse(p *port, last units.Cycle) (keepAlive bool) {
	now, errors := c.event.Cycle, &p.link.Errors
	if i := sort.Search(len(p.outages), func(i int) bool { return p.outages[i].Until > now }); i > 0 && last < p.outages[i-1].Until {
		return false
	}
	if errors.Unit == 0 || now-now%errors.KeepAlive <= last {
		c.fail("the update brings no new credit")
	}
	return true
}

// repair books an update that has arrived.
func (c *Checker) repair(p *port, u *update) {
	e, l := c.event, &p.lanes[u.vl]
	damaged, blocks := e.Reason != packet.NotDropped, int64(e.Level/p.link.CreditBlock)
	switch {
	case damaged && (e.Reason != packet.DropBadCRC || !u.atRisk):
		c.fail("the update is damaged (%s) where no bit error can do that", e.Reason)
	case damaged && e.Level != 0:
		c.fail("a damaged update repairs credit")
	case e.Level < 0 || e.Level%p.link.CreditBlock != 0:
		c.fail("the update repairs %d bytes, which is no number of blocks", e.Level)
	}
	l.received += blocks
	l.repaired += blocks
	l.claims.push(claim{u.sent, l.repaired, damaged, u.keepAlive})
	c.settle(l)
}

// count books a packet that was seen on a data VL.
func (c *Checker) count(l *lane, blocks int64) {
	flags := c.event.Packet.Flags
	l.seen += blocks
	if flags&lost != 0 {
		l.lost += blocks
		l.spoiled = l.spoiled || flags&packet.BadHeader != 0
	}
	c.settle(l)
}

func (c *Checker) settle(l *lane) {
	for !l.claims.empty() && l.claims.front().sent <= l.seen {
		u := l.claims.front()
		switch {
		case !u.damaged && u.repaired != l.lost:
			c.fail("credit is not conserved: updates have repaired %d blocks, and %d were lost", u.repaired, l.lost)
		case u.keepAlive && !l.spoiled:
			c.fail("a keep-alive came, and nothing was lost since the update before it")
		}
		l.spoiled = u.damaged
		l.claims.pop()
	}
}

// lossReason returns why a packet with these flags is lost, if it is.
func lossReason(flags packet.Flags) packet.Drop {
	switch {
	case flags&packet.Cut != 0:
		return packet.DropLinkDown
	case flags&packet.BadHeader != 0:
		return packet.DropBadHeader
	}
	return packet.NotDropped
}

// judgeEnd holds a drop or a delivery to the damage with which the packet came, and to the host's pauses.
func (c *Checker) judgeEnd(s *stay) {
	e := c.event
	switch loss := lossReason(s.flags); {
	case e.Kind == sim.Drop && e.Reason != loss && (loss != packet.NotDropped || e.Reason == packet.DropLinkDown || e.Reason == packet.DropBadHeader):
		c.fail("it is dropped for %s, and what it lost on the wire is %s", e.Reason, loss)
	case e.Kind == sim.Drop && e.Reason == packet.DropBadCRC && s.flags&packet.BadCRC == 0:
		c.fail("it is dropped for its VCRC, which is right")
	case e.Kind != sim.Deliver || c.network.IsSwitch(e.Node):
	case s.flags&(packet.BadCRC|packet.BadEnd) != 0:
		c.fail("it is delivered damaged")
	case sim.Upcoming(c.network.Hosts[int(e.Node)-len(c.network.Switches)].Pauses, e.Cycle).From <= e.Cycle:
		c.fail("it is delivered in a pause")
	}
}
