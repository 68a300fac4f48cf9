package reference

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

type host struct {
	*port
	endpoint   sim.Endpoint
	offered    *sim.Offer
	drain      *wire // nil if the host keeps up with its link
	pauses     []sim.Interval
	deliveries []delivery
}

type delivery struct {
	*flight
	at    units.Tick
	never bool // an endless pause holds it up, and so all behind it
}

func newHost(p *port, config *sim.Host, endpoint sim.Endpoint, clock units.Frequency) *host {
	h := &host{port: p, endpoint: endpoint, offered: endpoint.Offer(), pauses: config.Pauses}
	p.withhold = config.Withhold
	if config.Drain != (units.Rate{}) {
		h.drain = &wire{pace: newPace(config.Drain, clock)}
	}
	return h
}

func (h *host) step() {
	h.receive()
	if h.e.now >= h.offered.Next {
		h.endpoint.Advance(h.e.now)
	}
	h.transmit(h)
	h.sampleStalls()
}

func (h *host) receive() {
	h.applyUpdates()
	h.deliver()
	for len(h.unseen) > 0 && h.unseen[0].in.complete() {
		f := h.unseen[0]
		h.unseen = h.unseen[1:]
		stored := h.offer(f)
		if reason := cmp.Or(damage(&f.packet), noRoom(&f.packet, stored), h.foreign(&f.packet)); reason != packet.NotDropped {
			if stored {
				h.free(f)
			}
			h.drop(&f.packet, reason, &h.counters)
			continue
		}
		h.deliveries = append(h.deliveries, h.schedule(f))
		h.deliver()
	}
}

// schedule gives a good packet its delivery time.
func (h *host) schedule(f *flight) delivery {
	drained := func(from units.Tick) units.Tick {
		if h.drain == nil {
			return from
		}
		_, end := h.drain.occupy(from, f.in.size)
		return end.roundedUp()
	}
	at := max(f.tail, drained(f.head))
	for _, pause := range h.pauses {
		if due := edge(at); pause.From <= due && due < pause.Until {
			if pause.Until == units.Never {
				return delivery{flight: f, never: true}
			}
			at = drained(startOf(pause.Until))
		}
	}
	return delivery{flight: f, at: at}
}

func (h *host) delivering() bool { return len(h.deliveries) > 0 && !h.deliveries[0].never }

func (h *host) deliver() {
	for h.delivering() && edge(h.deliveries[0].at) <= h.e.now {
		d := h.deliveries[0]
		h.deliveries = h.deliveries[1:]
		h.free(d.flight)
		h.emit(sim.Deliver, d.packet.VL, sim.Event{Packet: d.packet, Tail: d.at, Level: h.level(d.packet.VL)})
		h.endpoint.Deliver(h.e.now, d.at, &d.packet)
	}
}

func (h *host) next(vl units.VL) (units.Bytes, bool) {
	return h.offered.Length[vl], h.offered.Ready.Has(vl)
}

func (h *host) forced() (units.VL, bool) { return h.offered.Forced.First(), h.offered.Forced != 0 }

func (h *host) send(vl units.VL) {
	var pk packet.Packet
	head := h.wire.nextDataStart(startOf(h.e.now)).roundedUp()
	h.endpoint.Take(h.e.now, vl, head, &pk)
	pk.Sent = head
	if h.down {
		h.wire.space(startOf(h.e.now), h.link.PacketSpacing)
		h.wire.occupy(startOf(h.e.now), pk.Length+h.link.Framing)
		h.discard(&pk, packet.DropInactive, 0)
		return
	}
	h.launch(pk)
}

func (h *host) quiet() bool {
	triedToSend := h.e.now > 0 && h.wire.takesDataIn(h.e.now-1) || h.offered.Ready == 0
	return !h.delivering() && h.offered.Next >= units.Never && triedToSend
}
