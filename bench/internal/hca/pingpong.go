package hca

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// answers is what a host owes to those that ping it. Each of them has one ping
// under way at most, which bounds the queue.
type answers struct {
	pingers     []int32       // ascending
	received    []units.Bytes // of the ping under way, by position in pingers
	queue       []message     // a ring in order of creation
	head, count int
}

func (a *answers) add(pinger int) {
	a.pingers = append(a.pingers, int32(pinger))
	a.received = append(a.received, 0)
	a.queue = append(a.queue, message{})
}

// next returns when the first answer in the queue is created, or Never.
func (a *answers) next() units.Tick {
	if a.count == 0 {
		return traffic.Never
	}
	return a.queue[a.head].created
}

func (a *answers) at(i int) int {
	i += a.head
	if i >= len(a.queue) {
		return i - len(a.queue)
	}
	return i
}

func (a *answers) pop() message {
	m := a.queue[a.head]
	a.head = a.at(1)
	a.count--
	return m
}

func (f *flow) admitAnswers(until units.Tick) {
	a := f.answers
	for int(f.count) < len(f.open) {
		f.due = a.next()
		if f.due > until {
			return
		}
		f.open[f.slot(f.count)] = a.pop()
		f.count++
	}
	f.due = traffic.Never
}

// takePing notes a packet of a ping, and after the last creates the answer at the given time.
func (h *host) takePing(e *entry, p *packet.Packet, payload units.Bytes, at units.Tick) {
	f := h.find(e, true)
	a := f.answers
	i, _ := slices.BinarySearch(a.pingers, p.Source)
	a.received[i] += payload
	if p.Flags&packet.EndOfMessage == 0 {
		return
	}
	// The answer goes back on the connection of the ping.
	a.queue[a.at(a.count)] = message{created: at, left: a.received[i], qp: p.QP, dlid: p.SLID}
	a.count++
	a.received[i] = 0
	h.expect(f, a.next())
}

// takeAnswer ends an exchange at the given time.
func (h *host) takeAnswer(e *entry, at units.Tick) {
	f := h.find(e, false)
	h.group.meter.Flows[e.index].RoundTrip.Record(at - f.pinged)
	if !e.reliable {
		h.pings--
	}
	f.source.Release(at)
	h.expect(f, f.source.Next.Created)
}

// expect has Advance open a message of f at the given time, if a slot is free.
func (h *host) expect(f *flow, at units.Tick) {
	if int(f.count) < len(f.open) {
		f.due = at
		h.offer.Next = min(h.offer.Next, at.Edge())
	}
}

// find returns the flow that sends an entry's answers, or else its messages.
func (h *host) find(e *entry, answering bool) *flow {
	for i := range h.flows {
		if f := &h.flows[i]; f.entry == e && (f.answers != nil) == answering {
			return f
		}
	}
	panic("host: a ping-pong packet reached a host that takes no part in the exchange")
}
