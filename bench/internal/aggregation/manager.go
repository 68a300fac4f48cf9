package aggregation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Request asks for one tree.
type Request struct {
	Hosts        []int // ascending; two or more
	Streaming    bool
	Windowed     bool // see Tree; a tree may be so without asking
	Survives     bool // losses and failures
	UpSL, DownSL units.SL
	Partition    packet.Partition
	NewGroup     func() units.LID // if not nil, a low-latency tree's results go to a multicast LID that it gives
	Where        schema.Value     // at which a tree that cannot be had is refused
}

// Plan is the trees of a run. It never changes.
type Plan struct {
	Trees []*Tree // by request
	// RetryDelay is how long after a loss the manager acts.
	RetryDelay units.Cycle

	all    []*Tree       // by number: Trees, and then those that replace them
	engine *sharp.Config // the same in every switch, but a Width of 0 is the switch's datapath
	lids   []units.LID   // of the engines, by switch
}

// QP returns the queue pair of a tree or a job. They count down from the top, as traffic's count up.
func QP(number uint16) uint32 { return 1<<24 - 2 - uint32(number) }

const (
	overhead          = 26 // the LRH, BTH and CRCs of a packet
	multicastOverhead = 48 // its GRH and DETH
)

// NewPlan builds a tree for each request, in order, spreading them over roots and cables. peers is the network's cabling.
// The trees that are to survive get replacements at the subnet manager's sweeps.
func NewPlan(net *sim.Network, peers topology.Peers, engine *sharp.Config, lids []units.LID, requests []Request, sweeps []Sweep) *Plan {
	p := &Plan{engine: engine, lids: lids, RetryDelay: max(1, net.Clock.Cycles(engine.RetryDelay))}
	trees := &planner{net: net, peers: peers, onSwitch: make([]int, len(net.Switches)), onPort: map[sim.End]int{}, links: map[sim.End]int{}}
	for i := range net.Links {
		trees.links[net.Links[i].Ends[0]], trees.links[net.Links[i].Ends[1]] = i, i
	}
	for i, r := range requests {
		t := &Tree{Streaming: r.Streaming, Root: trees.grow(&r), Payload: engine.Payload, Leaves: map[int]units.LID{}, QP: QP(uint16(i)), request: &r}
		if t.Root == nil {
			r.Where.Fail("no switches with aggregation engines join its hosts", "use a preset that has one (edr36, hdr40, ndr64, xdr144), or the algorithm ring")
		}
		trees.count(t, 1)
		if r.Streaming {
			t.Payload = math.MaxInt32
		}
		for end := range t.ports {
			t.Payload = min(t.Payload, net.Links[trees.links[end]].MTU-packet.SegmentHeader)
		}
		for _, h := range r.Hosts {
			t.Leaves[h] = lids[peers[net.HostNode(h)][1].Node]
		}
		p.add(trees, t)
		p.Trees = append(p.Trees, t)
	}
	p.shareOut(net, p.Trees)
	if net.MayLose() {
		newRebuilder(p, trees).follow(sweeps)
	}
	return p
}

// add gives a tree its number and its multicast LID, and refuses one that could not carry its segments.
func (p *Plan) add(on *planner, t *Tree) {
	r := t.request
	if len(p.all) > math.MaxUint16 {
		r.Where.Fail(fmt.Sprintf("with those that are rebuilt after failures, the scenario needs more than %d aggregation trees", len(p.all)), "use fewer events")
	}
	t.Number, p.all = uint16(len(p.all)), append(p.all, t)
	if r.NewGroup != nil {
		t.Group = r.NewGroup()
	}
	for v := range t.Root.Switches {
		for _, child := range v.Children {
			above, below := sim.End{Node: v.Node, Port: child.Down}, sim.End{Node: child.Node, Port: child.Up}
			r.checkEdge(on.net, &on.net.Links[on.links[above]], above, below, t.Payload, v == t.Root)
		}
	}
}

