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
	UpSL, DownSL units.SL
	Partition    packet.Partition
	Group        units.LID    // if not 0, a low-latency tree's results go to this multicast LID
	Where        schema.Value // at which a tree that cannot be had is refused
}

// Plan is the trees of a run. It never changes.
type Plan struct {
	Trees    []*Tree // by request
	requests []Request
	engine   *sharp.Config // the same in every switch, but a Width of 0 is the switch's datapath
	lids     []units.LID   // of the engines, by switch
}

// QP returns the queue pair of a tree or a job. They count down from the top, as traffic's count up.
func QP(number uint16) uint32 { return 1<<24 - 2 - uint32(number) }

const (
	overhead          = 26 // the LRH, BTH and CRCs of a packet
	multicastOverhead = 48 // its GRH and DETH
)

// NewPlan builds a tree for each request, in order, spreading them over roots and cables. peers is the network's cabling.
func NewPlan(net *sim.Network, peers topology.Peers, engine *sharp.Config, lids []units.LID, requests []Request) *Plan {
	p := &Plan{requests: requests, engine: engine, lids: lids}
	trees := &planner{net: net, peers: peers, onSwitch: make([]int, len(net.Switches)), onPort: map[sim.End]int{}}
	links := map[sim.End]*sim.Link{}
	for i := range net.Links {
		links[net.Links[i].Ends[0]], links[net.Links[i].Ends[1]] = &net.Links[i], &net.Links[i]
	}
	for i, r := range requests {
		t := &Tree{Number: uint16(i), Streaming: r.Streaming, Root: trees.grow(&r), Windowed: r.Windowed || !r.Streaming, Payload: engine.Payload, Leaves: map[int]units.LID{}}
		if r.Streaming {
			t.Payload = math.MaxInt32
		}
		for end := range t.ports {
			t.Payload = min(t.Payload, links[end].MTU-packet.SegmentHeader)
		}
		for v := range t.Root.Switches {
			for _, child := range v.Children {
				above, below := sim.End{Node: v.Node, Port: child.Down}, sim.End{Node: child.Node, Port: child.Up}
				r.checkEdge(net, links[above], above, below, t.Payload, v == t.Root)
				if !net.IsSwitch(child.Node) {
					t.Leaves[child.Host] = lids[v.Node]
				}
			}
		}
		p.Trees = append(p.Trees, t)
	}
	p.shareOut(net)
	return p
}

// checkEdge refuses a cable that cannot carry the tree's segments up and down.
func (r *Request) checkEdge(net *sim.Network, link *sim.Link, above, below sim.End, payload units.Bytes, atRoot bool) {
	length := overhead + packet.SegmentHeader + payload
	if r.Group != 0 {
		length += multicastOverhead
	}
	need := units.Bytes(units.BlocksOf(length, link.CreditBlock)) * link.CreditBlock
	check := func(in units.Port, from, to sim.End, sl units.SL) {
		sender, where := net.Settings(from), fmt.Sprintf("%s port %d", net.Name(from.Node), from.Port)
		vl := sender.VL(in, sl)
		served := slices.ContainsFunc(slices.Concat(sender.VLArb.High, sender.VLArb.Low), func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 })
		switch {
		case int(vl) >= link.VLs || !served:
			r.Where.Fail(fmt.Sprintf("its SL %d has no VL with an arbitration entry at %s", sl, where), "choose another SL, or mend sl2vl and vlarb")
		case net.Settings(to).Input[vl] < need, net.IsSwitch(from.Node) && sender.Egress[vl] < length:
			r.Where.Fail(fmt.Sprintf("a buffer of VL %d on the cable of %s cannot hold its packets", vl, where), "use at least "+quantity.FormatSize(need)+", or a smaller mtu")
		case r.Group != 0 && from == above && !atRoot && net.Switches[from.Node].Longest()[vl] < length: // only the root's results skip the core
			r.Where.Fail(fmt.Sprintf("a row, column or crosspoint buffer of VL %d before %s cannot hold its results", vl, where),
				"use at least "+quantity.FormatSize(net.Switches[from.Node].InCells(length))+", or results: tree")
		}
	}
	check(units.ManagementPort, below, above, r.UpSL)
	check(units.ManagementPort, above, below, r.DownSL)
	down := net.Settings(above)
	if r.Group != 0 { // results are forwarded like any multicast, so they may come from any input
		for _, in := range slices.Sorted(maps.Keys(down.SL2VLFrom)) {
			check(in, above, below, r.DownSL)
		}
	}
	if vl := down.VL(units.ManagementPort, r.DownSL); net.IsSwitch(below.Node) && vl == down.VL(units.ManagementPort, r.UpSL) {
		r.Where.Fail(fmt.Sprintf("SLs %d and %d share VL %d between %s and %s, so contributions and results could deadlock",
			r.UpSL, r.DownSL, vl, net.Name(above.Node), net.Name(below.Node)), "give the chips two VLs or more, and map these SLs apart")
	}
}

