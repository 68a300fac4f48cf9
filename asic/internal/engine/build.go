package engine

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// builder makes an engine. Ports with the same settings share what never changes.
type builder struct {
	*Engine
	network  *model.Network
	links    map[model.Link]*cable // keyed without the ends
	arbiters map[*model.PortSettings]crossbar.VLArbiter
	gates    map[portKind]*gate
	horizons []units.Cycle // by switch: how far ahead its wake-ups usually lie
}

type portKind struct {
	settings *model.PortSettings
	cable    *cable
}

// cable is a link's timing with an idle wire.
type cable struct {
	link link
	wire serdes.Wire
}

// New returns an engine at cycle 0.
func New(s model.Setup) (*Engine, error) {
	n := s.Network
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if len(s.Endpoints) != len(n.Hosts) {
		return nil, fmt.Errorf("%d endpoints for %d hosts", len(s.Endpoints), len(n.Hosts))
	}
	b := builder{
		Engine: &Engine{
			shared: &shared{probing: s.Probe != nil, hop: latency.New(), drops: map[model.DropKey]model.DropCount{}},
			probe:  s.Probe, wakeAll: s.WakeAll, lookAhead: units.Never,
		},
		network: n, links: map[model.Link]*cable{}, arbiters: map[*model.PortSettings]crossbar.VLArbiter{},
		gates: map[portKind]*gate{}, horizons: make([]units.Cycle, len(n.Switches)),
	}
	for i := range n.Switches {
		if err := b.addChip(i); err != nil {
			return nil, fmt.Errorf("%s: %w", n.Switches[i].Name, err)
		}
	}
	for i, endpoint := range s.Endpoints {
		b.addHost(&n.Hosts[i], endpoint)
	}
	for _, l := range n.Links {
		b.connect(l)
	}
	for i, c := range b.chips {
		c.start(b.horizons[i])
		if c.config.Aggregator != nil {
			if err := c.addAggregator(); err != nil {
				return nil, fmt.Errorf("%s: %w", c.config.Name, err)
			}
		}
	}
	b.prefetching = len(n.Links) >= prefetchFrom
	switch {
	case s.WakeAll:
		b.lookAhead = 1
	case s.Probe != nil:
		b.lookAhead = min(b.lookAhead, probeWindow)
	}
	return b.Engine, nil
}

func (b *builder) addChip(node int) (err error) {
	config := &b.network.Switches[node]
	n := len(config.Ports)
	c := &chip{
		ports: make([]switchPort, n), gates: make([]*gate, n), shared: b.shared, config: config, pool: newPool(config.Shared),
		latency:  config.Pipeline + units.Cycle(config.Iterations),
		readable: mask.Below(n),
	}
	if b.shared.probing {
		c.crossingPackets = make([]packet.Packet, n)
	}
	for i := range c.ports {
		p := &c.ports[i]
		p.port = port{
			shared: b.shared, index: uint8(i), arrivalAt: units.Never, updateAt: units.Never, nextUpdate: units.Never,
			portRarities: &portRarities{at: model.End{Node: model.Node(node), Port: units.Port(i + 1)}},
		}
		p.vacating.at = units.Never
	}
	c.allocator, err = crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: config.Allocator, Ports: n, Iterations: config.Iterations,
		Seed: b.network.Seed, Node: node, Since: c.since,
	})
	b.chips = append(b.chips, c)
	return err
}

func (b *builder) addHost(config *model.Host, endpoint model.Endpoint) {
	h := &host{endpoint: endpoint, offer: endpoint.Offer(), port: port{
		shared: b.shared, updateAt: units.Never, nextUpdate: units.Never, withholds: len(config.Withhold) > 0,
		portRarities: &portRarities{withhold: config.Withhold, at: model.End{Node: b.network.HostNode(len(b.hosts)), Port: 1}},
	}}
	if config.Drain != (units.Rate{}) {
		drain := serdes.NewWire(config.Drain, b.network.Clock)
		h.drain = &drain
	}
	h.keepsUp = h.drain == nil && !b.shared.probing
	b.hosts = append(b.hosts, h)
}

func (b *builder) connect(l model.Link) {
	cable := b.cable(l)
	var ends [2]*port
	for i, end := range l.Ends {
		ends[i] = b.equip(end, l.Ends[1-i], &l, cable)
	}
	for i, p := range ends {
		p.peer = ends[1-i]
		for vl := range l.VLs {
			p.lanes[vl].credit.FCCL = p.peer.lanes[vl].input.Advertise()
		}
	}
	b.lookAhead = min(b.lookAhead, cable.link.delay.Cycle()+1)
}

