// Package engine simulates a network of chips, links and hosts by the rules of
// docs/timing.md. It visits only the cycles and ports where something can change.
package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine implements model.Engine.
type Engine struct {
	chips       []*chip
	hosts       []*host
	shared      *shared
	probe       model.Probe
	prefetching bool
	wakeAll     bool
	lookAhead   units.Cycle // nothing that a node does reaches another in fewer cycles
	now         units.Cycle // the next cycle to simulate
	windowStart units.Cycle
}

// shared is what the nodes that run on one thread have in common.
type shared struct {
	cells    buffers.Pool[transit]
	updates  buffers.Pool[update]
	probing  bool
	hop      *latency.Histogram
	log      eventLog
	drops    map[model.DropKey]model.DropCount
	lastDrop units.Cycle
}

// probeWindow bounds the cycles whose events are held in memory.
const probeWindow = 64

// RunTo implements model.Engine. Each node runs a whole window on its own, which
// keeps its state in the processor's cache.
func (e *Engine) RunTo(end units.Cycle) {
	for e.now < end {
		if e.wakeAll {
			for _, c := range e.chips {
				c.wakeAll(e.now)
			}
		}
		e.now = min(end, e.next()+e.lookAhead)
		for _, c := range e.chips {
			if e.prefetching && c.next() < e.now {
				c.prefetch(e.now)
			}
			c.runTo(e.now)
		}
		if e.probe != nil {
			e.shared.log.flush(e.probe)
		}
	}
}

func (e *Engine) next() units.Cycle {
	next := units.Never
	for _, c := range e.chips {
		next = min(next, c.next())
	}
	return next
}

// Quiet implements model.Engine.
func (e *Engine) Quiet() bool { return e.next() == units.Never }

// WakeHost implements model.Engine.
func (e *Engine) WakeHost(h int) { e.hosts[h].hostAlarm.wake(e.now, transmitStage) }
