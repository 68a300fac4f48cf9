package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// worker runs some of the chips, with their hosts, on one goroutine at a time.
// Within a turn it shares nothing with other workers but mailboxes, each of which has one user.
type worker struct {
	all    []*worker
	places [2][]place // by side

	next   units.Cycle // after a turn: the first wake-up of its chips on that side
	mailAt units.Cycle // after a turn: when the first thing that it posted arrives
	load   int         // packets that its chips took in during its last turn

	outbox
	hop      *latency.Histogram
	hops     []units.Tick // of the running chip, not yet in hop
	log      eventLog
	drops    map[sim.DropKey]sim.DropCount
	lastDrop units.Cycle

	prefetched byte // keeps the compiler from dropping the loads of prefetch
	_          [64]byte
}

// place is what a worker must know of a chip to pass it by.
type place struct {
	chip *chip
	next units.Cycle // the first wake-up of the chip and its hosts
	node int32
	side uint8
}

func (w *worker) work(t *turn) {
	w.next, w.mailAt, w.load = units.Never, units.Never, 0
	for i := range w.places[t.side] {
		p := &w.places[t.side][i]
		if p.next < t.until || w.hasMail(p.node, t.parity) {
			c := p.chip
			c.calendar.skipTo(t.from)
			c.prefetch(t)
			w.deliverMail(c, t.parity)
			p.next = c.runWindow(t.until, t.end)
			w.post(c, 1-t.parity)
			w.load += c.received
		}
		w.next = min(w.next, p.next)
	}
}
