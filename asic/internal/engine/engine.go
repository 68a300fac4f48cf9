// Package engine simulates a network by the rules of docs/timing.md. It builds a node of the kernel
// for each switch with its hosts, and visits only the cycles and ports where something can change.
package engine

import (
	"iter"

	"github.com/ibchip/ibchip/asic/internal/chip"
	"github.com/ibchip/ibchip/asic/internal/custom"
	"github.com/ibchip/ibchip/asic/internal/host"
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine implements sim.Engine.
type Engine struct {
	scheduler *kernel.Scheduler[link.Transit, link.Control]
	nodes     []*node      // by switch
	chips     []*chip.Chip // likewise; nil for a switch that is a user's own
	customs   []*custom.Switch
	hosts     []*host.Host
	recorders meter.Recorders
	probe     sim.Probe
	wakeAll   bool
	fail      func(error)

	now         units.Cycle // the next cycle to simulate
	windowStart units.Cycle
}

// probeWindow bounds the cycles whose events are held in memory.
const probeWindow = 64

// RunTo implements sim.Engine.
func (e *Engine) RunTo(end units.Cycle) {
	defer e.scheduler.Rest()
	for e.now < end {
		stop := end
		if e.wakeAll {
			e.scheduler.DeliverAll(e.now)
			for i, n := range e.nodes {
				n.wakeAll(e.now)
				e.scheduler.Woken(i)
			}
			stop = e.now + 1
		} else if e.probe != nil {
			stop = min(end, e.scheduler.Next()+probeWindow)
		}
		e.scheduler.RunTo(stop)
		e.now = stop
		if e.probe != nil {
			e.recorders.FlushEvents(e.probe)
		}
	}
	for _, s := range e.customs {
		if err := s.Err(); err != nil {
			if e.fail == nil {
				panic(err)
			}
			e.fail(err)
			return
		}
	}
}

// Quiet implements sim.Engine.
func (e *Engine) Quiet() bool { return e.scheduler.Quiet(e.now) }

// NextWake implements sim.Sleeper.
func (e *Engine) NextWake() units.Cycle { return e.scheduler.Next() }

// WakeHost implements sim.Engine.
func (e *Engine) WakeHost(number int) {
	e.hosts[number].WakeTransmitter(e.now)
	e.scheduler.Woken(int(e.hosts[number].Far.Node))
}

// ResetTree implements sim.Engine.
func (e *Engine) ResetTree(tree uint16, first int64) {
	for i, c := range e.chips {
		if c != nil && c.ResetTree(e.now, tree, first) {
			e.scheduler.Woken(i)
		}
	}
}

// LostSegments implements sim.Engine.
func (e *Engine) LostSegments() []sim.LostSegment { return e.recorders.LostSegments() }

// StartWindow implements sim.Engine.
func (e *Engine) StartWindow() {
	e.windowStart = e.now
	e.recorders.Restart()
	for _, n := range e.nodes {
		n.group.Levels.Settle(e.now)
		n.group.Levels.Restart(e.now)
		n.device.Restart(e.now)
	}
	for _, h := range e.hosts {
		h.Restart(e.now)
	}
}

// Drops implements sim.Engine.
func (e *Engine) Drops() map[sim.DropKey]sim.DropCount { return e.recorders.Drops() }

// Stats implements sim.Engine.
func (e *Engine) Stats(end units.Cycle) *sim.Stats {
	w := meter.Window{Start: e.windowStart, End: end, Now: e.now}
	s := &sim.Stats{Switches: make([][]sim.PortStats, len(e.nodes)), Pools: make([]sim.Occupancy, len(e.nodes)), Hosts: make([]sim.PortStats, len(e.hosts))}
	e.recorders.Report(s)
	for _, n := range e.nodes {
		n.group.Levels.Settle(e.now)
		n.device.Report(w, s)
	}
	for i, h := range e.hosts {
		s.Hosts[i] = h.Report(w)
	}
	return s
}

// Load implements sim.LoadMeter.
func (e *Engine) Load(port sim.End, stalls []units.Cycle) units.Bytes {
	if host := int(port.Node) - len(e.nodes); host >= 0 {
		return e.hosts[host].Load(e.now, stalls)
	}
	return e.nodes[port.Node].device.Port(uint8(port.Port-1)).Load(e.now, stalls)
}

// Blocked implements sim.Engine.
func (e *Engine) Blocked() []sim.Blockage { return chip.Blocked(e.chips, e.now) }

// InFlight implements sim.Engine.
func (e *Engine) InFlight() iter.Seq[*packet.Packet] {
	return func(yield func(*packet.Packet) bool) {
		e.scheduler.DeliverAll(e.now)
		more := true
		for i := 0; i < len(e.nodes) && more; i++ {
			e.nodes[i].visit(func(t *link.Transit) { more = more && yield(&t.Packet) })
		}
	}
}

// Chip returns a built-in switch, for a caller that drives it between calls of RunTo.
func (e *Engine) Chip(node sim.NodeID) *chip.Chip { return e.chips[node] }

// Host returns the link layer of a host, likewise. WakeHost must follow a change.
func (e *Engine) Host(number int) *link.Port { return &e.hosts[number].Port }
