package stage

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/intake"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// FirstStage is what a core does with the packets at its inputs.
type FirstStage interface {
	// Requested says that a packet has joined a request queue.
	Requested(now units.Cycle, t *link.Transit)
	// Store starts a packet's transfer into its first buffer. first and last give its place in its bundle.
	Store(now, done units.Cycle, d *link.Descriptor, first, last bool)
	// WaitsFor returns the output VLs that keep a first buffer full, or nil if it may yet have room.
	WaitsFor(in uint8, column int, vl units.VL) []sim.Lane
}

// Inputs is the request queues, one for each first buffer, and the buses that move their packets there.
type Inputs struct {
	*intake.Intake
	stage   FirstStage
	buffers *Buffers     // the first; each serves one input
	queues  []link.Queue // numbered as those are
	ready   []Requests   // by input: the columns whose queue's first bundle fits
	nextVL  []units.VL   // by input: its VL pointer
	wanted  mask.Mask    // inputs with a ready queue

	caughtUp []place // queues whose first bundle fitted in the last cycle, but had to wait for a read
}

// place names a request queue.
type place struct {
	in     uint8
	column int
	vl     units.VL
}

// NewInputs returns the inputs of a switch.
func NewInputs(s core.Switch, first *Buffers, stage FirstStage) *Inputs {
	n := len(s.Ports)
	i := &Inputs{stage: stage, buffers: first, queues: make([]link.Queue, first.Len()), ready: make([]Requests, n), nextVL: make([]units.VL, n)}
	i.Intake = intake.New(s, i.request)
	return i
}

// Queue returns the request queue of a first buffer.
func (i *Inputs) Queue(number int) *link.Queue { return &i.queues[number] }

func (i *Inputs) queue(in uint8, column int, vl units.VL) *link.Queue {
	return &i.queues[i.buffers.At(int(in), column, vl)]
}

func (i *Inputs) request(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	queue := &i.queues[i.buffers.Of(t)]
	queue.Push(d)
	i.Ports[t.Out].AddDistant(t.OutVL, t.Length)
	i.stage.Requested(now, t)
	if queue.Front() == d {
		i.Review(now, t.In, i.buffers.Column(t.Out), t.OutVL)
	}
}

// Review must follow when a first buffer has more room.
func (i *Inputs) Review(now units.Cycle, in uint8, column int, vl units.VL) {
	switch queue := i.queue(in, column, vl); {
	case queue.Empty() || !i.buffers.Fits(&queue.Front().Value):
	case i.buffers.CaughtUp(now, &queue.Front().Value):
		i.caughtUp = append(i.caughtUp, place{in, column, vl})
		i.Group.Calendar.Wake(now+1, link.AllocateStage)
	default:
		i.ready[in].Raise(vl, column)
		i.wanted.Set(int(in))
	}
}

// Release is an input's part of the release stage.
func (i *Inputs) Release(now units.Cycle, in uint8) {
	if i.EndRead(now, in) && i.wanted.Has(int(in)) {
		i.Group.Calendar.WakeNow(link.AllocateStage)
	}
}

// Allocate starts a transfer at each idle input that has a ready queue.
func (i *Inputs) Allocate(now units.Cycle) {
	again := i.caughtUp
	i.caughtUp = again[:0] // Review puts back no more than it is given
	for _, p := range again {
		i.Review(now, p.in, p.column, p.vl)
	}
	var starting mask.Mask
	starting.And(&i.wanted, &i.Idle)
	for index := range starting.All {
		in, ready := uint8(index), &i.ready[index]
		vl := i.pickVL(in)
		column := ready.Take(vl)
		if t := &i.queue(in, column, vl).Front().Value; t.DLID.Multicast() {
			i.fanOut(now, t)
		} else {
			i.transfer(now, in, column, vl)
		}
		if ready.VLs == 0 {
			i.wanted.Clear(index)
		}
	}
}

func (i *Inputs) pickVL(in uint8) units.VL {
	vls := i.ready[in].VLs
	if vls.Has(units.VL15) {
		return units.VL15
	}
	if later := vls &^ (i.nextVL[in].Mask() - 1); later != 0 {
		vls = later
	}
	i.nextVL[in] = vls.First() + 1
	return vls.First()
}

// fanOut reads a multicast packet for all queues that are ready for it. It takes the oldest of the picked one's input VL,
// so that outputs which have fallen behind catch up. Otherwise each of them would need a read of its own for ever.
func (i *Inputs) fanOut(now units.Cycle, picked *link.Transit) {
	in, inVL, oldest := picked.In, picked.VL, picked.Head
	eachReady := func(visit func(t *link.Transit, column int)) {
		for vl := range i.ready[in].VLs.All {
			for column := range i.ready[in].Sources(vl).All {
				visit(&i.queue(in, column, vl).Front().Value, column)
			}
		}
	}
	eachReady(func(t *link.Transit, _ int) {
		if t.DLID.Multicast() && t.VL == inVL {
			oldest = min(oldest, t.Head)
		}
	})
	eachReady(func(t *link.Transit, column int) {
		if t.Head == oldest {
			i.transfer(now, in, column, t.OutVL)
		}
	})
}

// transfer moves the first bundle of a ready queue.
func (i *Inputs) transfer(now units.Cycle, in uint8, column int, vl units.VL) {
	queue := i.queue(in, column, vl)
	t := &queue.Front().Value
	done, head := intake.Done(now, t), t.Head
	for first, last := true, false; !last; first = false {
		d := queue.Pop()
		last = !StartsWith(queue, head)
		i.Read(&d.Value, done)
		i.stage.Store(now, done, d, first, last)
	}
	if queue.Empty() || !i.buffers.Fits(&queue.Front().Value) {
		i.ready[in].Withdraw(vl, column)
	} else if i.buffers.CaughtUp(now, &queue.Front().Value) {
		i.ready[in].Withdraw(vl, column)
		i.Review(now, in, column, vl)
	}
}

// StartsWith reports whether a queue of one input's packets starts with the packet that arrived at some time, or a copy of it.
func StartsWith(queue *link.Queue, head units.Tick) bool {
	return !queue.Empty() && queue.Front().Value.Head == head
}

// Visit calls visit for each packet that has not started to leave its input buffer.
func (i *Inputs) Visit(visit func(*link.Transit)) {
	i.Intake.Visit(visit)
	for n := range i.queues {
		i.queues[n].Visit(visit)
	}
}

// Waits implements core.Core.
func (i *Inputs) Waits(in uint8, vl units.VL) (waits []sim.Lane) {
	if i.Reading(in, vl) {
		return nil
	}
	for outVL := range i.VLs().All {
		for column := range i.buffers.columns {
			if !core.HoldsVL(i.queue(in, column, outVL), vl) {
				continue
			}
			more := i.stage.WaitsFor(in, column, outVL)
			if more == nil || i.buffers.Fits(&i.queue(in, column, outVL).Front().Value) {
				return nil
			}
			waits = append(waits, more...)
		}
	}
	return core.InOrder(waits)
}
