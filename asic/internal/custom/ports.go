package custom

import (
	"cmp"
	"fmt"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// ports implements sim.Ports. After the first broken rule, its calls do nothing.
type ports struct{ *Switch }

func (s ports) fail(now units.Cycle, format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf("in cycle %d, %s", now, fmt.Sprintf(format, args...)))
}

// at moves on to the cycle of a call, and returns the port that it names, or nil if the call cannot go on.
func (s ports) at(now units.Cycle, number units.Port) *port {
	switch {
	case s.err != nil:
	case now < s.now || now >= s.window.Until:
		s.fail(now, "it acts out of turn: it has come to cycle %d, and its window ends before %d", s.now, s.window.Until)
	case number < 1 || int(number) > len(s.ports) || s.ports[number-1].Timing == nil:
		s.fail(now, "it uses port %d, which has no cable", number)
	default:
		s.now = now
		s.catchUp(now)
		return &s.ports[number-1]
	}
	return nil
}

func (s ports) WireFree(now units.Cycle, number units.Port) bool {
	p := s.at(now, number)
	return p != nil && p.FreeAt <= now
}

func (s ports) HasCredit(now units.Cycle, number units.Port, vl units.VL, length units.Bytes) bool {
	p := s.at(now, number)
	switch {
	case p == nil:
		return false
	case vl > units.VL15 || !p.VLs.Has(vl):
		s.fail(now, "port %d has no VL %d", number, vl)
		return false
	case vl == units.VL15:
		return true
	}
	p.lengths[vl] = length
	return p.Arbitrate(now, p.Stalled|vl.Mask(), &p.lengths).Has(vl)
}

func (s ports) Send(now units.Cycle, number units.Port, vl units.VL, f *sim.Frame) {
	free, credit := s.WireFree(now, number), s.HasCredit(now, number, vl, f.Length)
	if s.err != nil {
		return
	}
	p := &s.ports[number-1]
	state := s.frames[f]
	switch {
	case !state.unsent && !f.DLID.Multicast():
		s.fail(now, "port %d sends a frame that has not arrived, or has been sent or dropped", number)
	case !free:
		s.fail(now, "port %d sends on a busy wire", number)
	case !credit:
		s.fail(now, "port %d sends %d bytes on VL %d without credit", number, f.Length, vl)
	case p.Start(now)+p.Timing.WireTime(f.Length) < f.Tail || now.Tick() < f.Head:
		s.fail(now, "port %d sends bytes that have not yet arrived at port %d", number, f.In)
	default:
		s.settle(f, frameState{stored: state.stored})
		s.group.Recorder.Hop(p.Start(now) + p.Timing.TransmitLatency - f.Head + s.ports[f.In-1].Timing.ReceiveLatency)
		p.waited[vl] += max(now-f.Tail.Edge(), 0)
		d := s.group.Descriptors.Get()
		d.Value = link.Transit{Packet: f.Packet, Out: p.Index}
		d.Value.VL = vl
		if fault := faultAtTail(f); fault != packet.NotDropped {
			d.Value.Flags |= packet.BadEnd
			if in := &s.ports[f.In-1]; state.unsent {
				link.CountDrop(fault, &in.Counters, &in.Counters)
			}
		}
		p.Send(now, d)
	}
}

// faultAtTail returns what a switch that cuts through finds out too late to drop a frame. It ends such a frame as bad.
func faultAtTail(f *sim.Frame) packet.Drop {
	if damage := link.Damage(&f.Packet); damage != packet.NotDropped || f.Flags&packet.BadLength == 0 {
		return damage
	}
	return packet.DropBadLength
}

func (s ports) SendUpdate(now units.Cycle, number units.Port, u sim.Update) {
	switch p := s.at(now, number); {
	case p == nil:
	case !p.FreeForControl(now):
		s.fail(now, "port %d sends an update on a busy wire", number)
	case u.VL >= units.VL15 || !p.DataVLs.Has(u.VL):
		s.fail(now, "port %d has no data VL %d", number, u.VL)
	default:
		p.SendControl(now, link.Message{VL: u.VL, FCCL: u.FCCL})
	}
}

func (s ports) Release(now units.Cycle, f *sim.Frame) {
	if now.Tick() < f.Tail {
		s.fail(now, "port %d releases a frame whose tail has not arrived", f.In)
	}
	if in := s.leave(now, f); in != nil {
		s.settle(f, frameState{unsent: s.frames[f].unsent})
		if s.group.Probing {
			in.BufferEvent(now, sim.Release, transit(f))
		}
	}
}

func (s ports) Drop(now units.Cycle, f *sim.Frame, reason packet.Drop) {
	if !reason.Valid() {
		s.fail(now, "port %d drops a frame for no known reason", f.In)
	}
	in := s.leave(now, f)
	if in != nil && !s.frames[f].unsent {
		s.fail(now, "port %d drops a frame that has been sent", f.In)
	} else if in != nil {
		s.settle(f, frameState{})
		in.Drop(now, transit(f), reason, &in.Port)
		if reason == packet.DropOverrun && in.DataVLs.Has(f.VL) {
			in.Flow.(follower).Overran(f.VL, f.Length)
		}
	}
}

// leave takes a frame out of its input buffer, and returns that port, or nil if it cannot.
func (s ports) leave(now units.Cycle, f *sim.Frame) *port {
	in := s.at(now, f.In)
	if in == nil || !s.frames[f].stored {
		s.fail(now, "port %d frees a frame that is not in its buffer", f.In)
		return nil
	}
	if in.VLs.Has(f.VL) {
		in.Flow.Free(now, f.VL, f.Length)
	}
	return in
}

// settle notes what has still to happen to a frame, and forgets one that is done with.
func (s ports) settle(f *sim.Frame, state frameState) {
	s.frames[f] = state
	if state == (frameState{}) {
		delete(s.frames, f)
	}
}
