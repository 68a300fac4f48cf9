package dump

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// member is a node of the topology: a switch, or one port of an adapter.
type member struct {
	node *node
	port *port // nil for a switch
	name string
}

func (m *member) note() portNote {
	if m.port == nil {
		return m.node.notes.ports[0]
	}
	return m.node.notes.ports[m.port.number]
}

func (n *node) cabled() []*port {
	var ports []*port
	for _, number := range slices.Sorted(maps.Keys(n.ports)) {
		if p := n.ports[number]; p.peer != nil {
			ports = append(ports, p)
		}
	}
	return ports
}

func (d *draft) build() (*topology.Topology, error) {
	switches, hosts, err := d.members()
	if err != nil {
		return nil, err
	}
	if d.hidesLMC {
		d.supplyLMC(hosts)
	}
	if len(d.inactive) > 0 {
		d.WarnAt(d.inactive[0], "ports that are up but not active, from this one on: %d; their links are kept, though they carry no data until a subnet manager starts them", len(d.inactive))
	}
	nameAll(slices.Concat(switches, hosts))
	for _, members := range [][]*member{switches, hosts} {
		slices.SortStableFunc(members, func(a, b *member) int {
			if d.ordered {
				return cmp.Compare(a.note().order, b.note().order)
			}
			return compareNames(a.name, b.name)
		})
	}

	b := builder{draft: d, t: &topology.Topology{File: d.Name}, ends: map[*port]sim.End{}, lids: map[int]int{}, guids: map[topology.GUID]int{}}
	for _, m := range switches {
		if err := b.addSwitch(m); err != nil {
			return nil, err
		}
	}
	for _, m := range hosts {
		if err := b.addHost(m); err != nil {
			return nil, err
		}
	}
	b.addCables(switches)
	t := b.t
	if err := t.Validate(); err != nil {
		return nil, err
	}
	t.InferTiers()
	t.Warnings = d.Warnings()
	return t, nil
}

// builder makes a topology from a whole draft.
type builder struct {
	*draft
	t     *topology.Topology
	ends  map[*port]sim.End
	lids  map[int]int           // the line that claimed each LID
	guids map[topology.GUID]int // and each port GUID
}

func (b *builder) addSwitch(m *member) error {
	n := m.node
	s := topology.Switch{
		Name: m.name, Description: n.description, GUID: n.guid, DeviceID: n.device, Tier: n.notes.tier,
		Ports: n.size, LID: b.claimLID(n.lid, 0, n.line), Line: n.line,
	}
	if err := b.claimGUID(n.guid, n.line); err != nil {
		return err
	}
	for _, p := range n.cabled() {
		engine := p.peer
		if !engine.node.aggregates() {
			b.ends[p] = sim.End{Node: sim.NodeID(len(b.t.Switches)), Port: units.Port(p.number)}
			continue
		}
		if s.Aggregation != nil {
			return b.ErrorAt(p.line, "%v has a second aggregation node, after that on line %d; remove one", n, n.ports[int(s.Aggregation.Port)].line)
		}
		s.Aggregation = &topology.AggregationNode{
			Port: units.Port(p.number), GUID: engine.node.guid, PortGUID: engine.portGUID(), LID: b.claimLID(engine.lid, 0, engine.line),
		}
		if other, ok := b.guids[engine.portGUID()]; ok {
			b.WarnAt(engine.line, "the aggregation node's GUID %#016x is also used on line %d", engine.portGUID(), other)
		}
		b.guids[engine.portGUID()] = engine.line
		if p.number == s.Ports {
			s.Ports--
		}
	}
	s.Halves = halves(n, s.Ports)
	b.t.Switches = append(b.t.Switches, s)
	return nil
}

func (b *builder) addHost(m *member) error {
	p := m.port
	if p.lmc > maxLMC {
		return b.ErrorAt(p.line, "%v has LMC %d; it can be from 0 to 7", p, p.lmc)
	}
	b.ends[p] = sim.End{Node: b.t.HostNode(len(b.t.Hosts)), Port: 1}
	b.t.Hosts = append(b.t.Hosts, topology.Host{
		Name: m.name, Description: p.node.description, GUID: p.node.guid, PortGUID: p.portGUID(), Port: units.Port(p.number),
		Router: p.node.kind == router, LID: b.claimLID(p.lid, p.lmc, p.line), LMC: uint8(p.lmc), Line: p.line,
	})
	return b.claimGUID(p.portGUID(), p.line)
}

