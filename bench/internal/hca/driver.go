package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// driver is the source that runs a workload.Workload. It tells the workload of its completions in order of
// time, and asks for messages after each. The messages then wait here until they can be opened.
type driver struct {
	noSource
	queue    *sendQueue
	workload workload.Workload
	post     func(workload.Message) // takes a message that the workload creates now
	maxOpen  int                    // messages; 0 for no limit

	now, wakeAt    units.Tick // of the latest call of Next, and of the next
	sent, received completions
	inbox          inbox[workload.Message]

	waiting fifo[message]
	opened  int64
}

// completions are those that a workload has yet to hear of. Their times never fall.
type completions struct{ fifo[workload.Timed] }

func (c *completions) first() units.Tick {
	if c.size == 0 {
		return traffic.Never
	}
	return c.at(0).At
}

func (d *driver) nextEvent() units.Tick { return min(d.wakeAt, d.received.first(), d.sent.first()) }

// run lets the workload act on all that happens up to a time.
func (d *driver) run(until units.Tick) {
	for at := d.nextEvent(); at <= until; at = d.nextEvent() {
		// A packet is taken at the start of the cycle in which it leaves, so an arrival in that cycle can be reported after it.
		d.now = max(d.now, at)
		for d.received.first() <= d.now {
			d.workload.Received(d.received.pop().Message, d.now)
		}
		for d.sent.first() <= d.now {
			d.workload.Sent(d.sent.pop().Message, d.now)
		}
		m, when := d.workload.Next(d.now)
		for ; when == d.now; m, when = d.workload.Next(d.now) {
			d.post(m)
		}
		d.wakeAt = when
	}
}

// create counts a message of the workload as offered, and returns its work request.
func (d *driver) create(m workload.Message, created units.Tick, to address) message {
	q := d.queue
	q.count(created, q.entry.plan.WireBytes(m.Size, q.adapter.port.wire))
	return message{created: created, size: m.Size, tag: m.Tag, address: to}
}

func (d *driver) next(until units.Tick) units.Tick {
	if d.maxOpen != 0 && d.opened-d.queue.messages == int64(d.maxOpen) {
		return traffic.Never
	}
	d.run(until)
	if d.waiting.size != 0 {
		return d.waiting.at(0).created
	}
	return d.nextEvent()
}

func (d *driver) open() message {
	d.opened++
	return d.waiting.pop()
}

func (d *driver) oldest() units.Tick {
	if d.waiting.size != 0 {
		return d.waiting.at(0).created
	}
	return d.nextEvent()
}

// pending and offered run the workload to the very end of the window. That is harmless only if it ignores completions.
func (d *driver) pending(end units.Tick, _ int, yield func(units.Tick, int64)) {
	d.run(end - 1)
	for i := range d.waiting.size {
		yield(d.waiting.at(i).created, 1)
	}
}

func (d *driver) offered(end units.Tick, _ int) float64 {
	d.run(end - 1)
	return float64(d.queue.created)
}

func (d *driver) done() bool { return d.oldest() == traffic.Never && d.opened == d.queue.messages }

// receive has the workload hear of the message that p completes.
func (d *driver) receive(at units.Tick, p *packet.Packet) {
	d.received.push(workload.Timed{Message: d.inbox.take(p), At: at + d.queue.adapter.latency})
	d.queue.poll(at.Edge())
}