// checkEdge refuses a cable that cannot carry the tree's segments up and down.
func (r *Request) checkEdge(net *sim.Network, link *sim.Link, above, below sim.End, payload units.Bytes, atRoot bool) {
	length := overhead + packet.SegmentHeader + payload
	if r.NewGroup != nil {
		length += multicastOverhead
	}
	need := units.Bytes(units.BlocksOf(length, link.CreditBlock)) * link.CreditBlock
	check := func(in units.Port, from, to sim.End, sl units.SL) {
		sender, where := net.Settings(from), fmt.Sprintf("%s port %d", net.Name(from.Node), from.Port)
		vl := sender.VL(in, sl)
		served := slices.ContainsFunc(slices.Concat(sender.VLArb.High, sender.VLArb.Low), func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 })
		switch {
		case link.MTU < packet.SegmentHeader+payload:
			r.Where.Fail("after a failure its tree needs the cable of "+where+", whose mtu is too small for its segments", "give all cables the same mtu")
		case int(vl) >= link.VLs || !served:
			r.Where.Fail(fmt.Sprintf("its SL %d has no VL with an arbitration entry at %s", sl, where), "choose another SL, or mend sl2vl and vlarb")
		case net.Settings(to).Input[vl] < need, net.IsSwitch(from.Node) && sender.Egress[vl] < length:
			r.Where.Fail(fmt.Sprintf("a buffer of VL %d on the cable of %s cannot hold its packets", vl, where), "use at least "+quantity.FormatSize(need)+", or a smaller mtu")
		case r.NewGroup != nil && from == above && !atRoot && net.Switches[from.Node].Longest()[vl] < length: // only the root's results skip the core
			r.Where.Fail(fmt.Sprintf("a row, column or crosspoint buffer of VL %d before %s cannot hold its results", vl, where),
				"use at least "+quantity.FormatSize(net.Switches[from.Node].InCells(length))+", or results: tree")
		}
	}
	check(units.ManagementPort, below, above, r.UpSL)
	check(units.ManagementPort, above, below, r.DownSL)
	down := net.Settings(above)
	if r.NewGroup != nil { // results are forwarded like any multicast, so they may come from any input
		for _, in := range slices.Sorted(maps.Keys(down.SL2VLFrom)) {
			check(in, above, below, r.DownSL)
		}
	}
	if vl := down.VL(units.ManagementPort, r.DownSL); net.IsSwitch(below.Node) && vl == down.VL(units.ManagementPort, r.UpSL) {
		r.Where.Fail(fmt.Sprintf("SLs %d and %d share VL %d between %s and %s, so contributions and results could deadlock",
			r.UpSL, r.DownSL, vl, net.Name(above.Node), net.Name(below.Node)), "give the chips two VLs or more, and map these SLs apart")
	}
}

// Install gives the switches their engines and trees. It replaces each table that it adds to.
func (p *Plan) Install(net *sim.Network) {
	for node, lid := range p.lids {
		s := &net.Switches[node]
		s.Aggregator = &sim.Aggregator{LID: lid, Memory: p.engine.Memory, Width: cmp.Or(p.engine.Width, s.Datapath), Latency: p.engine.Latency}
	}
	for _, t := range p.all {
		p.install(net, t, t.Root, 0)
	}
}

// install adds v and the switches below it, and returns the hosts below v.
func (p *Plan) install(net *sim.Network, t *Tree, v *Vertex, parent units.LID) (hosts []int) {
	r := t.request
	node := sim.TreeNode{
		Tree: t.Number, Streaming: t.Streaming, InOrder: t.inOrder, Parent: sim.Branch{Port: v.Up, LID: parent}, Slots: t.Slots,
		UpSL: r.UpSL, DownSL: r.DownSL, QP: t.QP, Partition: r.Partition, Group: t.Group,
	}
	var ports []units.Port
	for _, child := range v.Children {
		b := sim.Branch{Port: child.Down}
		if h := child.Host; child.Children == nil {
			b.LID, b.Hosts = net.Hosts[h].LID, []int{h}
		} else {
			b.LID, b.Hosts = p.lids[child.Node], p.install(net, t, child, p.lids[v.Node])
		}
		node.Children, hosts, ports = append(node.Children, b), append(hosts, b.Hosts...), append(ports, b.Port)
	}
	s := &net.Switches[v.Node]
	s.Aggregator.Trees = append(s.Aggregator.Trees, node)
	if t.Group != 0 {
		add := func(table *map[units.LID][]units.Port) {
			groups := map[units.LID][]units.Port{t.Group: ports}
			maps.Copy(groups, *table)
			*table = groups
		}
		add(&s.MFT)
		for i := range s.Reroutes { // a reroute leaves the trees as they are
			add(&s.Reroutes[i].MFT)
		}
	}
	slices.Sort(hosts)
	return hosts
}