// members checks each node, and returns the switches and the hosts.
func (d *draft) members() (switches, hosts []*member, err error) {
	for _, n := range d.nodes {
		if n.kind == unknown {
			return nil, nil, d.ErrorAt(n.line, "%v has no record; add a Switch or Hca line for it", n)
		}
		if !n.defined {
			d.WarnAt(n.line, "%v has no record, so the dump is incomplete; it is known only by its peers' lines", n)
		}
		n.description = cmp.Or(n.notes.description, n.description)
		cabled := n.cabled()
		if n.size == 0 {
			n.size = n.highestPort()
		}
		for _, p := range cabled {
			switch {
			case p.number > n.size:
				return nil, nil, d.ErrorAt(p.line, "%v is cabled, but line %d gives that node %d ports; correct one of them", p, n.line, n.size)
			case n.kind == switchNode:
			case p.peer.node.kind != switchNode:
				d.WarnAt(p.line, "%v is left out: it is cabled to %v, and not to a switch", p, p.peer)
			case !n.aggregates():
				hosts = append(hosts, &member{node: n, port: p})
			}
		}
		if n.kind == switchNode {
			switches = append(switches, &member{node: n})
		} else if len(cabled) == 0 {
			d.WarnAt(n.line, "%v is left out: it has no cable", n)
		}
	}
	if len(switches) == 0 {
		return nil, nil, d.noSwitch()
	}
	return switches, hosts, nil
}

// noSwitch says what a file with no switch holds instead.
func (d *draft) noSwitch() error {
	for _, n := range d.nodes {
		if cabled := n.cabled(); len(cabled) > 0 {
			return d.ErrorAt(cabled[0].line, "two adapters are cabled together, %v and %v, with no switch between them; ibchip models switches, so give a fabric that has one", n, cabled[0].peer.node)
		}
	}
	if len(d.nodes) > 0 {
		return d.ErrorAt(0, "the discovery failed: it found no cable at %v; run it again on a host whose InfiniBand port is up", d.nodes[0])
	}
	return d.ErrorAt(0, "no switch or adapter found, so the discovery failed or this is another kind of file; give the output of ibnetdiscover, run as root")
}

// portGUID falls back on ibsim's rule where a net file gives none.
func (p *port) portGUID() topology.GUID { return cmp.Or(p.guid, p.node.guid+topology.GUID(p.number)) }

// halves returns the ports of a switch that are half of a split port. A chip
// in split mode shows twice its ports, and a narrow link on any other has a whole one.
func halves(n *node, ports int) []units.Port {
	if len(n.notes.ports) > 0 {
		return n.notes.halves
	}
	var narrow []units.Port
	if ports == 80 || ports == 81 || ports == 128 || ports == 129 {
		for _, p := range n.cabled() {
			if width := slower(p.rate, p.peer.rate).width; (width == 1 || width == 2) && p.number <= ports {
				narrow = append(narrow, units.Port(p.number))
			}
		}
	}
	return narrow
}

func (b *builder) addCables(switches []*member) {
	var unrated []int
	for _, m := range switches {
		for _, p := range m.node.cabled() {
			near, far := b.ends[p], b.ends[p.peer]
			if far.Port == 0 || cmp.Or(cmp.Compare(near.Node, far.Node), cmp.Compare(near.Port, far.Port)) > 0 {
				continue
			}
			r := slower(p.rate, p.peer.rate)
			switch {
			case p.listed != p.peer.listed && p.node.defined && p.peer.node.defined:
				b.WarnAt(p.line, "the cable from %v to %v is listed from one end only; it is kept", p, p.peer)
			case r != p.rate.or(r) || r != p.peer.rate.or(r):
				b.WarnAt(p.line, "%v runs at %v, but its peer on line %d at %v; the link gets %v", p, p.rate, p.peer.line, p.peer.rate, r)
			}
			if r == (rate{}) && !b.ordered && !b.hasNoRates {
				unrated = append(unrated, p.line)
			}
			b.t.Cables = append(b.t.Cables, topology.Cable{Ends: [2]sim.End{near, far}, Speed: r.speed, Width: r.width, Line: p.line})
		}
	}
	if len(unrated) > 0 {
		b.WarnAt(slices.Min(unrated), "cables with no rate, from this one on: %d; they get the scenario's", len(unrated))
	}
}

// claimLID returns first, or 0 if the port cannot have that LID and so counts as unassigned.
func (b *builder) claimLID(first, lmc, line int) units.LID {
	if !hasLID(first) {
		return 0
	}
	if first > int(units.MaxUnicastLID)+1-1<<lmc {
		b.WarnAt(line, "LID %d with LMC %d is beyond the unicast range; it counts as unassigned", first, lmc)
		return 0
	}
	for lid := first; lid < first+1<<lmc; lid++ {
		if other, ok := b.lids[lid]; ok {
			b.WarnAt(line, "LID %d also belongs to the port on line %d; here it counts as unassigned", lid, other)
			return 0
		}
	}
	for lid := first; lid < first+1<<lmc; lid++ {
		b.lids[lid] = line
	}
	return units.LID(first)
}

func (b *builder) claimGUID(guid topology.GUID, line int) error {
	if other, ok := b.guids[guid]; ok {
		return b.ErrorAt(line, "GUID %#016x also belongs to the port on line %d; give each port its own", guid, other)
	}
	b.guids[guid] = line
	return nil
}
