package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Network returns a new copy of the switches, hosts and links. Link i is cable i of the topology, and its first end is a switch's.
// The networks of a fabric of several switches share its forwarding tables, which nobody may change.
func (p *Plan) Network() *sim.Network {
	t, pool := p.Fabric.Layout, &settingsPool{p.Fabric.unenforced(), map[origin]*sim.PortSettings{}, map[string]*sim.PortSettings{}}
	n := &sim.Network{Clock: p.Chip.Clock, Seed: p.Run.Seed, Outages: slices.Clone(p.Failures.outages), Hosts: make([]sim.Host, len(t.Hosts))}
	for i := range p.Switches {
		n.Switches = append(n.Switches, p.newSwitch(i, pool))
	}
	plug := func(end sim.End, port *scenario.Port, pkeys []uint16, facesHost bool) {
		var marking sim.Marking
		if p.Congestion != nil {
			marking = p.Congestion.Marking(end.Port, port.Lanes.MTU, facesHost)
		}
		n.Switches[end.Node].Ports[end.Port-1] = pool.ofSwitch(&port.Lanes, pkeys, marking, p.outputs[end])
	}
	ignoring := ignoringCredit(p.Traffic)
	n.Links = make([]sim.Link, len(t.Cables))
	for i, cable := range t.Cables {
		near, far := cable.Ends[0], cable.Ends[1]
		if t.IsSwitch(far.Node) {
			plug(near, p.Trunks[i][0], nil, false)
			plug(far, p.Trunks[i][1], nil, false)
			n.Links[i] = p.Trunks[i][0].Link.Sim
		} else {
			h := int(far.Node) - len(t.Switches)
			plug(near, p.Ports[h], p.Fabric.keysOf(h), true)
			n.Links[i], n.Hosts[h] = p.Ports[h].Link.Sim, p.newHost(h, pool)
			if _, ignores := slices.BinarySearch(ignoring, h); ignores {
				n.Hosts[h].IgnoresCredit, n.Links[i].Errors.KeepAlive = true, keepAlive(&p.Ports[h].Link, n.Clock)
			}
		}
		n.Links[i].Ends = cable.Ends
	}
	if p.Aggregation != nil {
		p.Aggregation.Install(n)
	}
	for _, s := range p.standIns {
		s.install(n)
	}
	return n
}

// newSwitch returns a switch whose ports all have the settings of one with no cable.
func (p *Plan) newSwitch(i int, pool *settingsPool) sim.Switch {
	node, tables := &p.Fabric.Layout.Switches[i], &p.tables[i]
	s := p.Switches[i].Core
	s.Name, s.Tier, s.LFT, s.Adaptive, s.MFT = node.Name, string(node.Tier), tables.LFT, tables.Adaptive, map[units.LID][]units.Port{}
	if p.Fabric.Topology == scenario.Single {
		s.Tier, s.LFT = "", slices.Clone(s.LFT)
	}
	for lid, ports := range tables.MFT {
		s.MFT[lid] = slices.Clone(ports)
	}
	if p.Failures.reroutes != nil {
		s.Reroutes = slices.Clone(p.Failures.reroutes[i])
	}
	s.Ports = slices.Repeat([]*sim.PortSettings{pool.ofSwitch(&p.Switches[i].Lanes, nil, sim.Marking{}, nil)}, max(node.Ports, sim.MinPorts))
	s.Organise(len(s.Ports))
	return s
}

func (p *Plan) newHost(h int, pool *settingsPool) sim.Host {
	node, port, clock := &p.Fabric.Layout.Hosts[h], p.Ports[h], p.Chip.Clock
	host := sim.Host{Name: node.Name, LID: node.LID, Port: pool.ofHost(port, p.Fabric.keysOf(h)), Drain: port.Drain(), Pauses: slices.Clone(p.Failures.pauses[h])}
	for _, w := range port.Host.Withhold {
		until := units.Never
		if w.Until != 0 {
			until = clock.Cycles(w.Until)
		}
		host.Withhold = append(host.Withhold, sim.Withhold{VLs: w.VLs, From: clock.Cycles(w.From), Until: until})
	}
	return host
}

// A settingsPool keeps one copy of each distinct setting of a port.
type settingsPool struct {
	unenforced sim.Directions // by the ports that have P_Keys

	byOrigin map[origin]*sim.PortSettings
	byValue  map[string]*sim.PortSettings
}

// origin is what a setting is made from: a switch port's lanes, partitions, marking and tables, or a host's port and partitions.
type origin struct {
	lanes   *scenario.Lanes
	pkeys   string
	marking sim.Marking
	tables  *outputTables
	host    *scenario.Port
}

func (pool *settingsPool) ofHost(p *scenario.Port, pkeys []uint16) *sim.PortSettings {
	if !pool.unenforced.Out {
		pkeys = nil // its switch lets nothing through that it would drop
	}
	return pool.share(origin{host: p, pkeys: digestOf(pkeys)}, func() sim.PortSettings {
		s := sim.PortSettings{PKeys: slices.Clone(pkeys), SL2VL: p.Sending().SL2VL, VLArb: p.Sending().VLArb}
		for vl := range p.Lanes.VLs {
			s.Input[vl] = p.Host.Buffer
		}
		s.Input[units.VL15] = p.Host.Buffer
		return s
	})
}

func (pool *settingsPool) ofSwitch(l *scenario.Lanes, pkeys []uint16, marking sim.Marking, tables *outputTables) *sim.PortSettings {
	return pool.share(origin{lanes: l, pkeys: digestOf(pkeys), marking: marking, tables: tables}, func() sim.PortSettings {
		s := l.PortSettings
		s.PKeys, s.Marking = slices.Clone(pkeys), marking
		if pkeys != nil {
			s.Unenforced = pool.unenforced
		}
		if tables != nil {
			s.SL2VL, s.SL2VLFrom = tables.usual, maps.Clone(tables.from)
		}
		if s.Lifetimes.HeadOfQueue == 0 {
			s.Lifetimes.StallCount = 0 // so that a port with no lifetime has the zero value
		}
		return s
	})
}

func digestOf(pkeys []uint16) string {
	if pkeys == nil {
		return ""
	}
	return fmt.Sprint(pkeys)
}

func (pool *settingsPool) share(o origin, build func() sim.PortSettings) *sim.PortSettings {
	if pool.byOrigin[o] == nil {
		s := build()
		s.VLArb.High, s.VLArb.Low = slices.Clone(s.VLArb.High), slices.Clone(s.VLArb.Low) // a change to a network must not reach its plan
		value := fmt.Sprintf("%#v", s)
		if pool.byValue[value] == nil {
			pool.byValue[value] = &s
		}
		pool.byOrigin[o] = pool.byValue[value]
	}
	return pool.byOrigin[o]
}
