// Package check asserts the model's invariants on every event of a run. It keeps
// books of its own from the events alone, so it can judge any engine.
package check

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Checker is a sim.Probe. It stops looking after the first failure.
type Checker struct {
	network  *sim.Network
	ports    [][]*port                  // by node and port
	chipLent map[sim.NodeID]units.Bytes // what ports need beyond their own pools
	trees    map[treeNode]*treeBooks
	bereft   map[uint16]bool // trees that have lost a segment
	overdue  []overAge       // in the order of their grants
	event    *sim.Event
	cycle    units.Cycle
	report   func(error)
	failed   bool
}

// identity has no padding, so that a map hashes it in one step.
type identity struct{ source, seq int64 }

func identify(p *packet.Packet) identity { return identity{int64(p.Source), p.Seq} }

// port is the books of one end of a link.
type port struct {
	link     *sim.Link
	settings *sim.PortSettings
	peer     *port
	delay    units.Tick
	outages  []sim.Interval
	lanes    [16]lane
	crossbar

	wireFree units.Tick
	inbound  queue[flight]      // data packets on the wire towards it
	updates  queue[update]      // likewise
	stored   map[identity]*stay // the latest, if a packet is here more than once
	fromChip units.Bytes
	arrivals int64
	nextSeq  int64 // of a host
}

// New returns a checker for a run of the network from cycle 0.
func New(n *sim.Network, report func(error)) *Checker {
	c := &Checker{network: n, report: report, trees: map[treeNode]*treeBooks{}, bereft: map[uint16]bool{}, chipLent: map[sim.NodeID]units.Bytes{}, ports: make([][]*port, n.HostNode(len(n.Hosts)))}
	for node := range c.ports {
		c.ports[node] = make([]*port, 2)
		if n.IsSwitch(sim.NodeID(node)) {
			c.ports[node] = make([]*port, 1+len(n.Switches[node].Ports))
		}
	}
	outages := n.OutagesByLink()
	for i := range n.Links {
		l := &n.Links[i]
		var ends [2]*port
		for j, end := range l.Ends {
			ends[j] = &port{link: l, settings: n.Settings(end), delay: n.Clock.Ticks(l.Delay()), outages: outages[i], stored: map[identity]*stay{}}
			c.ports[end.Node][end.Port] = ends[j]
		}
		for j, p := range ends {
			p.peer = ends[1-j]
			p.advertiseFirstCredit()
		}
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
	c.awaitOverAge()
	c.noteLostSegment()
	p := c.port(e.Port)
	if p == nil {
		return
	}
	switch e.Kind {
	case sim.Transmit:
		c.transmit(p)
	case sim.CreditOut:
		c.creditOut(p)
	case sim.CreditIn:
		c.creditIn(p)
	case sim.Receive:
		c.receive(p)
	case sim.Request:
		c.request(p)
	case sim.Grant:
		c.grant(p)
	case sim.Vacate:
		c.vacate(p)
	case sim.Discard:
		c.discard(p)
	case sim.Emit:
		c.emit(p)
	case sim.Release, sim.Deliver, sim.Drop, sim.Absorb:
		c.leave(p)
	}
	if c.borrows(p, e.VL) {
		c.checkPools(p)
	}
}

// port returns a port of the event's node, or fails.
func (c *Checker) port(number units.Port) *port {
	if ports := c.ports[c.event.Node]; int(number) < len(ports) && ports[number] != nil {
		return ports[number]
	}
	c.fail("port %d has no link", number)
	return nil
}

func (c *Checker) fail(format string, args ...any) {
	if c.failed {
		return
	}
	e, problem := c.event, fmt.Sprintf(format, args...)
	if e.Packet.Length != 0 {
		problem = fmt.Sprintf("%s of packet %s:%d: %s", e.Kind, c.network.SourceName(e.Packet.Source), e.Packet.Seq, problem)
	}
	c.failed = true
	c.report(fmt.Errorf("cycle %d, %s port %d, VL %d: %s", e.Cycle, c.network.Name(e.Node), e.Port, e.VL, problem))
}
