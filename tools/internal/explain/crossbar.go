package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// crossbar is the core with one crossbar. A packet waits only in its request queue.
type crossbar struct {
	timers *timers
	inputs []crossbarInput // by port
}

type crossbarInput struct {
	waiting contentions
	reading []transfer
	granted *leg // the latest
}

func newCrossbar(ports []*port, t *timers) *crossbar {
	return &crossbar{t, make([]crossbarInput, len(ports))}
}

func (x *crossbar) atInput(now units.Cycle, l *leg) place {
	in, out, vl := l.from.in, l.out, l.vl
	return x.inputs[in.At.Port].waiting.find(now, contention{in: in, out: out, vl: vl, outlook: &out.lane(vl).next, blame: blameCrossbar})
}

// blameCrossbar says why a request was not granted though its output was free.
func blameCrossbar(c *contention) obstacle {
	if reading := c.in.core.(*crossbar).inputs[c.in.At.Port].reading; len(reading) >= c.in.Chip.ReadPorts {
		return obstacle{reading[len(reading)-1].flow, heldInput}
	}
	return obstacle{role: allocator}
}

func (x *crossbar) request(now units.Cycle, l *leg) {
	l.waitIn(x.atInput(now, l))
}

// catchUp must be called before the input's transfers change. It forgets those that are done.
func (i *crossbarInput) catchUp(now units.Cycle) {
	i.waiting.catchUp(now)
	i.reading = slices.DeleteFunc(i.reading, func(x transfer) bool { return x.done <= now })
}

func (x *crossbar) grant(e *sim.Event, in, out *port) *leg {
	v, input := in.held.subject(e, idOf(&e.Packet)), &x.inputs[in.At.Port]
	l := v.legs[slices.IndexFunc(v.legs, func(l *leg) bool { return l.out == out })]
	input.catchUp(e.Cycle)
	l.crossedAt = e.Done
	// The grants of one round come in order of output, and those of one packet in a round share a read.
	before := input.granted
	fansOut := in.Chip.FanOut && before != nil && before.from == v && before.grantedAt == e.Cycle && before.crossedAt == e.Done && before.out.At.Port < e.Out
	if !fansOut {
		input.reading = append(input.reading, transfer{flowOf(&e.Packet), e.Done})
		if len(v.legs) > 1 { // its end may bring no Release
			x.timers.Push(e.Done.Tick(), input.catchUp)
		}
	}
	input.granted = l
	return l
}

func (x *crossbar) observe(e *sim.Event, p *port) {
	if e.Kind == sim.Release {
		x.inputs[p.At.Port].catchUp(e.Cycle)
	}
}

func (*crossbar) hasRoom(out *port, vl units.VL) bool { return out.lanes[vl].room.Open() }

func (x *crossbar) close(end units.Cycle) []*leg {
	for i := range x.inputs {
		x.inputs[i].catchUp(end)
	}
	return nil
}
