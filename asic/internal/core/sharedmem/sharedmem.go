// Package sharedmem is the core of an output-queued switch whose egress queues lie in one memory.
// A packet waits in its input buffer until its queue admits it, so nothing is ever dropped for want of room.
package sharedmem

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/intake"
	"github.com/ibchip/ibchip/asic/internal/core/stage"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Core implements core.Core.
type Core struct {
	*intake.Intake
	memory *memory

	pairs    *stage.Grid
	queues   []link.Queue     // the request queues, numbered by pairs
	requests []stage.Requests // by output: the inputs whose queue is not empty
	wanted   mask.Mask        // outputs that may have a request on an open VL
	pointer  int              // the output from which admission starts

	admitted [][]*link.Descriptor // by input, in order of arrival and output: they have cells, and are still to be written
	writers  mask.Mask            // inputs that have any
	writing  [][]*link.Descriptor // by output, in order of grant: they join its queues when they are Due
}

// New implements core.New.
func New(s core.Switch) (core.Core, error) {
	n, pairs := len(s.Ports), stage.NewGrid(s.Config, 1, 1)
	c := &Core{
		memory: newMemory(s), pairs: pairs, queues: make([]link.Queue, pairs.Len()), requests: make([]stage.Requests, n),
		admitted: make([][]*link.Descriptor, n), writing: make([][]*link.Descriptor, n),
	}
	c.Intake = intake.New(s, c.request)
	return c, nil
}

func (c *Core) request(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	c.queues[c.pairs.Of(t)].Push(d)
	c.requests[t.Out].Raise(t.OutVL, int(t.In))
	c.Ports[t.Out].Lane(t.OutVL).AddWaiting(now, 1, t.Length)
	c.wanted.Set(int(t.Out))
}

// Opened implements core.Core.
func (c *Core) Opened(_ units.Cycle, out *egress.Port, vl units.VL) {
	if c.requests[out.Index].VLs.Has(vl) {
		c.wanted.Set(int(out.Index))
		c.Group.Calendar.WakeNow(link.AllocateStage)
	}
}

// Allocate implements core.Core.
func (c *Core) Allocate(now units.Cycle) {
	for from, moved := c.pointer, false; !c.wanted.Empty(); {
		out := c.wanted.From(from)
		c.wanted.Clear(out)
		if c.admit(now, &c.Ports[out]) && !moved {
			c.pointer, moved = out+1, true
		}
	}
	var starting mask.Mask
	starting.And(&c.writers, &c.Idle)
	for in := range starting.All {
		c.write(now, in)
	}
}

// admit gives cells to the packets that ask for an output, while its queues are open. It reports whether any got them.
func (c *Core) admit(now units.Cycle, out *egress.Port) (admitted bool) {
	r := &c.requests[out.Index]
	for vl := range r.VLs.All {
		for (r.VLs & out.OpenToCore()).Has(vl) {
			in := r.Take(vl)
			queue := &c.queues[c.pairs.At(in, int(out.Index), vl)]
			d := queue.Pop()
			if queue.Empty() {
				r.Withdraw(vl, in)
			}
			out.Lane(vl).AddWaiting(now, 0, -d.Value.Length)
			out.Admit(now, &d.Value)
			at, _ := slices.BinarySearchFunc(c.admitted[in], d, inWritingOrder)
			c.admitted[in] = slices.Insert(c.admitted[in], at, d)
			c.writers.Set(in)
			admitted = true
		}
	}
	return admitted
}

func inWritingOrder(a, b *link.Descriptor) int {
	return cmp.Or(cmp.Compare(a.Value.Head, b.Value.Head), cmp.Compare(a.Value.Out, b.Value.Out))
}

// write starts the transfer of an input's oldest admitted packet, with all its admitted copies.
func (c *Core) write(now units.Cycle, in int) {
	admitted := c.admitted[in]
	oldest := &admitted[0].Value
	done, copies := max(intake.Done(now, oldest), c.memory.write(now, oldest)), 0
	for ; copies < len(admitted) && admitted[copies].Value.Head == oldest.Head; copies++ {
		t := &admitted[copies].Value
		out := &c.Ports[t.Out]
		c.Read(t, done)
		out.Lane(t.OutVL).AddWaiting(now, -1, 0)
		t.Due = max(now+1, done+1-units.Cycle(t.Wire))
		c.writing[t.Out] = append(c.writing[t.Out], admitted[copies])
		c.Group.Calendar.WakePort(t.Due, link.ReleaseStage, t.Out)
		if c.Group.Probing {
			e := c.Ports[in].PacketEvent(now, sim.Grant, t)
			e.Out, e.OutVL, e.Done, e.Level = out.At.Port, t.OutVL, done, out.Level(now, t.OutVL)
		}
	}
	c.admitted[in] = slices.Delete(admitted, 0, copies)
	if copies == len(admitted) {
		c.writers.Clear(in)
	}
}

// Release implements core.Core.
func (c *Core) Release(now units.Cycle, first int, ports uint64) {
	for ; ports != 0; ports &= ports - 1 {
		p := &c.Ports[first|bits.TrailingZeros64(ports)]
		if c.EndRead(now, p.Index) && c.writers.Has(int(p.Index)) {
			c.Group.Calendar.WakeNow(link.AllocateStage)
		}
		p.Release(now)
		later := c.writing[p.Index][:0]
		for _, d := range c.writing[p.Index] {
			if d.Value.Due == now {
				p.Join(now, d)
			} else {
				later = append(later, d)
				c.Group.Calendar.WakePort(d.Value.Due, link.ReleaseStage, p.Index)
			}
		}
		c.writing[p.Index] = later
	}
}

// Visit implements core.Core.
func (c *Core) Visit(visit func(*link.Transit)) {
	c.Intake.Visit(visit)
	for i := range c.queues {
		c.queues[i].Visit(visit)
	}
	for _, list := range slices.Concat(c.admitted, c.writing) {
		for _, d := range list {
			visit(&d.Value)
		}
	}
}

// Waits implements core.Core.
func (c *Core) Waits(in uint8, vl units.VL) (waits []sim.Lane) {
	if c.Reading(in, vl) || slices.ContainsFunc(c.admitted[in], func(d *link.Descriptor) bool { return d.Value.VL == vl }) {
		return nil
	}
	for i := range c.Ports {
		out := &c.Ports[i]
		for outVL := range c.requests[i].VLs.All {
			if core.HoldsVL(&c.queues[c.pairs.At(int(in), i, outVL)], vl) {
				waits = append(append(waits, sim.Lane{End: out.At, VL: outVL}), c.memory.rivals(out, outVL)...)
			}
		}
	}
	return core.InOrder(waits)
}

// Restart implements core.Core.
func (c *Core) Restart(now units.Cycle) {
	c.Intake.Restart(now)
	c.memory.restart(now)
}

// Report implements core.Core.
func (c *Core) Report(w meter.Window, ports []sim.PortStats) []sim.MemoryStats {
	c.Intake.Report(w, ports)
	return []sim.MemoryStats{c.memory.report(w, ports)}
}
