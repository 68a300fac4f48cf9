package deadlock

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Risk returns buffers that a plan's packets can make wait on each other
// in a cycle, or nil. It runs nothing: it follows, VL by VL, the routes of the pairs of
// hosts that the traffic and the jobs use, under the first tables and those of
// each reroute or rebuilt tree. A loop counts at any load and buffer size, and even if lifetimes would break it.
func Risk(p *plan.Plan) []result.DeadlockHop {
	if !mayLoop(p) {
		return nil
	}
	net, changes := p.Network(), []units.Cycle{-1}
	for i := range net.Switches {
		for _, r := range net.Switches[i].Reroutes {
			changes = append(changes, r.At)
		}
	}
	for _, job := range p.JobRoutes {
		for _, tree := range job.Trees {
			for _, stage := range tree.Stages {
				if stage.Tree != tree {
					changes = append(changes, stage.From)
				}
			}
		}
	}
	slices.Sort(changes)
	for _, at := range slices.Compact(changes) {
		u := routeUse{subnet.NewDependencies(net, at), p}
		for i, firstQP := range hca.FirstQPs(p)[:len(p.Traffic)] {
			u.addEntry(&p.Traffic[i], firstQP)
		}
		for _, job := range p.JobRoutes {
			u.addJob(net, job, at)
		}
		if loop := u.Loop(); loop != nil {
			return Hops(net, loop)
		}
	}
	return nil
}

// mayLoop is false for one switch, and where all packets go up and then down.
// Multicast and aggregation trees are laid out apart from those routes.
func mayLoop(p *plan.Plan) bool {
	f := &p.Fabric
	return f.Topology != scenario.Single && (!f.Policy.LoopFree() || len(p.Trees) > 0 || p.Aggregation != nil)
}

// routeUse tells a dependency graph who sends to whom.
type routeUse struct {
	*subnet.Dependencies
	plan *plan.Plan
}

// entrancesOf returns the inputs by which some hosts' packets enter the fabric, with one for all that are treated alike.
func (u routeUse) entrancesOf(hosts ...int) (inputs []sim.End) {
	for _, h := range hosts {
		inputs = append(inputs, u.Entrance(u.plan.Fabric.Attachment(h)))
	}
	slices.SortFunc(inputs, func(a, b sim.End) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Port, b.Port)) })
	return slices.Compact(inputs)
}

func (u routeUse) addEntry(t *plan.Traffic, firstQP int) {
	switch {
	case t.FlowFile != nil:
		for position, flows := range t.FlowFile.BySender {
			for _, i := range flows {
				flow := &t.FlowFile.Flows[i]
				u.addConnections(t, t.From[position:][:1], []int{flow.To}, uint32(i), t.SLOf(flow))
			}
		}
	case t.List != nil:
		for position, script := range t.List.Scripts {
			from := u.entrancesOf(t.From[position])
			for _, l := range script.Packets {
				switch p := &l.Packet; {
				case p.VL == units.VL15:
				case p.DLID.Multicast():
					u.Multicast(from, p.DLID, p.SL)
				default:
					u.Unicast(from, p.DLID, p.SL, !t.ByTable)
				}
			}
		}
	case t.Pattern == scenario.Multicast:
		u.Multicast(u.entrancesOf(t.From...), t.LID, t.SL)
	case t.Op != scenario.SMP:
		u.addPattern(t, firstQP)
	}
}

// addPattern adds generated traffic. With an LMC, its queue pairs take a host's LIDs in turn.
func (u routeUse) addPattern(t *plan.Traffic, firstQP int) {
	paths := 1
	for _, a := range u.plan.Fabric.Addresses {
		paths = max(paths, int(a.Mask)+1)
	}
	for _, spread := range traffic.NewPlan(t, u.plan.Chip.Clock, u.plan.Run.Seed).Spreads() {
		if spread.Share == 0 {
			continue
		}
		byPath := make([][]int, paths)
		for _, from := range spread.From {
			position, _ := slices.BinarySearch(t.From, from)
			for slot := range min(t.QPs, paths) {
				path := (firstQP + position*t.QPs + slot) % paths
				byPath[path] = append(byPath[path], from)
			}
		}
		for path, from := range byPath {
			if len(from) > 0 {
				u.addConnections(t, from, spread.To, uint32(path), t.SL)
			}
		}
	}
}

// addConnections adds an entry's packets from each of some hosts to each of others, and what comes back.
func (u routeUse) addConnections(t *plan.Traffic, from, to []int, path uint32, sl units.SL) {
	u.addPairs(from, to, path, sl, !t.ByTable)
	if t.Op.Reliable() { // ACKs and read responses
		u.addPairs(to, from, path, sl, !t.ByTable)
	}
	if c := u.plan.Congestion; t.Pattern == scenario.PingPong || c != nil && c.Controls(sl) { // answers and CNPs go to the first LID
		u.addPairs(to, from, 0, sl, true)
	}
}

func (u routeUse) addPairs(from, to []int, path uint32, sl units.SL, adaptive bool) {
	f, sources := &u.plan.Fabric, u.entrancesOf(from...)
	// The hosts of a switch share their adaptive groups, so one stands for all.
	alike, done := adaptive && len(to) > 1 && u.Chooses(sl), map[sim.NodeID]bool{}
	for _, h := range to {
		if home := f.Attachment(h).Node; !done[home] {
			done[home] = alike
			u.Unicast(sources, f.Addresses[h].Path(path), sl, adaptive)
		}
	}
}

// addJob adds a collective or a workload, with the trees that it has in a cycle.
func (u routeUse) addJob(net *sim.Network, job plan.JobRoutes, at units.Cycle) {
	for _, tree := range job.Trees {
		u.addTree(net, tree.At(at))
	}
	for from, to := range job.Pairs {
		u.addPairs([]int{from}, []int{to}, 0, job.SL, job.Reliable)
	}
}

// addTree adds the segments that wait in an input buffer until an engine has passed others on.
// On a windowed tree an engine always has room, so only results that go by multicast wait.
func (u routeUse) addTree(net *sim.Network, tree *aggregation.Tree) {
	nodes := net.Switches[tree.Root.Node].Aggregator.Trees
	t := nodes[slices.IndexFunc(nodes, func(t sim.TreeNode) bool { return t.Tree == tree.Number })]
	if t.Group != 0 {
		u.Multicast([]sim.End{{Node: tree.Root.Node}}, t.Group, t.DownSL)
	}
	if tree.Windowed {
		return
	}
	for v := range tree.Root.Switches {
		for _, child := range v.Children {
			if child.Children == nil {
				continue
			}
			up, down := sim.End{Node: child.Node, Port: child.Up}, sim.End{Node: v.Node, Port: child.Down}
			for _, below := range child.Children {
				u.Turn(down, t.DownSL, below.Down, t.DownSL)
			}
			if v != tree.Root {
				u.Turn(up, t.UpSL, v.Up, t.UpSL)
			}
			// A slot comes free only once answers have gone down.
			for _, sibling := range v.Children {
				u.Turn(up, t.UpSL, sibling.Down, t.DownSL)
			}
		}
	}
}
