package lockstep

import (
	"encoding/binary"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// counterMask keeps the 12 bits of FCCL and FCTBS.
const counterMask = 1<<12 - 1

// inputs drives what arrives on the design's pins. A beat is driven once its last byte is in, and
// an update once it is whole. A port takes one of either in a cycle, and the rest wait in order.
type inputs struct {
	chip     *fate.Chip
	names    *sim.Network
	payloads stimulus.Payloads
	beat     units.Bytes
	ports    []input
}

type input struct {
	*portmap.Port
	queue []sim.Arrival
	bytes []byte      // of the first in the queue, if that is a packet that has begun
	sent  units.Bytes // of those
	due   units.Cycle // of the next beat or update; Never if the queue is empty
	free  units.Cycle // the first in which the pins are
	fctbs [16]uint16
}

// driven is a packet that begins on the pins, or an update.
type driven struct {
	trace.Event
	frame *sim.Frame // nil for an update
	head  []byte     // its first beat, as far as the bench shows one
}

func newInputs(c *fate.Chip, names *sim.Network, payloads stimulus.Payloads) *inputs {
	in := &inputs{chip: c, names: names, payloads: payloads, ports: make([]input, len(c.Cabled))}
	for i, port := range c.Cabled {
		in.ports[i] = input{Port: port, due: units.Never}
	}
	return in
}

func (in *inputs) add(a sim.Arrival) {
	p := &in.ports[a.Port]
	p.queue = append(p.queue, a)
	p.schedule(in.beat)
}

func (p *input) schedule(beat units.Bytes) {
	switch {
	case len(p.queue) == 0:
		p.due = units.Never
	case p.queue[0].Frame == nil:
		p.due = max(p.free, p.queue[0].Cycle)
	default:
		f := p.queue[0].Frame
		p.due = max(p.free, (f.Head + p.WireTime(min(p.sent+beat, f.Length))).Edge())
	}
}

// next returns the first cycle in which there is something to drive, or Never.
func (in *inputs) next() units.Cycle {
	next := units.Never
	for i := range in.ports {
		next = min(next, in.ports[i].due)
	}
	return next
}

// drive orders all that is due before a cycle, and appends what the trace will say of it.
// It also returns the last cycle in which it drove a pin, or -1.
func (in *inputs) drive(o *orders, lines []driven, until units.Cycle) (_ []driven, last units.Cycle) {
	last = -1
	for now := in.next(); now < until; now = in.next() {
		for i := range in.ports {
			p := &in.ports[i]
			if p.due != now {
				continue
			}
			if f := p.queue[0].Frame; f == nil {
				lines = append(lines, in.driveUpdate(o, p))
			} else {
				if p.sent == 0 {
					lines = append(lines, in.begin(p, f))
				}
				in.driveBeat(o, p, f)
			}
			last, p.free = now, now+1
			p.schedule(in.beat)
		}
	}
	return lines, last
}

func (in *inputs) driveUpdate(o *orders, p *input) driven {
	u := p.queue[0].Update
	p.queue = p.queue[1:]
	fccl, fctbs := uint16(u.FCCL)&counterMask, p.fctbs[u.VL]&counterMask
	o.update(p.due, fate.Lane{Port: p.At.Port, VL: u.VL}, fccl, fctbs)
	e := trace.Event{Cycle: p.due, Node: in.chip.Name, Port: p.At.Port, VL: u.VL, Kind: sim.CreditIn}
	e.Set(trace.FCCL, int64(fccl))
	e.Set(trace.FCTBS, int64(fctbs))
	return driven{Event: e}
}

func (in *inputs) driveBeat(o *orders, p *input, f *sim.Frame) {
	from := p.sent
	p.sent = min(from+in.beat, f.Length)
	o.beat(p.due, f.In, p.bytes[from:p.sent], in.beat, p.sent == f.Length, f.Flags&packet.BadEnd != 0)
	if p.sent == f.Length {
		p.queue, p.sent = p.queue[1:], 0
	}
}

// visibleFlags are those of a packet that a receive line has.
const visibleFlags = packet.IgnoreCredit | packet.BadEnd | packet.BadCRC | packet.BadLVer | packet.BadLength | packet.GRH | packet.NoBTH

// begin makes the bytes of a packet.
func (in *inputs) begin(p *input, f *sim.Frame) driven {
	p.bytes = in.payloads.Append(p.bytes[:0], &f.Packet)
	p.fctbs[f.VL] += uint16(p.Blocks(f.VL, f.Length))
	vcrcAt := len(p.bytes) - 2
	e := trace.Event{
		Cycle: p.due, Node: in.chip.Name, Port: f.In, VL: f.VL, Kind: sim.Receive,
		Packet: trace.PacketID{Source: in.names.SourceName(f.Source), Seq: f.Seq},
	}
	e.Set(trace.Head, int64(f.Head))
	e.Set(trace.Tail, int64(f.Tail))
	e.Set(trace.Len, int64(f.Length))
	e.Set(trace.SLID, int64(f.SLID))
	e.Set(trace.DLID, int64(f.DLID))
	e.Set(trace.SL, int64(f.SL))
	e.Set(trace.Sum, stimulus.Sum(p.bytes))
	e.Set(trace.VCRC, int64(binary.BigEndian.Uint16(p.bytes[vcrcAt:])))
	if key := f.Partition.PKey(); key != trace.DefaultPKey {
		e.Set(trace.PKey, int64(key))
	}
	if flags := f.Flags & visibleFlags; flags != 0 {
		e.Set(trace.Flags, int64(flags))
	}
	return driven{e, f, append([]byte(nil), p.bytes[:min(vcrcAt, int(in.beat), shownBytes)]...)}
}
