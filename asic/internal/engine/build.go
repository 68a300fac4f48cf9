package engine

import (
	"fmt"
	"math/bits"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/islip"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// builder makes an engine. Ports with the same settings share what never changes.
type builder struct {
	*Engine
	sim.Setup
	links    map[sim.Link]*cable // keyed without the ends
	arbiters map[tables]crossbar.VLArbiter
	gates    map[portKind]*gate
	plugs    [][]plug // by switch
}

type portKind struct {
	settings *sim.PortSettings
	cable    *cable
}

type tables struct {
	settings *sim.PortSettings
	vls      int
}

// cable is a link's timing with an idle wire.
type cable struct {
	link link
	wire serdes.Wire
	vls  int
}

// plug is a cable in a port of a switch.
type plug struct {
	*cable
	here, far sim.End
	errors    *sim.Errors
	outages   []sim.Interval
}

func (p *plug) fails() bool { return p.errors.Unit != 0 || len(p.outages) != 0 }

// New returns an engine at cycle 0.
func New(s sim.Setup) (*Engine, error) {
	n := s.Network
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if len(s.Endpoints) != len(n.Hosts) {
		return nil, fmt.Errorf("%d endpoints for %d hosts", len(s.Endpoints), len(n.Hosts))
	}
	b := builder{
		Engine: &Engine{probe: s.Probe, wakeAll: s.WakeAll, lookAhead: units.Never, hosts: make([]*host, len(n.Hosts))},
		Setup:  s, links: map[sim.Link]*cable{}, arbiters: map[tables]crossbar.VLArbiter{},
		gates: map[portKind]*gate{}, plugs: make([][]plug, len(n.Switches)),
	}
	outages := n.OutagesByLink()
	for number := range n.Links {
		l := &n.Links[number]
		cable := b.cable(*l)
		for i, end := range l.Ends {
			if n.IsSwitch(end.Node) {
				b.plugs[end.Node] = append(b.plugs[end.Node], plug{cable, end, l.Ends[1-i], &l.Errors, outages[number]})
			}
		}
		if n.IsSwitch(l.Ends[0].Node) && n.IsSwitch(l.Ends[1].Node) {
			b.lookAhead = min(b.lookAhead, earliest(cable.link.delay))
		}
	}
	for i := range n.Switches {
		if err := b.addChip(i); err != nil {
			return nil, fmt.Errorf("%s: %w", n.Switches[i].Name, err)
		}
	}
	b.assign(n.Split(s.Workers))
	return b.Engine, nil
}

// assign gives the chips to workers.
func (b *builder) assign(split sim.Split) {
	b.workers = make([]*worker, split.Workers)
	for i := range b.workers {
		w := &worker{all: b.workers, hop: latency.New(), drops: map[sim.DropKey]sim.DropCount{}}
		w.mail = [2][]mailbox{make([]mailbox, len(b.chips)), make([]mailbox, len(b.chips))}
		b.workers[i] = w
	}
	for i, c := range b.chips {
		c.worker = b.workers[split.Worker[i]]
		places := &c.worker.places[split.Side[i]]
		*places = append(*places, place{chip: c, next: c.next(), node: c.node, side: uint8(split.Side[i])})
	}
	for _, w := range b.workers {
		for _, places := range w.places {
			for i := range places {
				places[i].chip.place = &places[i]
			}
		}
	}
	b.sideNext = make([]units.Cycle, split.Sides)
	b.collectMail()
}

func (b *builder) cable(l sim.Link) *cable {
	l.Ends = [2]sim.End{}
	if c := b.links[l]; c != nil {
		return c
	}
	clock := b.Network.Clock
	c := &cable{wire: serdes.NewWire(l.Rate, clock), vls: l.VLs}
	c.link = link{
		delay: clock.Ticks(l.Delay()), header: c.wire.Time(lrhBytes),
		framing: l.Framing, longest: l.MTU + sim.MaxOverhead,
		updateTimeout: clock.Cycles(l.UpdateTimeout), updateBlocks: l.UpdateBlocks,
		blockShift: uint8(bits.TrailingZeros64(uint64(l.CreditBlock))),
		dataVLs:    uint8(l.VLs), mostBlocks: units.BlocksOf(sim.MaxPacket, l.CreditBlock),
		receiveLatency: clock.Ticks(l.ReceiveLatency()), transmitLatency: clock.Ticks(l.TransmitLatency()),
	}
	if t, exact := c.wire.ByteTime(); exact {
		c.link.byteTime, c.link.plain = t, true
	}
	b.links[l] = c
	return c
}

func (b *builder) addChip(node int) (err error) {
	config := &b.Network.Switches[node]
	n := len(config.Ports)
	c := &chip{
		ports: make([]switchPort, n), config: config, probing: b.Probe != nil,
		latency: config.Pipeline + units.Cycle(config.Iterations), datapath: uint32(config.Datapath), readPorts: uint8(config.ReadPorts),
		hostsAt: units.Never, hostReach: units.Never, rebaseAt: rebaseEvery,
		allocation: allocation{readable: mask.Below(n), idle: mask.Below(n), bar: patience * int32(n)},
		chipRarities: chipRarities{
			tables: []*sim.Switch{config}, tieBreaks: draw.New(b.Network.Seed, node, draw.Adaptive), byPort: make([]queue, n),
			node: int32(node), peers: make([]address, n), prefetching: len(b.Network.Links) >= prefetchFrom,
			pool: newPool(config.Shared), portPools: make([]*pool, n), guards: make([]reservations, n),
		},
	}
	b.chips = append(b.chips, c)
	c.adapts, c.watched = adapts(config), c.probing
	c.ordered = c.probing || c.adapts || config.FIFO || config.Shared.Size != 0
	if c.probing {
		c.crossingPackets = make([]packet.Packet, n)
	}
	rarities := make([]portRarities, n)
	for i := range c.ports {
		rarities[i].at = sim.End{Node: sim.NodeID(node), Port: units.Port(i + 1)}
		c.ports[i].port = newPort(c, uint8(i), &rarities[i])
		c.ports[i].crossing.done = units.Never
	}
	b.plugIn(c)
	c.startLoans()
	if config.Allocator == sim.ISLIP && n <= islip.MaxPorts {
		c.narrow = &islip.Allocator{Iterations: config.Iterations}
	} else if c.allocator, err = crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: config.Allocator, Ports: n, Iterations: config.Iterations, Seed: b.Network.Seed, Node: node, Since: c.since,
	}); err != nil {
		return err
	}
	c.plain = !c.ordered && c.narrow != nil && c.calendar.rare == nil
	c.awaitSchedule()
	if config.Aggregator != nil {
		return c.addAggregator()
	}
	return nil
}
