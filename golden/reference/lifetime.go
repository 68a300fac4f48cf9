package reference

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const stalledLifetimes = 8

// ageing is what an output VL keeps for the head-of-queue lifetime.
type ageing struct {
	firstSince   units.Cycle // when the first packet of the egress queue became so
	timeouts     int         // since it last sent
	stalledUntil units.Cycle // the first cycle out of the VLStalled state
}

func (o *output) hasLifetime() bool { return o.switchLifetime > 0 || o.hoqLifetime > 0 }

// overAge reports whether a packet that is granted now goes without taking a transfer's time.
func (o *output) overAge(pc *packetCopy) bool {
	now := o.e.now
	return o.switchLifetime > 0 && now >= edge(pc.head)+o.switchLifetime && now > edge(pc.tail) && pc.queue.vl != units.VL15
}

// discardGranted discards a granted packet, and gives its room back.
func (o *output) discardGranted(pc *packetCopy, reason packet.Drop) {
	pk := o.depart(pc)
	o.giveBack(pc)
	o.discard(pk, reason, pc.queue.taken)
}

// purge discards what the egress queues may not keep.
func (o *output) purge() {
	for _, q := range o.queues {
		for len(q.egress) > 0 {
			reason := o.expiry(q)
			if reason == packet.NotDropped {
				break
			}
			o.discardGranted(o.dequeue(q), reason)
			if reason != packet.DropHOQLifetime {
				continue
			}
			q.timeouts++
			if q.timeouts == o.settings.Lifetimes.StallCount {
				q.timeouts, q.stalledUntil = 0, o.e.now+stalledLifetimes*o.hoqLifetime
			}
		}
	}
}

// expiry is the reason, if there is one, to discard the first packet of an egress queue.
func (o *output) expiry(q *queue) packet.Drop {
	switch now := o.e.now; {
	case o.down:
		return packet.DropInactive
	case q.vl == units.VL15:
		return packet.NotDropped
	case now < q.stalledUntil:
		return packet.DropVLStalled
	case o.switchLifetime > 0 && !q.egress[0].fromEngine() && now >= edge(q.egress[0].head)+o.switchLifetime:
		return packet.DropSwitchLifetime
	case o.hoqLifetime > 0 && now >= q.firstSince+o.hoqLifetime:
		return packet.DropHOQLifetime
	}
	return packet.NotDropped
}
