package aggregation

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine is a switch's aggregation engine. Config is nil if it has none.
type Engine struct {
	Config *sharp.Config
	LID    units.LID
}

// Request asks for one tree.
type Request struct {
	Hosts        []int // ascending; two or more
	Streaming    bool
	Type         sharp.Type // 0 if nothing is reduced
	UpSL, DownSL units.SL
	Partition    packet.Partition
	Group        units.LID // if not 0, a low-latency tree's results go to this multicast LID
}

// Refusal says why a request cannot have its tree.
type Refusal struct {
	Request         int
	Problem, Remedy string
}

func (r *Refusal) Error() string { return r.Problem + "; " + r.Remedy }

// Plan is the trees of a run. It never changes.
type Plan struct {
	Trees    []*Tree // by request
	requests []Request
	engines  []Engine
	ports    []int // by switch
}

// QP returns the queue pair of a tree or a job. They count down from the top, as traffic's count up.
func QP(number uint16) uint32 { return 1<<24 - 2 - uint32(number) }

// multicastOverhead is what a GRH and a DETH add to a packet.
const multicastOverhead = 48

// NewPlan builds a tree for each request, in order, spreading them over roots and cables.
func NewPlan(net *sim.Network, engines []Engine, requests []Request) (*Plan, *Refusal) {
	plan, p := &Plan{requests: requests, engines: engines}, newPlanner(net, engines)
	for i := range net.Switches {
		plan.ports = append(plan.ports, len(net.Switches[i].Ports))
	}
	links := map[sim.End]*sim.Link{}
	for i := range net.Links {
		links[net.Links[i].Ends[0]], links[net.Links[i].Ends[1]] = &net.Links[i], &net.Links[i]
	}
	for i, r := range requests {
		root, err := p.grow(r.Hosts)
		if err != nil {
			return nil, &Refusal{i, err.Error(), "use a preset that has one (edr36, hdr40, ndr64), or the algorithm ring"}
		}
		t := &Tree{Number: uint16(i), Streaming: r.Streaming, Root: root, Windowed: !r.Streaming, Payload: math.MaxInt32}
		if problem, remedy := plan.fit(net, links, t, r); problem != "" {
			return nil, &Refusal{i, problem, remedy}
		}
		plan.Trees = append(plan.Trees, t)
	}
	if refusal := plan.shareOut(net); refusal != nil {
		return nil, refusal
	}
	return plan, nil
}

// fit checks a tree against its chips and cables, and sets its payload and leaves.
func (p *Plan) fit(net *sim.Network, links map[sim.End]*sim.Link, t *Tree, r Request) (problem, remedy string) {
	t.Leaves = map[int]units.LID{}
	for v := range t.Root.Switches {
		engine, name := p.engines[v.Node], net.Name(v.Node)
		switch {
		case r.Streaming && engine.Config.StreamingTrees == 0:
			return name + " has no streaming trees", "use sharp-llt, or a newer preset"
		case r.Type != 0 && !slices.Contains(engine.Config.Types, r.Type):
			return fmt.Sprintf("%s cannot reduce %s", name, r.Type), fmt.Sprintf("use one of %v, or a newer preset", engine.Config.Types)
		case !r.Streaming:
			t.Payload = min(t.Payload, engine.Config.Payload)
		}
		for _, child := range v.Children {
			if !net.IsSwitch(child.Node) {
				t.Leaves[child.Host] = engine.LID
			}
		}
	}
	for end := range t.ports {
		t.Payload = min(t.Payload, links[end].MTU-packet.SegmentHeader)
	}
	for v := range t.Root.Switches {
		for _, child := range v.Children {
			above, below := sim.End{Node: v.Node, Port: child.Down}, sim.End{Node: child.Node, Port: child.Up}
			up, down := net.Settings(below).SL2VL[r.UpSL], net.Settings(above).SL2VL[r.DownSL]
			length := packet.SegmentHeader + t.Payload + 26
			if r.Group != 0 {
				length += multicastOverhead
			}
			for _, way := range []lane{{below, above, r.UpSL, up}, {above, below, r.DownSL, down}} {
				if problem, remedy := way.check(net, links[above], length); problem != "" {
					return problem, remedy
				}
			}
			if net.IsSwitch(child.Node) && net.Settings(above).SL2VL[r.UpSL] == down {
				return fmt.Sprintf("SLs %d and %d share VL %d between %s and %s, so contributions and results could deadlock",
					r.UpSL, r.DownSL, down, net.Name(v.Node), net.Name(child.Node)), "give the chips two VLs or more, and map these SLs apart"
			}
		}
	}
	return "", ""
}

