package plan

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// A portMap holds the settings of every port of a fabric. Ports that are alike share one *port.
type portMap struct {
	fabric   *Fabric
	common   *port      // what chip, link and host give
	byHost   []*port    // the switch port of each host
	byCable  [][2]*port // of the cables between switches; nil for Single
	bySwitch []*port    // a port with no cable

	hostSide []*port // the distinct ports of byHost, in order of their entries of links
	trunks   []*port // the distinct ports of byCable
	all      []*port

	outputs map[sim.End]*outputTables // those that do not have their port's one SL-to-VL table
	byEnd   map[sim.End]*port         // byCable by switch port; made when it is first needed
}

// layPorts lays the sections over each other: chip, link and host, then tiers, chips, a cable's own keys and links.
func layPorts(s *scenario.Scenario, f *Fabric, names *scenario.Names) *portMap {
	common := &port{Port: scenario.Port{Link: s.Link, Lanes: s.Chip.Lanes, Host: s.Host}, chip: &s.Chip, root: s.Where, entry: -1}
	m := &portMap{fabric: f, common: common, byHost: slices.Repeat([]*port{common}, f.Hosts), bySwitch: []*port{common}}
	var uncabled []*port
	if f.Topology != scenario.Single {
		checkSplit(s)
		uncabled = m.cable(s, classify(s, common, f.Layout, names))
		adviseOwnRates(s, f.Layout)
	}
	for i := range s.Links {
		e, changed := &s.Links[i], map[*port]*port{}
		e.Bind(names)
		for _, h := range e.Hosts {
			below := m.byHost[h]
			if changed[below] == nil {
				changed[below] = below.under(e.Where)
				changed[below].entry = i
				changed[below].Overlay(e.Where)
			}
			m.byHost[h] = changed[below]
		}
	}
	f.conf.setRoutersApart(m)
	dump := readVLDump(s.Where.Get("fabric.sl2vl"), f)
	dump.setHostsApart(m)
	for h, p := range m.byHost {
		if p.hosts == nil && p != common {
			m.hostSide = append(m.hostSide, p)
		}
		p.hosts = append(p.hosts, h)
	}
	slices.SortStableFunc(m.hostSide, func(a, b *port) int { return a.entry - b.entry })
	m.all = slices.Concat([]*port{common}, m.hostSide, m.trunks, uncabled)
	for _, p := range m.all {
		f.conf.program(p)
		p.finishLink()
		p.finishMemory()
		fillTables(&p.Lanes)
		p.takeHostTable()
		p.checkCapacity()
	}
	m.mapPairs(dump)
	return m
}

// of returns the distinct ports of some hosts.
func (m *portMap) of(hosts []int) (ports []*port) {
	for _, h := range hosts {
		if p := m.byHost[h]; !slices.Contains(ports, p) {
			ports = append(ports, p)
		}
	}
	return ports
}

// cabled returns the distinct ports that have a cable.
func (m *portMap) cabled() []*port { return append(m.of(m.fabric.allHosts()), m.trunks...) }

// onCable returns the port at the first end of a cable, which is a switch's.
func (m *portMap) onCable(i int) *port {
	t := m.fabric.Layout
	if far := t.Cables[i].Ends[1].Node; !t.IsSwitch(far) {
		return m.byHost[int(far)-len(t.Switches)]
	}
	return m.byCable[i][0]
}

// between returns the ports between switches that must be able to carry
// traffic among these hosts: all of them, unless the hosts share a switch.
func (m *portMap) between(from, to []int) []*port {
	elsewhere := func(h int) bool { return m.fabric.switchOf(h) != m.fabric.switchOf(from[0]) }
	if len(m.trunks) > 0 && (slices.ContainsFunc(from, elsewhere) || slices.ContainsFunc(to, elsewhere)) {
		return m.trunks
	}
	return nil
}

// pathMTU returns the least MTU on the links that join these hosts.
func (m *portMap) pathMTU(from, to []int) units.Bytes {
	mtu := scenario.MaxMTU
	for _, p := range slices.Concat(m.of(from), m.of(to), m.between(from, to)) {
		mtu = min(mtu, p.Lanes.MTU)
	}
	return mtu
}

// hops returns the ports by which a connection leaves its switches from one host to another.
func (m *portMap) hops(from, to int, connection uint32) (way []*port) {
	f := m.fabric
	if f.Topology == scenario.Single {
		return []*port{m.byHost[to]}
	}
	if m.byEnd == nil {
		m.byEnd = map[sim.End]*port{}
		for i, ends := range m.byCable {
			m.byEnd[f.Layout.Cables[i].Ends[0]], m.byEnd[f.Layout.Cables[i].Ends[1]] = ends[0], ends[1]
		}
	}
	for exit := range f.exits(f.Attachment(from).Node, f.Addresses[to].Path(connection)) {
		out := m.byEnd[exit]
		if out == nil {
			out = m.byHost[to]
		}
		way = append(way, out)
	}
	return way
}

func (m *portMap) mostVLs() int {
	return slices.MaxFunc(m.all, func(a, b *port) int { return a.Lanes.VLs - b.Lanes.VLs }).Lanes.VLs
}

// trim runs after the checks, whose messages name the VLs that it takes out.
func (m *portMap) trim() {
	most := m.mostVLs()
	for _, p := range m.all {
		p.trim(most)
	}
}

// fillIn gives the scenario the finished settings, for its filled-in JSON.
func (m *portMap) fillIn(s *scenario.Scenario) {
	s.Chip.Lanes, s.Link, s.Host = m.common.Lanes, m.common.Link, m.common.Host
	for _, p := range slices.Concat(m.hostSide, m.trunks) {
		s.NoteUse(&p.Port)
	}
	entries := s.Links
	s.Links = nil
	if !s.FillsInLinks() {
		return
	}
	// Each port is named after the last entry that covers it. Where entries overlap, one has several ports, and all but the first get a number.
	taken := map[string]bool{}
	for _, e := range entries {
		taken[e.Name] = true
	}
	for i, p := range m.hostSide {
		name := entries[p.entry].Name
		if i > 0 && m.hostSide[i-1].entry == p.entry {
			stem := []rune(name)
			stem = stem[:min(len(stem), schema.MaxName-len("-9999"))]
			for n := 2; taken[name]; n++ {
				name = fmt.Sprintf("%s-%d", string(stem), n)
			}
			taken[name] = true
		}
		s.Links = append(s.Links, scenario.Exception{Name: name, Hosts: p.hosts, Port: p.Port})
	}
}

// settings returns the finished settings by switch, by host and by cable.
func (m *portMap) settings() (switches []*scenario.Chip, ports []*scenario.Port, trunks [][2]*scenario.Port) {
	for _, p := range m.bySwitch {
		p.chip.Lanes = p.Lanes
		p.chip.Finish()
		switches = append(switches, p.chip)
	}
	for _, p := range m.byHost {
		ports = append(ports, &p.Port)
	}
	for _, ends := range m.byCable {
		var both [2]*scenario.Port
		if ends[0] != nil {
			both = [2]*scenario.Port{&ends[0].Port, &ends[1].Port}
		}
		trunks = append(trunks, both)
	}
	return switches, ports, trunks
}