// lockLimit returns the streaming trees that may use one port at once. A chip with more than two has them one to a port.
func (p *Plan) lockLimit() int {
	if trees := p.engine.StreamingTrees; trees <= 2 {
		return trees
	}
	return 1
}

// shareOut gives each tree the slots that its tightest port and engine allow. Every
// port has an equal part of the memory, halved where both kinds of tree use it.
func (p *Plan) shareOut(net *sim.Network) {
	type count struct{ lowLatency, streaming int }
	onPort, onSwitch := map[sim.End]count{}, map[sim.NodeID]int{}
	for _, t := range p.Trees {
		for end := range t.ports {
			c := onPort[end]
			if t.Streaming {
				c.streaming = min(c.streaming+1, p.lockLimit())
			} else {
				c.lowLatency++
			}
			onPort[end] = c
		}
		for v := range t.Root.Switches {
			if !t.Streaming {
				onSwitch[v.Node]++
			}
		}
	}
	for i, t := range p.Trees {
		t.Slots = math.MaxInt32
		for end := range t.ports {
			c, name, where := onPort[end], net.Name(end.Node), p.requests[i].Where
			parts := c.streaming
			if t.Streaming {
				// Two trees that each waited for a packet stuck behind the other's would deadlock.
				t.Windowed = t.Windowed || c.streaming > 1
			} else {
				parts, t.Slots = c.lowLatency, min(t.Slots, p.engine.Outstanding/onSwitch[end.Node])
			}
			if t.Slots == 0 {
				where.Fail(fmt.Sprintf("%d low-latency trees pass %s, which has %d outstanding operations", onSwitch[end.Node], name, p.engine.Outstanding),
					"raise chip.sharp.outstanding")
			}
			slot := t.Payload * units.Bytes(parts*len(net.Switches[end.Node].Ports)*(min(c.streaming, 1)+min(c.lowLatency, 1)))
			t.Slots = min(t.Slots, int(p.engine.Memory/slot))
			if t.Slots == 0 {
				where.Fail("the aggregation memory of "+name+" cannot hold a segment of its tree for each port", "set chip.sharp.memory to at least "+quantity.FormatSize(slot))
			}
		}
	}
}

// Install gives the switches their engines and trees. It replaces each table that it adds to.
func (p *Plan) Install(net *sim.Network) {
	for node, lid := range p.lids {
		s := &net.Switches[node]
		s.Aggregator = &sim.Aggregator{LID: lid, Memory: p.engine.Memory, Width: cmp.Or(p.engine.Width, s.Datapath), Latency: p.engine.Latency}
	}
	for i, t := range p.Trees {
		p.install(net, t, p.requests[i], t.Root, 0)
	}
}

// install adds v and the switches below it, and returns the hosts below v.
func (p *Plan) install(net *sim.Network, t *Tree, r Request, v *Vertex, parent units.LID) (hosts []int) {
	node := sim.TreeNode{
		Tree: t.Number, Streaming: t.Streaming, Parent: sim.Branch{Port: v.Up, LID: parent}, Slots: t.Slots,
		UpSL: r.UpSL, DownSL: r.DownSL, QP: QP(t.Number), Partition: r.Partition, Group: r.Group,
	}
	var ports []units.Port
	for _, child := range v.Children {
		b := sim.Branch{Port: child.Down}
		if h := child.Host; child.Children == nil {
			b.LID, b.Hosts = net.Hosts[h].LID, []int{h}
		} else {
			b.LID, b.Hosts = p.lids[child.Node], p.install(net, t, r, child, p.lids[v.Node])
		}
		node.Children, hosts, ports = append(node.Children, b), append(hosts, b.Hosts...), append(ports, b.Port)
	}
	s := &net.Switches[v.Node]
	s.Aggregator.Trees = append(s.Aggregator.Trees, node)
	if r.Group != 0 {
		add := func(table *map[units.LID][]units.Port) {
			groups := map[units.LID][]units.Port{r.Group: ports}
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
