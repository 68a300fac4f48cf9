// Package outqueued is an example of a whole node. Scenarios name it with chip.model: output-queued.
//
// It is an ideal store-and-forward switch for unicast data: it has no crossbar, so a packet
// waits only for its output. The packet holds its input buffer, and so its credit, until it starts there.
package outqueued

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
)

func init() { sim.RegisterNode("output-queued", newSwitch) }

type outputQueued struct {
	lft    []sim.Port
	ports  []*port // by number; nil where there is no cable
	params struct {
		Latency sim.Cycle `json:"latency"` // from a packet's tail to its earliest start
	}
}

type port struct {
	link     *sim.Link
	settings *sim.PortSettings
	inputs   []buffers.Input // by data VL
	overrun  [16]sim.Blocks  // by data VL: dropped for lack of room, and not yet repaired
	queues   [][]*sim.Frame  // by data VL
	turn     int             // the VL that may send first
}

func newSwitch(c sim.NodeConfig) (sim.Node, error) {
	s := &outputQueued{lft: c.Switch.LFT, ports: make([]*port, 256)}
	for i, link := range c.Links {
		if link == nil {
			continue
		}
		p := &port{link: link, settings: c.Switch.Ports[i], queues: make([][]*sim.Frame, link.VLs)}
		for _, size := range p.settings.Input[:link.VLs] {
			p.inputs = append(p.inputs, buffers.NewInput(sim.Blocks(size/link.CreditBlock)))
		}
		s.ports[i+1] = p
	}
	return s, sim.DecodeParams(c.Switch.Params, &s.params)
}

func (p *port) blocks(f *sim.Frame) sim.Blocks {
	return sim.Blocks((f.Length-1)/p.link.CreditBlock + 1)
}

// repair counts a VL's overruns as received, as the FCTBS of an update does.
func (p *port) repair(vl sim.VL) {
	p.inputs[vl].Repair(p.overrun[vl])
	p.overrun[vl] = 0
}

// RunUntil implements sim.Node. It steps every cycle, and lets the engine skip only those in which it is empty.
func (s *outputQueued) RunUntil(w sim.Window, ports sim.Ports) (sim.Cycle, error) {
	busy := false
	for now := w.From; now < w.Until; now++ {
		for ; len(w.Arrivals) > 0 && w.Arrivals[0].Cycle == now; w.Arrivals = w.Arrivals[1:] {
			if a := w.Arrivals[0]; a.Frame != nil {
				s.receive(now, a.Frame, ports)
			} else { // HasCredit takes its credit into account
				s.ports[a.Port].repair(a.Update.VL)
			}
		}
		for number, p := range s.ports {
			for p != nil && ports.WireFree(now, sim.Port(number)) && s.transmit(now, sim.Port(number), ports) {
			}
		}
	}
	for _, p := range s.ports {
		for vl := 0; p != nil && vl < p.link.VLs; vl++ {
			busy = busy || len(p.queues[vl]) != 0 || p.inputs[vl].Pending() != 0
		}
	}
	if busy {
		return w.Until, nil
	}
	return sim.Never, nil
}

// receive stores a packet, and queues it for its output.
func (s *outputQueued) receive(now sim.Cycle, f *sim.Frame, ports sim.Ports) {
	in := s.ports[f.In]
	if int(f.VL) >= in.link.VLs {
		ports.Drop(now, f, packet.DropBadVL)
		return
	}
	if !in.inputs[f.VL].Accept(in.blocks(f)) {
		in.overrun[f.VL] += in.blocks(f)
		ports.Drop(now, f, packet.DropOverrun)
		return
	}
	var out *port
	if int(f.DLID) < len(s.lft) {
		out = s.ports[s.lft[f.DLID]]
	}
	if out == nil || int(out.settings.VL(f.In, f.SL)) >= out.link.VLs {
		in.inputs[f.VL].Release(in.blocks(f))
		ports.Drop(now, f, packet.DropNoRoute)
		return
	}
	vl := out.settings.VL(f.In, f.SL)
	out.queues[vl] = append(out.queues[vl], f)
}

// transmit sends a credit update or else a packet, and reports whether there was one.
func (s *outputQueued) transmit(now sim.Cycle, number sim.Port, ports sim.Ports) bool {
	p := s.ports[number]
	for vl := range p.inputs {
		if p.inputs[vl].Pending() != 0 {
			ports.SendUpdate(now, number, sim.Update{VL: sim.VL(vl), FCCL: p.inputs[vl].Advertise()})
			return true
		}
	}
	for i := range p.queues {
		vl := (p.turn + i) % len(p.queues)
		if len(p.queues[vl]) == 0 {
			continue
		}
		f := p.queues[vl][0]
		if now < f.Tail.Edge()+s.params.Latency || !ports.HasCredit(now, number, sim.VL(vl), f.Length) {
			continue
		}
		ports.Send(now, number, sim.VL(vl), f)
		ports.Release(now, f)
		in := s.ports[f.In]
		in.inputs[f.VL].Release(in.blocks(f))
		p.queues[vl], p.turn = p.queues[vl][1:], vl+1
		return true
	}
	return false
}
