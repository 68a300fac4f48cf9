// Package check asserts the model's invariants on every event of a run. It
// rebuilds the state that it needs from the events alone, so it can judge any engine.
//
// The rules of a link hold for every node, and are methods of port: the wire
// (wire.go), credit (credit.go, pool.go) and the input buffer (buffer.go).
// The rules of what lies between a node's ports are behind the interface core.
package check

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// Checker is a sim.Probe. It stops looking after the first failure.
type Checker struct {
	run
	nodes []*node
	chips chips
	cycle units.Cycle // of the latest event
}

// run is what every rule needs: the event to judge, and a way to fail.
type run struct {
	network *sim.Network
	event   *sim.Event
	report  func(error)
	failed  bool
}

// node is a switch or a host.
type node struct {
	*run
	ports    []*port // by number; nil where there is no link
	core     core
	borrowed units.Bytes // by all ports, from the chip's pool
}

// port is one end of a link.
type port struct {
	*run
	*portmap.Port
	node  *node
	peer  *port
	lanes [16]lane

	wireFree    units.Tick
	spacedUntil units.Tick         // the earliest start of a data packet
	inbound     queue[flight]      // data packets on the wire towards this port
	updates     queue[update]      // credit updates on that wire
	stored      map[identity]*stay // the latest, if a packet is here more than once
	arrivals    int64
	borrowed    units.Bytes // from the chip's pool
}

// identity names a packet. It has no padding, so that a map hashes it in one step.
type identity struct{ source, seq int64 }

func identify(p *packet.Packet) identity { return identity{int64(p.Source), p.Seq} }

// New returns a checker for a run of the network from cycle 0.
func New(n *sim.Network, report func(error)) *Checker {
	c := &Checker{run: run{network: n, report: report}}
	c.chips = chips{run: &c.run, lossyTrees: map[uint16]bool{}}
	all := portmap.Wrap(n, func(p *portmap.Port) *port { return &port{run: &c.run, Port: p, stored: map[identity]*stay{}} })
	for id, ports := range all {
		node := &node{run: &c.run, ports: ports}
		for _, p := range ports {
			if p != nil {
				p.node, p.peer = node, all[p.Peer.At.Node][p.Peer.At.Port]
				p.advertiseFirstCredit()
			}
		}
		node.core = c.coreOf(sim.NodeID(id), node)
		c.nodes = append(c.nodes, node)
	}
	return c
}

// Observe implements sim.Probe.
func (c *Checker) Observe(e *sim.Event) {
	if c.failed {
		return
	}
	c.event = e
	if e.Cycle < c.cycle {
		c.fail("the event comes after one of cycle %d", c.cycle)
	}
	c.cycle = e.Cycle
	c.chips.observe()
	p := c.nodes[e.Node].port(e.Port)
	if p == nil {
		return
	}
	switch e.Kind {
	case sim.Transmit:
		p.transmit()
	case sim.CreditOut:
		p.creditOut()
	case sim.CreditIn:
		p.creditIn()
	case sim.Receive:
		p.receive()
	case sim.Release, sim.Deliver, sim.Drop, sim.Absorb:
		p.leave()
	default:
		p.node.core.observe(p)
	}
	if p.Borrows(e.VL) && !p.hidden() {
		p.checkPools()
	}
}

// port returns a port by its number, or fails.
func (n *node) port(number units.Port) *port {
	if int(number) < len(n.ports) && n.ports[number] != nil {
		return n.ports[number]
	}
	n.fail("port %d has no link", number)
	return nil
}

// fail reports a broken rule at the event being judged, unless an earlier one was reported.
func (r *run) fail(format string, args ...any) {
	if r.failed {
		return
	}
	e, problem := r.event, fmt.Sprintf(format, args...)
	if e.Packet.Length != 0 {
		problem = fmt.Sprintf("%s of packet %s:%d: %s", e.Kind, r.network.SourceName(e.Packet.Source), e.Packet.Seq, problem)
	}
	r.failed = true
	r.report(fmt.Errorf("cycle %d, %s port %d, VL %d: %s", e.Cycle, r.network.Name(e.Node), e.Port, e.VL, problem))
}
