// Package reference is a second model of hosts' ports, links and the chip,
// written from docs/timing.md and docs/timing-cores.md alone. It evaluates every
// block on every cycle and moves bytes through each of them, and shares no timing, credit or
// arbitration code with the fast engine. It panics if a stage would overtake its bytes.
package reference

import (
	"fmt"
	"iter"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

type engine struct {
	now   units.Cycle // being simulated, or next to be
	seed  uint64
	probe sim.Probe
	event sim.Event
	chips []*chip
	hosts []*host
	ports []*port // those with a link

	windowStart units.Cycle
	hop         *latency.Histogram
	drops       map[sim.DropKey]sim.DropCount
	lastDrop    units.Cycle
	lost        []sim.LostSegment
}

// NewEngine is a sim.NewEngine. It refuses, by name, any feature that the
// reference model lacks.
func NewEngine(s sim.Setup) (sim.Engine, error) {
	net := s.Network
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if err := refuseUnknown(net); err != nil {
		return nil, err
	}
	if len(s.Endpoints) != len(net.Hosts) {
		return nil, fmt.Errorf("there are %d endpoints for %d hosts", len(s.Endpoints), len(net.Hosts))
	}
	e := &engine{seed: net.Seed, probe: s.Probe, hop: latency.New(), drops: map[sim.DropKey]sim.DropCount{}}
	cabled := map[sim.End]*port{}
	outages := net.OutagesByLink()
	for i := range net.Links {
		link := &net.Links[i]
		a, b := newPort(e, net, link, link.Ends[0]), newPort(e, net, link, link.Ends[1])
		a.peer, b.peer = b, a
		a.outages, b.outages = outages[i], outages[i]
		a.learnCredit()
		b.learnCredit()
		cabled[a.End], cabled[b.End] = a, b
		e.ports = append(e.ports, a, b)
	}
	for i := range net.Switches {
		e.chips = append(e.chips, newChip(e, net, sim.NodeID(i), cabled))
	}
	for i := range net.Hosts {
		p := cabled[sim.End{Node: net.HostNode(i), Port: 1}]
		e.hosts = append(e.hosts, newHost(p, &net.Hosts[i], s.Endpoints[i], net.Clock))
	}
	return e, nil
}

func (e *engine) RunTo(end units.Cycle) {
	for ; e.now < end; e.now++ {
		for _, p := range e.ports {
			p.followOutages()
			p.moveBytes()
		}
		for _, c := range e.chips {
			c.step()
		}
		for _, h := range e.hosts {
			h.step()
		}
	}
}

// WakeHost has nothing to do: every host is asked in every cycle.
func (e *engine) WakeHost(int) {}

func (e *engine) ResetTree(number uint16, first int64) {
	for _, c := range e.chips {
		for _, t := range c.aggregator.trees {
			if t.Tree == number {
				c.aggregator.resets = append(c.aggregator.resets, order{t, first})
			}
		}
	}
}

func (e *engine) LostSegments() (lost []sim.LostSegment) {
	lost, e.lost = e.lost, nil
	return lost
}

// Quiet relies on every stage having done all that it could in the last cycle:
// with nothing under way, the next cycle would find the same state.
func (e *engine) Quiet() bool {
	for _, p := range e.ports {
		if !p.quiet() {
			return false
		}
	}
	for _, c := range e.chips {
		if !c.quiet() {
			return false
		}
	}
	for _, h := range e.hosts {
		if !h.quiet() {
			return false
		}
	}
	return true
}

func (e *engine) InFlight() iter.Seq[*packet.Packet] {
	return func(yield func(*packet.Packet) bool) {
		var all []*packet.Packet
		for _, p := range e.ports {
			for _, f := range p.unseen {
				all = append(all, &f.packet)
			}
		}
		for _, c := range e.chips {
			all = c.appendHeld(all)
		}
		for _, h := range e.hosts {
			for _, d := range h.deliveries {
				all = append(all, &d.packet)
			}
		}
		for _, p := range all {
			if !yield(p) {
				return
			}
		}
	}
}
