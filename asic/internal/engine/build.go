package engine

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/internal/chip"
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/custom"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/host"
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// builder makes an engine. Ports with the same settings share what never changes.
type builder struct {
	*Engine
	sim.Setup
	newCore  core.New
	timings  map[sim.Link]*link.Timing // keyed without the ends
	arbiters map[portKind]crossbar.VLArbiter
	checks   map[outputKind]*forward.Checks
	ends     [][]link.Config // by node and port index
}

type portKind struct {
	settings *sim.PortSettings
	timing   *link.Timing
}

type outputKind struct {
	portKind
	longest [16]units.Bytes // that its switch's core can carry
}

// New returns an engine at cycle 0. newCore makes the core of each built-in switch.
func New(s sim.Setup, newCore core.New) (*Engine, error) {
	net := s.Network
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if len(s.Endpoints) != len(net.Hosts) {
		return nil, fmt.Errorf("%d endpoints for %d hosts", len(s.Endpoints), len(net.Hosts))
	}
	split := net.Split(s.Workers)
	b := builder{
		Engine: &Engine{
			chips: make([]*chip.Chip, len(net.Switches)), hosts: make([]*host.Host, len(net.Hosts)),
			recorders: meter.NewRecorders(split.Workers), probe: s.Probe, wakeAll: s.WakeAll, fail: s.Fail,
		},
		Setup: s, newCore: newCore,
		timings: map[sim.Link]*link.Timing{}, arbiters: map[portKind]crossbar.VLArbiter{}, checks: map[outputKind]*forward.Checks{},
	}
	b.describeEnds()
	members := make([]kernel.Member[link.Transit, link.Control], len(net.Switches))
	for i := range members {
		n, err := b.newNode(sim.NodeID(i), &b.recorders.ByWorker[split.Worker[i]])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", net.Switches[i].Name, err)
		}
		b.nodes = append(b.nodes, n)
		m := &members[i]
		m.Node, m.Worker, m.Side, m.Links = n, split.Worker[i], split.Side[i], make([]kernel.Link, len(b.ends[i]))
		for index, end := range b.ends[i] {
			if end.Timing != nil && net.IsSwitch(end.Far.Node) {
				m.Links[index] = kernel.Link{To: int(end.Far.Node), LookAhead: end.Timing.LookAhead()}
			}
		}
	}
	b.scheduler = kernel.NewScheduler(members)
	return b.Engine, nil
}

// describeEnds works out the link layer's configuration for every port of the network.
func (b *builder) describeEnds() {
	net := b.Network
	b.ends = make([][]link.Config, net.HostNode(len(net.Hosts)))
	for i := range b.ends {
		node, ports := sim.NodeID(i), 1
		if net.IsSwitch(node) {
			ports = len(net.Switches[i].Ports)
		}
		b.ends[i] = make([]link.Config, ports)
		for index := range ports {
			b.ends[i][index] = link.Config{At: sim.End{Node: node, Port: units.Port(index + 1)}, IsHost: !net.IsSwitch(node), Seed: net.Seed}
		}
	}
	outages := net.OutagesByLink()
	for number, l := range net.Links {
		ends := l.Ends
		l.Ends = [2]sim.End{}
		timing := shared(b.timings, l, func() *link.Timing { return link.NewTiming(l, net.Clock) })
		for i, at := range ends {
			c, settings := &b.ends[at.Node][at.Port-1], net.Settings(at)
			c.Timing, c.Far, c.Outages = timing, ends[1-i], outages[number]
			c.Arbiter = shared(b.arbiters, portKind{settings, timing}, func() crossbar.VLArbiter { return crossbar.NewVLArbiter(settings.VLArb.Within(l.VLs)) })
		}
	}
}

// shared returns the value for a key, which it makes the first time.
func shared[K comparable, V any](made map[K]V, key K, makeValue func() V) V {
	v, known := made[key]
	if !known {
		v = makeValue()
		made[key] = v
	}
	return v
}

// newNode makes a switch with its hosts.
func (b *builder) newNode(id sim.NodeID, recorder *meter.Recorder) (_ *node, err error) {
	net, s, ends := b.Network, &b.Network.Switches[id], b.ends[id]
	n := &node{cache: cache{outgrown: len(net.Links) >= outgrownFrom, ports: len(ends), reach: s.HeaderToRequest()}}
	var hosts []host.Config
	var cabled, lanes int
	for _, end := range ends {
		if end.Timing == nil {
			continue
		}
		cabled, lanes = cabled+1, lanes+end.Timing.VLs()
		n.cache.reach = max(n.cache.reach, end.Timing.WireTime(end.Timing.Longest).Edge(), 2*end.Timing.LookAhead())
		if number := int(end.Far.Node) - len(net.Switches); number >= 0 {
			cabled, lanes = cabled+1, lanes+end.Timing.VLs()
			hosts = append(hosts, host.Config{Link: b.ends[end.Far.Node][0], Host: &net.Hosts[number], Endpoint: b.Endpoints[number], Clock: net.Clock})
		}
	}
	n.group.Init(len(ends), cabled, lanes, recorder, b.Probe != nil)
	if n.device, err = b.newDevice(id, &n.group); err != nil {
		return nil, err
	}
	for index := range ends {
		n.flows = append(n.flows, n.device.Port(uint8(index)).Flow)
	}
	n.hosts.Init(&n.group, hosts)
	for i, c := range hosts {
		h := &n.hosts.All[i]
		link.NewCredits(&h.Port, &c.Host.Port.Input, &net.Settings(h.Far).Input).Withhold(0, c.Host.Withhold)
		link.Join(&h.Port, n.device.Port(uint8(h.Far.Port-1)))
		b.hosts[int(h.At.Node)-len(net.Switches)] = h
	}
	return n, nil
}

func (b *builder) newDevice(id sim.NodeID, g *link.Group) (_ device, err error) {
	net, ends := b.Network, b.ends[id]
	if s := &net.Switches[id]; s.Model != "" {
		own, err := custom.New(g, net, id, ends)
		b.customs = append(b.customs, own)
		return own, err
	}
	config := chip.Config{
		Switch: &net.Switches[id], Node: id, Seed: net.Seed, Clock: net.Clock,
		Links: ends, Checks: make([]*forward.Checks, len(ends)), FarSide: make([]*sim.PortSettings, len(ends)),
	}
	longest := config.Switch.Longest()
	for i, end := range ends {
		if settings := config.Switch.Ports[i]; end.Timing != nil {
			config.FarSide[i] = net.Settings(end.Far)
			config.Checks[i] = shared(b.checks, outputKind{portKind{settings, end.Timing}, longest}, func() *forward.Checks { return forward.NewChecks(settings, end.Timing, longest) })
		}
	}
	b.chips[id], err = chip.New(g, config, b.newCore)
	return b.chips[id], err
}