func (b *builder) cable(l model.Link) *cable {
	l.Ends = [2]model.End{}
	if c := b.links[l]; c != nil {
		return c
	}
	clock := b.network.Clock
	c := &cable{wire: serdes.NewWire(l.Rate, clock)}
	c.link = link{
		delay: clock.Ticks(l.Delay()), header: c.wire.Time(lrhBytes),
		framing: l.Framing, longest: l.MTU + model.MaxOverhead,
		updateTimeout: clock.Cycles(l.UpdateTimeout), updateBlocks: l.UpdateBlocks,
		blockShift:     uint8(bits.TrailingZeros64(uint64(l.CreditBlock))),
		receiveLatency: clock.Ticks(l.ReceiveLatency()), transmitLatency: clock.Ticks(l.TransmitLatency()),
	}
	b.links[l] = c
	return c
}

// equip gives the port at one end of a link its wire, lanes and tables.
func (b *builder) equip(end, other model.End, l *model.Link, cable *cable) *port {
	settings := b.network.Settings(end)
	var p *port
	if b.network.IsSwitch(end.Node) {
		p = &b.chips[end.Node].ports[end.Port-1].port
	} else {
		h, c := b.hosts[int(end.Node)-len(b.chips)], b.chips[other.Node]
		h.hostAlarm = hostAlarm{receiveAt: units.Never, hostsAt: &c.hostsAt} // it looks for something to send in cycle 0
		h.host, c.hosts, p = &h.hostAlarm, append(c.hosts, h), &h.port
	}
	p.wire, p.link, p.arbiter = cable.wire, &cable.link, b.arbiter(settings, l.VLs)
	p.vls = 1<<l.VLs - 1 | vl15
	if p.host != nil {
		lanes := make([]lane, l.VLs+1)
		for vl := range p.vls.All {
			p.addLane(vl, &lanes[min(int(vl), l.VLs)], settings)
		}
		return p
	}
	c := b.chips[end.Node]
	c.equip(&c.ports[end.Port-1], l.VLs, settings)
	kind := portKind{settings, cable}
	if b.gates[kind] == nil {
		b.gates[kind] = newGate(settings, l.VLs, cable)
	}
	c.gates[end.Port-1] = b.gates[kind]
	reach := cable.link.delay.Edge() + max(2*p.wireCycles(cable.link.longest), c.latency+1)
	b.horizons[end.Node] = max(b.horizons[end.Node], reach)
	return p
}

func (p *port) addLane(vl units.VL, l *lane, settings *model.PortSettings) {
	*l = lane{updateAt: units.Never, urgent: 1, shift: p.link.blockShift}
	if vl == units.VL15 {
		l.urgent, l.shift = nothingIsUrgent, vl15Shift
	}
	l.input = buffers.NewInput(units.Blocks(settings.Input[vl] >> l.shift))
	p.lanes[vl] = l
}

// arbiter returns a fresh VL arbiter that skips entries for VLs that the link lacks.
func (b *builder) arbiter(settings *model.PortSettings, vls int) crossbar.VLArbiter {
	a, known := b.arbiters[settings]
	if !known {
		a = crossbar.NewVLArbiter(settings.VLArb)
		b.arbiters[settings] = a
	}
	if a.Served()>>vls == 0 {
		return a
	}
	return crossbar.NewVLArbiter(settings.VLArb.Within(vls))
}

func (c *chip) equip(p *switchPort, vls int, settings *model.PortSettings) {
	p.scheduler, p.open = p.arbiter, p.arbiter.Served()|vl15
	lanes := make([]switchLane, vls+1)
	for vl := range p.vls.All {
		l, longest := &lanes[min(int(vl), vls)], p.link.longest
		if vl == units.VL15 {
			longest = longestVL15
		}
		p.addLane(vl, &l.lane, settings)
		p.switchLanes[vl], l.output.room = l, buffers.NewEgress(settings.Egress[vl], longest)
		if c.config.FIFO {
			l.fifo = &fifo{headOut: noOutput, bound: make([]int32, len(c.ports))}
		}
	}
	c.lend(p, settings.Shared)
	// Only a buffer beyond the credit limit, or a pool, gives credit on arrival.
	largest := slices.Max(settings.Input[:vls]) >> p.link.blockShift
	if !c.shared.probing && p.pool == nil && largest <= units.Bytes(model.CreditLimit) {
		p.lag = int32(c.latency)
	}
}

// start makes the calendar.
func (c *chip) start(horizon units.Cycle) {
	c.calendar = newCalendar(len(c.ports), max(horizon, c.latency))
	for i := range c.ports {
		c.ports[i].alarm = c.calendar.alarm(uint8(i))
	}
}
