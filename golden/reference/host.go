package reference

import (
	"cmp"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

type host struct {
	*port
	endpoint   model.Endpoint
	offered    *model.Offer
	drain      *wire // nil if the host keeps up with its link
	deliveries []delivery
}

type delivery struct {
	*flight
	at units.Tick
}

func newHost(p *port, config *model.Host, endpoint model.Endpoint, clock units.Frequency) *host {
	h := &host{port: p, endpoint: endpoint, offered: endpoint.Offer()}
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
		if reason := cmp.Or(damage(&f.packet), noRoom(&f.packet, stored)); reason != packet.NotDropped {
			if stored {
				h.free(f)
			}
			h.drop(&f.packet, reason, &h.counters)
			continue
		}
		at := f.tail
		if h.drain != nil {
			_, end := h.drain.occupy(f.head, f.in.size)
			at = max(at, end.roundedUp())
		}
		h.deliveries = append(h.deliveries, delivery{f, at})
		h.deliver()
	}
}

func (h *host) deliver() {
	for len(h.deliveries) > 0 && edge(h.deliveries[0].at) <= h.e.now {
		d := h.deliveries[0]
		h.deliveries = h.deliveries[1:]
		h.free(d.flight)
		h.emit(model.Deliver, d.packet.VL, model.Event{Packet: d.packet, Tail: d.at, Level: h.level(d.packet.VL)})
		h.endpoint.Deliver(h.e.now, d.at, &d.packet)
	}
}

func (h *host) next(vl units.VL) (units.Bytes, bool) {
	return h.offered.Length[vl], h.offered.Ready.Has(vl)
}

func (h *host) forced() (units.VL, bool) { return h.offered.Forced.First(), h.offered.Forced != 0 }

func (h *host) send(vl units.VL) {
	var pk packet.Packet
	head := h.wire.nextStart(startOf(h.e.now)).roundedUp()
	h.endpoint.Take(h.e.now, vl, head, &pk)
	pk.Sent = head
	h.launch(pk)
}

func (h *host) quiet() bool {
	triedToSend := h.e.now > 0 || h.offered.Ready == 0
	return len(h.deliveries) == 0 && h.offered.Next >= units.Never && triedToSend
}
