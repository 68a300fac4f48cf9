// Package core is the seam between a switch's ports and what joins them. Each
// organisation of a switch implements Core in a package of its own, below this one.
package core

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Core is all between the input pipeline and the egress queues. The switch calls it
// once a stage, in the order of docs/timing.md, and only in cycles for which the stage is in the
// calendar. The core must itself wake link.AllocateStage whenever that may have something to do.
//
// A packet stays in its input buffer, and holds its credit, until the core calls the input's Flow.Free.
// The core passes it on with the output's Accept or Push, while that VL is OpenToCore.
type Core interface {
	// Release runs the release stage for the outputs whose bits are set, counting from index first. A core schedules it with the
	// calendar's WakePort. An output also schedules it for itself, so the core must call egress.Port.Release for each of these outputs.
	Release(now units.Cycle, first int, outputs uint64)
	// Enqueue runs the request stage for the packets that leave the pipeline, and empties their list.
	// It passes those that are forward.Diverted to the pipeline's Divert, and has Copy fan out the multicast ones.
	Enqueue(now units.Cycle, packets *link.Queue)
	// Allocate runs the last stage of a cycle.
	Allocate(now units.Cycle)
	// Opened says that a VL of an output has room again. Under Options.WakeAll it comes for every
	// open VL in every cycle, so it must wake no later cycle unless a packet waits, or the run never ends.
	Opened(now units.Cycle, out *egress.Port, vl units.VL)

	// Visit calls visit for each packet that the core holds.
	Visit(visit func(*link.Transit))
	// Waits returns the output VLs that the packets of an input buffer wait for, in order of port and VL,
	// for the search for deadlocks. It returns nil if one of the packets is on its way out of that buffer.
	Waits(in uint8, vl units.VL) []sim.Lane

	// Restart starts the measured window.
	Restart(now units.Cycle)
	// Report adds the core's own figures to those of the ports, and returns those of the switch's Memories.
	Report(w meter.Window, ports []sim.PortStats) []sim.MemoryStats
	// Prefetch loads the core's state into the processor's cache. It may do nothing, and its result means nothing.
	Prefetch() byte
}

// Switch is what a core is given to work with.
type Switch struct {
	Config   *sim.Switch
	Node     sim.NodeID
	Seed     uint64
	Group    *link.Group
	Ports    []egress.Port
	Pipeline *forward.Pipeline

	// Ordered says that the order of the inputs within a stage shows, in events or through a shared pool.
	// Enqueue must then take them in ascending order, as Group.InPortOrder does.
	Ordered bool
}

// VLs returns the data VLs of any of the switch's ports, and VL15.
func (s *Switch) VLs() units.VLMask { return units.VL(s.Config.DataVLs()).Mask() - 1 | link.VL15Mask }

// MemoryEvent logs that a packet takes or frees cells of a memory, which then has level bytes of them in use.
func (s *Switch) MemoryEvent(now units.Cycle, kind sim.Kind, memory sim.MemoryKind, t *link.Transit, level units.Bytes) *sim.Event {
	e := s.Ports[t.Out].Event(now, kind, t.OutVL)
	e.Packet, e.In, e.Memory, e.Level = t.Packet, units.Port(t.In+1), memory, level // link.Local wraps round to port 0
	return e
}

// HoldsVL reports whether a request queue has a packet that came in on a VL.
func HoldsVL(queue *link.Queue, vl units.VL) (found bool) {
	queue.Visit(func(t *link.Transit) { found = found || t.VL == vl })
	return found
}

// InOrder sorts the output VLs of one switch as Waits returns them, and leaves out repeats.
func InOrder(lanes []sim.Lane) []sim.Lane {
	slices.SortFunc(lanes, func(a, b sim.Lane) int { return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.VL, b.VL)) })
	return slices.Compact(lanes)
}

// New makes the core of a switch whose ports and pipeline are ready.
type New func(Switch) (Core, error)
