// Package engine simulates a network of chips, links and hosts by the rules of
// docs/timing.md. It visits only the cycles and ports where something can change.
package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine implements sim.Engine.
//
// Nothing that a chip does reaches another within lookAhead cycles, so each runs a
// whole window on its own. Where the chips form two sides that are cabled only to
// each other, the sides leapfrog, and a window is twice that long.
type Engine struct {
	chips   []*chip
	hosts   []*host
	workers []*worker
	probe   sim.Probe
	wakeAll bool

	lookAhead units.Cycle
	sideNext  []units.Cycle // by side: none of its chips or hosts wakes sooner
	turn      turn
	crew      crew

	now         units.Cycle // the next cycle to simulate
	windowStart units.Cycle
}

// turn is one window of the chips of one side.
type turn struct {
	side   int
	parity int         // of the mailboxes that it reads; it writes the others
	from   units.Cycle // nothing wakes sooner
	until  units.Cycle // for the chips
	end    units.Cycle // for their hosts, which may run ahead
}

// probeWindow bounds the cycles whose events are held in memory.
const probeWindow = 64

// RunTo implements sim.Engine.
func (e *Engine) RunTo(end units.Cycle) {
	defer e.crew.dismiss()
	for e.now < end {
		stop := end
		if e.wakeAll {
			e.collectMail()
			for _, c := range e.chips {
				c.wakeAll(e.now)
				e.noteWake(c)
			}
			stop = e.now + 1
		} else if e.probe != nil {
			stop = min(end, e.next()+probeWindow)
		}
		for e.next() < stop {
			e.takeTurn(stop)
		}
		e.now = stop
		if e.probe != nil {
			e.flushEvents()
		}
	}
}

// takeTurn runs the next side as far as the other cannot disturb it.
func (e *Engine) takeTurn(end units.Cycle) {
	t := &e.turn
	other := (t.side + 1) % len(e.sideNext)
	t.from, t.end = min(e.sideNext[t.side], end), end
	t.until = min(end, e.sideNext[other]+e.lookAhead, t.from+2*e.lookAhead)
	t.from = min(t.from, t.until)
	e.crew.work(e.workers, t)

	e.sideNext[t.side] = units.Never
	for _, w := range e.workers {
		e.sideNext[t.side] = min(e.sideNext[t.side], w.next)
		e.sideNext[other] = min(e.sideNext[other], w.mailAt)
	}
	t.side, t.parity = other, 1-t.parity
}

func (e *Engine) next() units.Cycle { return min(e.sideNext[0], e.sideNext[len(e.sideNext)-1]) }

// noteWake records a wake-up that a chip or host got between turns.
func (e *Engine) noteWake(c *chip) {
	c.place.next = c.next()
	e.sideNext[c.place.side] = min(e.sideNext[c.place.side], c.place.next)
}

// collectMail gives each chip what is on its way to it from other chips.
func (e *Engine) collectMail() {
	for i := range e.sideNext {
		e.sideNext[i] = units.Never
	}
	for _, c := range e.chips {
		if c.worker.hasMail(c.node, e.turn.parity) {
			c.calendar.skipTo(e.now)
			c.worker.deliverMail(c, e.turn.parity)
			c.place.next = c.next()
		}
		e.sideNext[c.place.side] = min(e.sideNext[c.place.side], c.place.next)
	}
}

// Quiet implements sim.Engine.
func (e *Engine) Quiet() bool {
	for _, c := range e.chips {
		if c.place.next != units.Never {
			return false
		}
	}
	e.collectMail()
	return e.next() == units.Never
}

// NextWake implements sim.Sleeper.
func (e *Engine) NextWake() units.Cycle { return e.next() }

// WakeHost implements sim.Engine.
func (e *Engine) WakeHost(host int) {
	h := e.hosts[host]
	h.wakeTransmit(e.now)
	e.noteWake(h.chip)
}
