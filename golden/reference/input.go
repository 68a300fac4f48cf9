package reference

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// input is the receiving side of a switch port.
type input struct {
	*port
	chip     *chip
	index    int
	pipeline []*resident
	fifos    [16]fifo
}

type fifo struct {
	head   *resident
	behind []*resident
}

// resident is a packet in an input buffer.
type resident struct {
	*flight
	from       *input      // nil for a packet of the aggregation engine, which is in no input buffer
	leaves     units.Cycle // when it leaves the pipeline, which docs/timing.md calls R
	dropReason packet.Drop // why it is dropped then, if it is
	targets    []target
	branch     *branch // of an aggregation tree, if it is for the engine
	unfinished int     // copies that have yet to be read
}

func (r *resident) arrivedBefore(other *resident) bool { return r.head < other.head }

func (in *input) receive() {
	in.applyUpdates()
	for len(in.unseen) > 0 && edge(in.unseen[0].head+in.wire.ticks(lrhLength)) <= in.e.now {
		f := in.unseen[0]
		in.unseen = in.unseen[1:]
		pk := &f.packet
		if f.in.passed < min(lrhLength, pk.Length) {
			in.fail(pk.VL, "the LRH is read with %d bytes in", f.in.passed)
		}
		if in.offer(f) {
			in.admit(f)
		} else {
			in.drop(pk, cmp.Or(damage(pk), in.malformation(pk), noRoom(pk, false)), &in.counters)
		}
	}
}

// admit checks and routes a stored packet, and puts it in the pipeline.
func (in *input) admit(f *flight) {
	c, pk := in.chip, &f.packet
	r := &resident{flight: f, from: in, dropReason: in.malformation(pk), branch: c.aggregator.branchOf(in.Port, pk)}
	switch {
	case r.dropReason != packet.NotDropped:
	case !in.letsIn(pk):
		r.dropReason = packet.DropPartitionIn
	case r.branch == nil:
		r.targets, r.dropReason = c.route(in.index, pk)
	}
	tail, depth := edge(f.tail), c.core.latency()
	if c.StoreAndForward {
		r.leaves = tail + depth
	} else {
		r.leaves = max(in.e.now+depth, tail+1-r.fastestWire())
	}
	if damaged := damage(pk); damaged != packet.NotDropped {
		if r.dropReason == packet.NotDropped && r.leaves < tail {
			count(damaged, &in.counters, nil)
			pk.Flags |= packet.BadEnd
		} else {
			r.dropReason = damaged
		}
	}
	if r.dropReason != packet.NotDropped {
		r.leaves = max(r.leaves, tail+1)
	} else if r.branch == nil && !pk.DLID.Multicast() {
		c.outputs[r.targets[0].out].routed += pk.Length
	}
	in.pipeline = append(in.pipeline, r)
}

// fastestWire is the cycles that a packet takes on the fastest output that accepts it: W in docs/timing.md.
func (r *resident) fastestWire() (least units.Cycle) {
	for _, t := range r.targets {
		if t.refusal == packet.NotDropped {
			if w := r.from.chip.outputs[t.out].wireCycles(r.packet.Length); least == 0 || w < least {
				least = w
			}
		}
	}
	return least
}

func (in *input) request() {
	staying := in.pipeline[:0]
	for _, r := range in.pipeline {
		switch {
		case r.leaves > in.e.now:
			staying = append(staying, r)
		case r.dropReason != packet.NotDropped:
			output := &in.counters
			if len(r.targets) > 0 {
				output = in.chip.counters(r.targets[0].out)
			}
			in.free(r.flight)
			in.drop(&r.packet, r.dropReason, output)
		case r.branch != nil:
			r.branch.waiting = append(r.branch.waiting, r)
		case in.chip.FIFO:
			f := &in.fifos[r.packet.VL]
			f.behind = append(f.behind, r)
		default:
			in.raise(r)
		}
	}
	in.pipeline = staying
	for _, l := range in.lanes {
		if f := &in.fifos[l.vl]; f.head == nil && len(f.behind) > 0 {
			f.head, f.behind = f.behind[0], f.behind[1:]
			in.raise(f.head)
		}
	}
}

// raise makes the requests of a packet, one for each output that accepts it.
func (in *input) raise(r *resident) {
	if in.chip.StoreAndForward && !r.in.complete() {
		in.fail(r.packet.VL, "a packet is forwarded before it is stored")
	}
	for _, t := range r.targets {
		if t.refusal != packet.NotDropped {
			in.drop(&r.packet, t.refusal, in.chip.counters(t.out))
			continue
		}
		o := in.chip.outputs[t.out]
		q := o.queue(t.vl)
		pc := &packetCopy{resident: r, queue: q}
		q.waiting = append(q.waiting, pc)
		in.chip.core.request(pc)
		r.unfinished++
		in.emit(sim.Request, r.packet.VL, sim.Event{Packet: r.packet, Out: o.Port, OutVL: t.vl})
	}
}

// finish notes that some copies of a packet have been read.
func (in *input) finish(r *resident, copies int) {
	r.unfinished -= copies
	if r.unfinished > 0 {
		return
	}
	vl := r.packet.VL
	in.free(r.flight)
	in.fifos[vl].head = nil
	in.emit(sim.Release, vl, sim.Event{Packet: r.packet, Level: in.level(vl)})
}
