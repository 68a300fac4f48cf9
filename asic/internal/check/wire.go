package check

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// lost are the flags of a packet whose header never reached the receiver whole.
const lost = packet.BadHeader | packet.Cut

// flight is a packet on a wire, as it must arrive.
type flight struct {
	packet     packet.Packet
	head, tail units.Tick
	risk       packet.Flags // that bit errors may add
}

// ticks returns the time of n bytes on the link.
func (p *port) ticks(n units.Bytes) float64 {
	return float64(n) * 8 / p.Link.Rate.Gbps() * float64(p.network.Clock) / float64(units.GHz) * float64(units.TicksPerCycle)
}

// wholeTicks rounds that time up. The margin is for the float's own error.
func (p *port) wholeTicks(n units.Bytes) units.Tick {
	return units.Tick(math.Ceil(p.ticks(n) * (1 - 1e-14)))
}

func (p *port) transmit() {
	e := p.event
	f := flight{e.Packet, e.Head + p.Delay, e.Tail + p.Delay, p.occupyWire(e.Packet.Length)}
	if e.Packet.Flags&lost != 0 {
		p.fail("it is lost before it has left")
	}
	p.checkSpacing()
	switch outage := sim.Upcoming(p.Outages, e.Cycle).From; {
	case f.tail.Edge() < outage:
	case (f.head + p.wholeTicks(portmap.LRHLength)).Edge() >= outage:
		f.packet.Flags |= packet.Cut
	default:
		f.packet.Flags |= packet.BadCRC
	}
	p.peer.inbound.push(f)
	p.node.core.transmit(p)
	p.spendCredit()
}

// checkSpacing judges the start of a data packet. Heads are rounded up, which can cost a tick.
func (p *port) checkSpacing() {
	head := p.event.Head
	if head < p.spacedUntil {
		p.fail("it starts at tick %d, and the packet spacing of %d bytes lasts until %d", head, p.Link.PacketSpacing, p.spacedUntil)
	}
	p.spacedUntil = head + p.wholeTicks(p.Link.PacketSpacing) - 1
}

// occupyWire judges the timing of a packet or an update, and returns the damage that bit errors may do to it.
func (p *port) occupyWire(length units.Bytes) packet.Flags {
	e, want := p.event, p.ticks(length+p.Link.Framing)
	replays := p.replays(e.Tail - e.Head - units.Tick(want*(1+1e-14)))
	replayed := units.Tick(replays*p.Link.Errors.Replay) * p.Link.Errors.Unit
	switch {
	case p.Down(e.Cycle):
		p.fail("it is sent on a link that is down")
	case e.Head < p.wireFree:
		p.fail("it starts at tick %d on a wire that is busy until %d", e.Head, p.wireFree)
	case e.Head < e.Cycle.Tick() || e.Head > (e.Cycle+1).Tick():
		p.fail("it starts at tick %d, outside its cycle", e.Head)
	case math.Abs(float64(e.Tail-e.Head-replayed)-want) >= 1:
		p.fail("it takes %d ticks on the wire, and its bytes take %.1f and its replays %d", e.Tail-e.Head, want, replayed)
	}
	p.wireFree = e.Tail
	return p.risk(replays)
}

// replays returns how many link-level retransmissions fit in a packet's extra time on the wire.
// Head and tail are rounded, so a replay of one tick may be counted that did not happen.
func (p *port) replays(extra units.Tick) int64 {
	replay := units.Tick(p.Link.Errors.Replay) * p.Link.Errors.Unit
	if replay == 0 {
		return 0
	}
	return int64(min(max(extra/replay, 0), sim.MaxReplays))
}

// risk returns the damage that bit errors may do to what was sent with so many replays.
func (p *port) risk(replays int64) packet.Flags {
	switch errors := &p.Link.Errors; {
	case errors.Unit == 0, errors.Replay > 0 && replays < sim.MaxReplays:
		return 0
	case errors.Replay > 0:
		return packet.BadCRC
	}
	return packet.BadCRC | packet.BadHeader
}

// takeOffWire matches a received packet with the next one on the wire, and reports whether they are the same.
func (p *port) takeOffWire() bool {
	e := p.event
	var f flight
	if !p.inbound.empty() {
		f = *p.inbound.front()
	}
	sent, got := f.packet.Flags, e.Packet.Flags
	f.packet.Flags = got
	if p.inbound.empty() || f.packet != e.Packet || f.head != e.Head || f.tail != e.Tail {
		p.fail("it is not the next packet on the wire, as that was sent")
		return false
	}
	p.inbound.pop()
	if got|f.risk != sent|f.risk || sent&^got != 0 || got&(packet.BadHeader|packet.BadCRC) == packet.BadHeader {
		p.fail("it has flags %#x, where its link's errors and outages explain %#x and may add %#x", uint16(got), uint16(sent), uint16(f.risk))
	}
	seen := float64(e.Tail) // by a host; a switch acts on the LRH
	if p.Chip != nil {
		seen = float64(e.Head) + p.ticks(portmap.LRHLength)
	}
	if float64(e.Cycle.Tick()) < seen-0.01 {
		p.fail("it is seen before its bytes, which are in at tick %.0f", seen)
	}
	return true
}
