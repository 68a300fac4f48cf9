package stage

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/intake"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Outputs is a core's last buffers, and the merges that move their packets to the egress queues.
type Outputs struct {
	Buffers *Buffers
	shared  core.Switch
	merges  []Merge   // by output
	wanted  mask.Mask // outputs whose merge may have something to do
	freed   func(now units.Cycle, row int, out uint8, vl units.VL)
}

// NewOutputs returns the outputs of a switch whose last buffers each serve one output. It calls freed when one of those has more room.
func NewOutputs(s core.Switch, last *Buffers, freed func(now units.Cycle, row int, out uint8, vl units.VL)) *Outputs {
	o := &Outputs{Buffers: last, shared: s, merges: make([]Merge, len(s.Ports)), freed: freed}
	for i := range o.merges {
		o.merges[i] = NewMerge(&s.Ports[i])
	}
	return o
}

// Store moves a packet that counts as waiting for its output into its last buffer. It follows Allocate in its cycle.
func (o *Outputs) Store(now, done units.Cycle, d *link.Descriptor) {
	t := &d.Value
	port := &o.shared.Ports[t.Out]
	port.AddDistant(t.OutVL, -t.Length)
	lane := port.Lane(t.OutVL)
	lane.AddWaiting(now, 0, t.Length)
	lane.Moved()
	o.Buffers.Store(now, done, d, true)
	o.merges[t.Out].Raise(t.OutVL, o.Buffers.Row(t.In))
	o.review(now, port)
}

// Opened implements core.Core.
func (o *Outputs) Opened(now units.Cycle, out *egress.Port, _ units.VL) { o.review(now, out) }

// Release is an output's part of the release stage.
func (o *Outputs) Release(now units.Cycle, out *egress.Port) {
	out.Release(now)
	o.review(now, out)
}

// review wakes an output's merge when it can next start a transfer. The end of a transfer takes no step while nothing waits.
func (o *Outputs) review(now units.Cycle, out *egress.Port) {
	switch m := &o.merges[out.Index]; {
	case m.VLs&out.OpenToCore() == 0:
	case m.Done > now:
		o.shared.Group.Calendar.WakePort(m.Done, link.ReleaseStage, out.Index)
	default:
		o.wanted.Set(int(out.Index))
		o.shared.Group.Calendar.WakeNow(link.AllocateStage)
	}
}

// Allocate runs the outputs' merges.
func (o *Outputs) Allocate(now units.Cycle) {
	for i := range o.wanted.All {
		o.wanted.Clear(i)
		out, m := &o.shared.Ports[i], &o.merges[i]
		if offered := m.VLs & out.OpenToCore(); offered != 0 { // the aggregation engine may have taken the room
			o.grant(now, out, m, offered)
			o.review(now, out)
		}
	}
}

func (o *Outputs) grant(now units.Cycle, out *egress.Port, m *Merge, offered units.VLMask) {
	vl := m.Pick(offered)
	row := m.Take(vl)
	queue := o.Buffers.Queue(o.Buffers.At(row, int(out.Index), vl))
	d := queue.Pop()
	t := &d.Value
	if queue.Empty() {
		m.Withdraw(vl, row)
	}
	m.Charge(offered, t)
	o.Buffers.Free(now, t)
	o.freed(now, row, out.Index, vl)

	m.Done = intake.Done(now, t)
	t.Due = max(now+1, m.Done+1-units.Cycle(t.Wire))
	if out.Expired(now, t) {
		t.Drop, t.Due, m.Done = packet.DropSwitchLifetime, now+1, now+1
		o.Buffers.SkipRead(t)
	} else {
		o.Buffers.CountRead(t)
	}
	lane := out.Lane(vl)
	lane.AddWaiting(now, -1, -t.Length)
	out.Accept(now, lane, d)
	if o.shared.Group.Probing {
		e := o.shared.Ports[t.In].PacketEvent(now, sim.Grant, t)
		e.Out, e.OutVL, e.Done, e.Level = out.At.Port, vl, m.Done, out.Level(now, vl)
	}
}
