package link

import (
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// A packet that is shorter than its link's packet spacing is followed by idles. The port's wire
// is held through them, so the next data packet needs no check. Only flow-control packets go between.

// idles is the time after a short packet. Each wire stands for the exact time at which it ends.
type idles struct {
	from, until serdes.Wire
}

// Idling reports whether the packet spacing holds data packets back for the whole of a cycle.
func (p *Port) Idling(now units.Cycle) bool { return now < p.idlesEnd }

// inIdles reports whether the wire is held only by idles, and by no packet that came after them.
func (p *Port) inIdles() bool { return p.wire == p.idles.until && p.wire != p.idles.from }

// FreeForControl reports whether a flow-control packet can start in this cycle, on a free wire or in its idles.
func (p *Port) FreeForControl(now units.Cycle) bool {
	return p.FreeAt <= now || now <= p.idlesEnd && p.inIdles() && p.idles.from.Free().Cycle() <= now
}

// finishPacket ends the sending of a packet that is observed or short. Idles follow a short one, and replays take up some or all of them.
func (p *Port) finishPacket(now units.Cycle, t *Transit) {
	if t.Length >= p.Timing.unspaced {
		p.observePacket(now, t)
		return
	}
	p.spaceAfter(t.Length)
	p.idleBytes[t.VL&15] += p.Timing.unspaced - t.Length
	if p.observed {
		p.observePacket(now, t)
	}
	p.holdForIdles()
}

// spaceAfter notes the earliest start of the next data packet, given the short one that has just gone on the wire.
func (p *Port) spaceAfter(length units.Bytes) {
	p.idles.until = p.wire
	p.idles.until.Send(0, p.Timing.unspaced-length)
	p.idlesEnd = p.idles.until.Free().Cycle()
}

// holdForIdles holds the wire for what is left of the idles, after the last packet and its replays.
func (p *Port) holdForIdles() {
	p.idles.from = p.wire
	p.wire.WaitFor(p.idles.until)
	p.FreeAt = p.wire.Free().Cycle()
}

// sendInIdles sends a flow-control packet in place of some of the idles. It may outlast them.
func (p *Port) sendInIdles(now units.Cycle, m Message) {
	p.wire = p.idles.from
	p.SendControl(now, m)
	p.holdForIdles()
}

// UseIdles ends the transmit stage of a cycle in which the port is Idling. It sends the flow-control packets
// that are due, and wakes the stage for the next, if that can start before the idles end.
func (p *Port) UseIdles(now units.Cycle) {
	for !p.Down && p.inIdles() {
		if next := max(p.ControlAt, p.idles.from.Free().Cycle()); next > now {
			if p.Idling(next) {
				p.WakeTransmitter(next)
			}
			return
		}
		if m, due := p.Flow.NextControl(now); due {
			p.SendControl(now, m)
		}
	}
}

// controlStart returns a cycle before which a flow-control packet that falls due in another cannot start.
func (p *Port) controlStart(due units.Cycle) units.Cycle {
	if due >= p.FreeAt || p.Idling(due) {
		return due
	}
	return p.FreeAt
}
