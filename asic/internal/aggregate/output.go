package aggregate

import (
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// output is a port on a tree. The engine takes turns with the core for each of its egress queues.
type output struct {
	*egress.Port
	went  units.VLMask // VLs whose last packet to get room came from the engine
	waits units.VLMask // VLs for which the engine has a packet
}

func (e *Engine) attach(p *egress.Port) *output {
	if e.outputs[p.Index] == nil {
		out := &output{Port: p}
		p.OnEnter(func(now units.Cycle, t *link.Transit) {
			out.went &^= t.OutVL.Mask()
			e.retry(now, out, t.OutVL)
		})
		e.outputs[p.Index] = out
	}
	return e.outputs[p.Index]
}

// retry wakes the engine if it waits for a VL that has just opened, or taken a packet from the core.
func (e *Engine) retry(now units.Cycle, out *output, vl units.VL) {
	if out != nil && out.waits.Has(vl) {
		out.waits &^= vl.Mask()
		e.wake(now)
		e.wake(now + 1)
	}
}

// mayEmit reports whether the engine may put a packet in an egress queue now. If not, whatever ends the wait wakes it.
func (e *Engine) mayEmit(out *output, sl units.SL) bool {
	vl := e.pipeline.VL(out.Index, sl)
	coresTurn := out.went.Has(vl) && out.Lane(vl).Requested() != 0
	switch t := out.Entering(); {
	case t != nil && t.OutVL == vl:
		e.wake(t.Due + 1)
	case !out.Open.Has(vl) || out.Promised.Has(vl) || coresTurn:
		out.waits |= vl.Mask()
	default:
		return true
	}
	if !out.went.Has(vl) {
		out.Claim(vl)
	}
	return false
}

func (e *Engine) emit(now units.Cycle, t *tree, b *branch, sl units.SL, s *packet.Segment, flow uint16) {
	out, vl := b.out, e.pipeline.VL(b.out.Index, sl)
	d := e.group.Descriptors.Get()
	p := &d.Value
	*p = link.Transit{In: link.Local, Out: out.Index, OutVL: vl, Packet: packet.Packet{
		Source: -1 - int32(out.At.Node), Seq: e.emitted, Created: now.Tick(), Sent: now.Tick(), Flow: flow,
		SLID: e.LID, DLID: b.LID, SL: sl, VL: vl, QP: t.QP, PSN: b.psn, Partition: t.Partition,
	}}
	if t.Group != 0 && s.Way == packet.Down {
		p.DLID = t.Group
	}
	p.Carry(s)
	p.Crossing = uint16((p.Length-1)/e.datapath + 1)
	e.emitted++
	b.psn = (b.psn + 1) % (1 << 24)

	out.Push(now, d)
	out.went |= vl.Mask()
	if e.group.Probing {
		out.PacketEvent(now, sim.Emit, p).Level = out.Level(now, vl)
	}
}
