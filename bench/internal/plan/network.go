package plan

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// build returns the network. Link i is cable i of the topology, and its first end is a switch's.
// The networks of a fabric of several switches share its forwarding tables, which nobody may change.
func build(s *scenario.Scenario) *sim.Network {
	t, pool := s.Fabric.Layout, &settingsPool{}
	n := &sim.Network{Clock: s.Chip.Clock, Seed: s.Run.Seed, Links: make([]sim.Link, len(t.Cables)), Hosts: make([]sim.Host, len(t.Hosts))}
	if s.Fabric.Topology == scenario.Single {
		n.Switches = []sim.Switch{newSwitch(&t.Switches[0], &s.Chip, pool)}
		routeSingle(&n.Switches[0], s)
	} else {
		addSwitches(n, s, pool)
	}
	links := map[*scenario.Port]sim.Link{} // working out a rate is slow, and most cables are alike
	for i, cable := range t.Cables {
		near, far := cable.Ends[0], cable.Ends[1]
		var p *scenario.Port
		var keys []uint16
		if t.IsSwitch(far.Node) {
			p = s.Trunks[i][0]
			n.Switches[far.Node].Ports[far.Port-1] = pool.ofSwitch(&s.Trunks[i][1].Lanes, nil)
		} else {
			h := int(far.Node) - len(t.Switches)
			p = s.Ports[h]
			if s.Fabric.PKeys != nil {
				keys = s.Fabric.PKeys[h]
			}
			n.Hosts[h] = sim.Host{
				Name: t.Hosts[h].Name, LID: t.Hosts[h].LID, Port: pool.ofHost(p), Drain: p.Host.Drain, Withhold: withholds(p.Host.Withhold, n.Clock),
			}
		}
		link, known := links[p]
		if !known {
			link = newLink(p)
			link.Errors = p.Link.ModelErrors(n.Clock)
			links[p] = link
		}
		link.Ends = cable.Ends
		n.Switches[near.Node].Ports[near.Port-1], n.Links[i] = pool.ofSwitch(&p.Lanes, keys), link
	}
	addMarking(n, s.Congestion)
	addFailures(n, s)
	return n
}

func addSwitches(n *sim.Network, s *scenario.Scenario, pool *settingsPool) {
	for i, c := range s.Switches {
		node := &s.Fabric.Layout.Switches[i]
		chip := newSwitch(node, c, pool)
		chip.Tier, chip.LFT = string(node.Tier), s.Fabric.Tables[i]
		for lid, tree := range s.Trees {
			if len(tree[i]) > 0 {
				chip.MFT[lid] = slices.Clone(tree[i])
			}
		}
		n.Switches = append(n.Switches, chip)
	}
}

// routeSingle fills in the tables of a switch with host h on port h+1.
func routeSingle(chip *sim.Switch, s *scenario.Scenario) {
	chip.LFT = []units.Port{units.NoPort}
	for h := range s.Ports {
		chip.LFT = append(chip.LFT, portOf(h))
	}
	for i := range s.Traffic {
		if t := &s.Traffic[i]; t.Pattern == scenario.Multicast {
			for _, h := range t.To {
				chip.MFT[t.LID] = append(chip.MFT[t.LID], portOf(h))
			}
		}
	}
	addRoutes(chip, s)
}

func withholds(list []scenario.Withhold, clock units.Frequency) (inCycles []sim.Withhold) {
	for _, w := range list {
		until := units.Never
		if w.Until != 0 {
			until = clock.Cycles(w.Until)
		}
		inCycles = append(inCycles, sim.Withhold{VLs: w.VLs, From: clock.Cycles(w.From), Until: until})
	}
	return inCycles
}

// addRoutes routes the LIDs that replays send to, and then those that the scenario lists.
func addRoutes(chip *sim.Switch, s *scenario.Scenario) {
	route := func(lid units.LID, port units.Port) {
		for int(lid) >= len(chip.LFT) {
			chip.LFT = append(chip.LFT, units.NoPort)
		}
		chip.LFT[lid] = port
	}
	for lid, h := range s.Routes {
		route(lid, units.NoPort)
		if h != scenario.NoHost {
			route(lid, portOf(h))
		}
	}
	for lid, port := range s.Fabric.Routes {
		route(lid, port)
	}
	for lid, members := range s.Groups {
		for _, h := range members {
			chip.MFT[lid] = append(chip.MFT[lid], portOf(h))
		}
	}
}

