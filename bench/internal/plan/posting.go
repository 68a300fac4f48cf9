package plan

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// This file has the closed forms of what adapters and their software cost a traffic entry.

// Posts reports whether software posts an entry's messages, because one of its hosts has a real adapter or runs MPI.
// Packets that are given one by one keep their times.
func (p *Plan) Posts(t *Traffic) bool {
	return t.posted(func(host int) *scenario.Port { return p.Ports[host] })
}

func (t *Traffic) posted(portOf func(host int) *scenario.Port) bool {
	costs := func(host int) bool { return !portOf(host).Adapter(false).Ideal() }
	return (t.List == nil || t.FlowFile != nil) && (slices.ContainsFunc(t.From, costs) || slices.ContainsFunc(t.To, costs))
}

// PostedDepth returns how many messages of a pattern software has unsent on each queue pair. That is enough to hide its latency.
func (t *Traffic) PostedDepth() int {
	const most, least, enough = 128, 2, units.MiB
	smallest := enough
	for _, s := range t.Sizes {
		smallest = min(smallest, s.Size)
	}
	return int(max(least, min(most, enough/max(smallest, 1))))
}

func (p *port) runsMPI() bool {
	return cmp.Or(p.Host.Software, p.Host.Adapter.Software) == scenario.MPI
}

// overMPI reports whether MPI carries the entry's messages at the hosts that run it.
func (t *Traffic) overMPI() bool { return t.Op.Reliable() && t.Op != scenario.RDMARead }

// Handshakes reports whether a message of the entry waits until its receiver has agreed.
func (t *Traffic) Handshakes(sender *process.Costs, size units.Bytes) bool {
	return t.overMPI() && sender.Handshakes(size)
}

// cpuTime returns what a message takes of its sender's CPU.
func (t *Traffic) cpuTime(sender *process.Costs, size units.Bytes) units.Tick {
	switch {
	case !t.overMPI():
		return sender.Post
	case sender.Handshakes(size):
		return 2 * (sender.Post + sender.Complete)
	}
	return sender.Post + sender.Complete + sender.Copying(size)
}

// Lead returns how long a message takes from its creation to the wire at an idle host, its handshake aside.
func (t *Traffic) Lead(sender *process.Costs, size units.Bytes) units.Tick {
	lead := sender.Post + sender.ToWire(size, t.Op != scenario.RDMARead)
	if t.overMPI() {
		lead += 2 * sender.Copying(size) // the receiver's copy is charged here too
	}
	return lead
}

// Ceiling returns the most of its link that a sender of a pattern can fill, by its CPU, its bus and its message rate.
func (t *Traffic) Ceiling(p *scenario.Port, clock units.Frequency) float64 {
	a := p.Adapter(false)
	if a.Ideal() || len(t.Sizes) == 0 || t.Workload != "" {
		return 1
	}
	var wire, cpu, bus float64
	costs := p.Costs(clock, false)
	for _, w := range t.Sizes {
		wire += w.Weight * transferTime(t.MessageWireBytes(w.Size, p.Link.Sim.Framing, p.Link.Sim.PacketSpacing), p.Link.DataRate().Gbps())
		cpu += w.Weight * float64(clock.Duration(t.cpuTime(&costs, w.Size)))
		var payload, message float64
		if a.PCIe.Bits != 0 && t.Op != scenario.RDMARead {
			payload = transferTime(w.Size, a.PCIe.Gbps())
		}
		if a.MessageRate != 0 {
			message = float64(units.Second) / a.MessageRate
		}
		bus += w.Weight * max(payload, message)
	}
	return wire / max(wire, cpu, bus)
}

// adviseMPI warns of an entry that goes round the MPI that the scenario asks for.
func adviseMPI(t *Traffic, ports *portMap) {
	if !t.overMPI() && t.Op != scenario.SMP && t.Pattern != scenario.Multicast && (t.List == nil || t.FlowFile != nil) &&
		slices.ContainsFunc(ports.of(t.From), func(p *port) bool { return p.Host.Software == scenario.MPI }) {
		t.Where.Get("op").Warn("only send and rdma-write have MPI's copying and handshakes, so this entry has neither", "use one of those ops to see them")
	}
}
