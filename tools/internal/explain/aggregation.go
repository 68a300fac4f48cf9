package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// forEngine reports whether a packet is addressed to the aggregation engine of the switch that holds it.
func (v *visit) forEngine() bool {
	a := v.in.Chip.Aggregator
	return a != nil && v.packet.Flags&packet.Collective != 0 && v.packet.DLID == a.LID
}

// emit starts the way of a packet that an engine has put in an egress queue.
func (t *Tracker) emit(e *sim.Event, out *port, id ID) {
	v := &visit{packet: e.Packet, in: out, emitted: true}
	l := &leg{from: v, out: out, vl: e.VL, queuedAt: e.Cycle}
	v.legs = []*leg{l}
	out.catchUp(e.Cycle)
	out.enqueue(l)
	out.lane(e.VL).setLevel(e.Level)
	t.begin(id, v)
}

// forSlot is a packet's wait for room in the engine, up to its absorption or the end of the run.
func (v *visit) forSlot(until units.Cycle) delays {
	return delays{}.plus(delay{until - v.routedAt, obstacle{role: fullBranch}, noSlot})
}