func portOf(host int) units.Port { return units.Port(host + 1) }

func newSwitch(node *topology.Switch, c *scenario.Chip, pool *settingsPool) sim.Switch {
	return sim.Switch{
		Name:            node.Name,
		Datapath:        c.Datapath,
		Pipeline:        c.Pipeline,
		StoreAndForward: c.Forwarding == asic.StoreAndForward,
		FIFO:            c.Queueing == asic.FIFO,
		Allocator:       c.Allocator,
		Iterations:      c.Iterations,
		ReadPorts:       c.ReadPorts,
		Shared:          c.Shared,
		Ports:           slices.Repeat([]*sim.PortSettings{pool.ofSwitch(&c.Lanes, nil)}, max(node.Ports, sim.MinPorts)),
		MFT:             map[units.LID][]units.Port{},
	}
}

func newLink(p *scenario.Port) sim.Link {
	l := &p.Link
	return sim.Link{
		Rate:          l.DataRate(),
		Framing:       l.Framing,
		Cable:         l.CableDelay(),
		PHY:           l.PHYLatency,
		FEC:           l.FECLatency(),
		VLs:           p.Lanes.VLs,
		MTU:           p.Lanes.MTU,
		CreditBlock:   l.CreditBlock,
		UpdateBlocks:  l.UpdateBlocks,
		UpdateTimeout: l.UpdateTimeout,
	}
}

// tables copies the VL tables, so that a change to a network never reaches its scenario.
func tables(l *scenario.Lanes) sim.PortSettings {
	return sim.PortSettings{
		SL2VL: l.SL2VL,
		VLArb: sim.VLArb{High: slices.Clone(l.VLArb.High), Low: slices.Clone(l.VLArb.Low), HighLimit: l.VLArb.HighLimit},
	}
}

func switchSettings(l *scenario.Lanes) *sim.PortSettings {
	s := tables(l)
	s.Shared, s.Lifetimes, s.Replay = l.Shared, l.ModelLifetimes(), l.Replay
	copy(s.Input[:], l.Input)
	copy(s.Egress[:], l.Egress)
	s.Input[units.VL15], s.Egress[units.VL15] = l.VL15, l.VL15
	return &s
}

func hostSettings(p *scenario.Port) *sim.PortSettings {
	s := tables(p.Sending())
	for vl := range p.Lanes.VLs {
		s.Input[vl] = p.Host.Buffer
	}
	s.Input[units.VL15] = p.Host.Buffer
	return &s
}

// A settingsPool keeps one copy of each distinct setting.
type settingsPool struct {
	byOrigin map[origin]*sim.PortSettings
	byValue  map[string]*sim.PortSettings
}

// origin is what a setting is made from: a switch port's lanes and partitions, or a host's port.
type origin struct {
	lanes *scenario.Lanes
	keys  string
	host  *scenario.Port
}

func (pool *settingsPool) ofHost(p *scenario.Port) *sim.PortSettings {
	return pool.share(origin{host: p}, func() *sim.PortSettings { return hostSettings(p) })
}

func (pool *settingsPool) ofSwitch(l *scenario.Lanes, keys []uint16) *sim.PortSettings {
	o := origin{lanes: l}
	if keys != nil {
		o.keys = fmt.Sprint(keys)
	}
	return pool.share(o, func() *sim.PortSettings {
		s := switchSettings(l)
		s.PKeys = slices.Clone(keys)
		return s
	})
}

func (pool *settingsPool) share(o origin, build func() *sim.PortSettings) *sim.PortSettings {
	if known := pool.byOrigin[o]; known != nil {
		return known
	}
	if pool.byOrigin == nil {
		pool.byOrigin, pool.byValue = map[origin]*sim.PortSettings{}, map[string]*sim.PortSettings{}
	}
	s := build()
	value := fmt.Sprintf("%#v", *s)
	if pool.byValue[value] == nil {
		pool.byValue[value] = s
	}
	pool.byOrigin[o] = pool.byValue[value]
	return pool.byOrigin[o]
}
