// Package hostcheck is the part of --check that holds adapters to docs/timing-hosts.md. It keeps its own accounts from the
// events at the hosts' ports. Those do not show what software does, so each rule is a bound: no packet leaves too early.
package hostcheck

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// Checker is a sim.Probe. It stops looking after the first failure.
type Checker struct {
	net      *sim.Network
	report   func(error)
	failed   bool
	adapters *hca.Outside
	entries  int // the flows of jobs come after those of the traffic
	hosts    []host

	firstLIDs map[units.LID]units.LID // of the host that has each
}

type host struct {
	traffic, jobs process.Costs
	byteTime      process.ByteTime
	messageTime   units.Tick
	busFree       units.Tick

	answers  map[partner]int // handshake packets that it has had, less the long messages that it has begun
	messages map[connection]*progress
}

// partner is another host in one traffic entry or job.
type partner struct {
	lid  units.LID // its first
	flow uint16
}

type connection struct {
	partner
	qp    uint32
	reply bool
}

// progress is how far a connection has come, without what it has sent again.
type progress struct {
	nextPSN uint32
	sent    units.Bytes // of its current message
}

// New returns a checker for a run of a plan from cycle 0.
func New(p *plan.Plan, net *sim.Network, report func(error)) *Checker {
	c := &Checker{adapters: hca.NewOutside(p), entries: len(p.Traffic), net: net, report: report, firstLIDs: map[units.LID]units.LID{}}
	for _, a := range p.Fabric.Addresses {
		for path := range a.Mask + 1 {
			c.firstLIDs[a.Base+path] = a.Base
		}
	}
	for _, port := range p.Ports {
		a := port.Host.Adapter
		h := host{
			traffic: port.Costs(net.Clock, false), jobs: port.Costs(net.Clock, true), byteTime: process.ByteTimeAt(a.PCIe, net.Clock),
			answers: map[partner]int{}, messages: map[connection]*progress{},
		}
		if a.MessageRate != 0 {
			h.messageTime = units.Tick(float64(net.Clock) * float64(units.TicksPerCycle) / a.MessageRate)
		}
		c.hosts = append(c.hosts, h)
	}
	return c
}

// Observe implements sim.Probe.
func (c *Checker) Observe(e *sim.Event) {
	if c.failed || c.net.IsSwitch(e.Node) {
		return
	}
	h, p := &c.hosts[e.Node-c.net.HostNode(0)], &e.Packet
	switch op := packetfmt.Opcode(p.Opcode); {
	case op == packetfmt.RCAcknowledge || op == packetfmt.CNP:
	case e.Kind == sim.Deliver && c.adapters.IsHandshake(p):
		h.answers[partner{p.SLID, p.Flow}]++
	case e.Kind == sim.Transmit || e.Kind == sim.Discard: // a link that is down takes packets as one that is up
		c.checkBus(h, e)
		costs := &h.jobs
		if int(p.Flow) < c.entries {
			costs = &h.traffic
		}
		isResponse := op >= packetfmt.RCReadResponseFirst && op <= packetfmt.RCReadResponseOnly
		if isResponse || !c.adapters.Posted(p) {
			return
		}
		c.checkPosting(costs, e)
		if costs.MPI && op < packetfmt.RCReadRequest && !c.adapters.IsHandshake(p) {
			c.checkHandshake(h, costs.Eager, e)
		}
	}
}

func (c *Checker) checkBus(h *host, e *sim.Event) {
	if e.Cycle < h.busFree.Cycle() {
		c.fail(e, "the PCIe bus is busy until tick %d", h.busFree)
	}
	busy := h.byteTime.Of(payloadOf(&e.Packet))
	if e.Packet.Flags&packet.EndOfMessage != 0 || isRead(&e.Packet) {
		busy = max(busy, h.messageTime)
	}
	h.busFree = max(h.busFree, e.Packet.Sent) + busy
}

func payloadOf(p *packet.Packet) units.Bytes {
	headers := 10 // an LRH and a VCRC
	if p.Flags&packet.NoBTH == 0 {
		headers = packetfmt.Length(packetfmt.Opcode(p.Opcode), p.Flags&packet.GRH != 0, 0) + int(p.Pad)
	}
	return max(0, p.Length-units.Bytes(headers))
}

func isRead(p *packet.Packet) bool { return packetfmt.Opcode(p.Opcode) == packetfmt.RCReadRequest }

func (c *Checker) checkPosting(costs *process.Costs, e *sim.Event) {
	p := &e.Packet
	earliest := p.Created + costs.Post + costs.Doorbell
	if payload := payloadOf(p); payload > costs.Inline || isRead(p) {
		earliest += costs.Fetch + costs.FirstFragment.Of(min(payload, costs.Fragment))
	}
	if p.Sent < earliest {
		c.fail(e, "its message was created at tick %d, and cannot be at the adapter before %d", p.Created, earliest)
	}
}

// checkHandshake cannot tell an answer from a request of the other host, so it counts both.
func (c *Checker) checkHandshake(h *host, eager units.Bytes, e *sim.Event) {
	const psnMask = 1<<24 - 1
	p := &e.Packet
	to := partner{c.firstLIDs[p.DLID], p.Flow}
	key := connection{to, p.QP, p.Flags&packet.Reply != 0}
	m := h.messages[key]
	if m == nil {
		m = &progress{nextPSN: p.PSN}
		h.messages[key] = m
	}
	if (p.PSN-m.nextPSN)&psnMask > psnMask/2 {
		return
	}
	before := m.sent
	m.nextPSN, m.sent = (p.PSN+1)&psnMask, m.sent+payloadOf(p)
	if before <= eager && m.sent > eager {
		if h.answers[to] == 0 {
			c.fail(e, "its message is longer than the %d bytes of eager, and no handshake was answered for it", eager)
		}
		h.answers[to]--
	}
	if p.Flags&packet.EndOfMessage != 0 && m.sent%scenario.MaxMessage != 0 { // a longer send goes on in the next message
		m.sent = 0
	}
}

func (c *Checker) fail(e *sim.Event, format string, args ...any) {
	if !c.failed {
		c.failed = true
		c.report(fmt.Errorf("cycle %d, %s, VL %d: packet %d: %s", e.Cycle, c.net.Name(e.Node), e.VL, e.Packet.Seq, fmt.Sprintf(format, args...)))
	}
}