// lane is one direction of a tree's cable.
type lane struct {
	from, to sim.End
	sl       units.SL
	vl       units.VL
}

func (l lane) check(net *sim.Network, link *sim.Link, length units.Bytes) (problem, remedy string) {
	sender, where := net.Settings(l.from), fmt.Sprintf("%s port %d", net.Name(l.from.Node), l.from.Port)
	served := slices.ContainsFunc(slices.Concat(sender.VLArb.High, sender.VLArb.Low),
		func(e sim.VLWeight) bool { return e.VL == l.vl && e.Weight > 0 })
	need := units.Bytes(units.BlocksOf(length, link.CreditBlock)) * link.CreditBlock
	switch {
	case int(l.vl) >= link.VLs || !served:
		return fmt.Sprintf("its SL %d has no VL with an arbitration entry at %s", l.sl, where), "choose another SL, or mend sl2vl and vlarb"
	case net.Settings(l.to).Input[l.vl] < need, net.IsSwitch(l.from.Node) && sender.Egress[l.vl] < length:
		return fmt.Sprintf("a buffer of VL %d on the cable of %s cannot hold its packets", l.vl, where),
			"use at least " + quantity.FormatSize(need) + ", or a smaller mtu"
	}
	return "", ""
}

// lockLimit returns the streaming trees that may use one port of a switch at once.
// A chip with more than two has them one to a port.
func (p *Plan) lockLimit(node sim.NodeID) int {
	if trees := p.engines[node].Config.StreamingTrees; trees <= 2 {
		return trees
	}
	return 1
}

// shareOut gives each tree the slots that its tightest port and engine allow. Every
// port has an equal part of the memory, halved where both kinds of tree use it.
func (p *Plan) shareOut(net *sim.Network) *Refusal {
	type count struct{ lowLatency, streaming int }
	onPort, onSwitch := map[sim.End]count{}, map[sim.NodeID]int{}
	for _, t := range p.Trees {
		for end := range t.ports {
			c := onPort[end]
			if t.Streaming {
				c.streaming = min(c.streaming+1, p.lockLimit(end.Node))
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
			c, config, name := onPort[end], p.engines[end.Node].Config, net.Name(end.Node)
			parts := c.streaming
			if t.Streaming {
				// Two trees that each waited for a packet stuck behind the other's would deadlock.
				t.Windowed = t.Windowed || c.streaming > 1
			} else {
				parts, t.Slots = c.lowLatency, min(t.Slots, config.Outstanding/onSwitch[end.Node])
			}
			if t.Slots == 0 {
				return &Refusal{i, fmt.Sprintf("%d low-latency trees pass %s, which has %d outstanding operations",
					onSwitch[end.Node], name, config.Outstanding), "raise chip.sharp.outstanding"}
			}
			slot := t.Payload * units.Bytes(parts*p.ports[end.Node]*(min(c.streaming, 1)+min(c.lowLatency, 1)))
			t.Slots = min(t.Slots, int(config.Memory/slot))
			if t.Slots == 0 {
				return &Refusal{i, fmt.Sprintf("the aggregation memory of %s cannot hold a segment of its tree for each port", name),
					"set chip.sharp.memory to at least " + quantity.FormatSize(slot)}
			}
		}
	}
	return nil
}

// Install gives the switches their engines and trees. It replaces each table that it adds to.
func (p *Plan) Install(net *sim.Network) {
	for node, e := range p.engines {
		if c := e.Config; c != nil {
			net.Switches[node].Aggregator = &sim.Aggregator{LID: e.LID, Memory: c.Memory, Width: c.Width, Latency: c.Latency}
		}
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
			b.LID, b.Hosts = p.engines[child.Node].LID, p.install(net, t, r, child, p.engines[v.Node].LID)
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
