// Package aggregation is the aggregation manager: it builds trees over a fabric,
// shares out the engines' memory and operations, and locks streaming trees.
package aggregation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Tree is an aggregation tree. Each of its edges is one cable.
type Tree struct {
	Number    uint16
	Streaming bool
	Root      *Vertex
	Slots     int         // segments that each branch may have in an engine
	Payload   units.Bytes // the most data in a segment
	// Windowed makes hosts keep within Slots of their answers, so that they never clog their links.
	Windowed bool
	Leaves   map[int]units.LID // by host: the engine to which it sends

	QP    uint32
	Group units.LID // if not 0, results go to this multicast LID
	// Stages is when this tree, or one in its place, is whole. It is nil unless the tree is to survive
	// losses and the network may have some, and for a tree that replaces another.
	Stages []Stage

	request *Request
	inOrder bool // see sim.TreeNode
	moved   bool // it has not the cables that its request got first
}

// Vertex is a switch or a host of a tree.
type Vertex struct {
	Node     sim.NodeID
	Host     int        // its number, if it is a host
	Up       units.Port // its port to the parent; 0 at the root
	Down     units.Port // the parent's port to it
	Children []*Vertex  // in order of Down, which is the order of combining; nil for a host
}

// Switches yields the switches at and below v, parents first.
func (v *Vertex) Switches(yield func(*Vertex) bool) {
	for queue := []*Vertex{v}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next.Children != nil {
			if !yield(next) {
				return
			}
			queue = append(queue, next.Children...)
		}
	}
}

// Depth returns the switches on the longest way from a host to v, v included.
func (v *Vertex) Depth() (depth int) {
	for _, child := range v.Children {
		depth = max(depth, 1+child.Depth())
	}
	return depth
}

// ports yields the switch ports that the tree uses.
func (t *Tree) ports(yield func(sim.End) bool) {
	for v := range t.Root.Switches {
		if v.Up != 0 && !yield(sim.End{Node: v.Node, Port: v.Up}) {
			return
		}
		for _, child := range v.Children {
			if !yield(sim.End{Node: v.Node, Port: child.Down}) {
				return
			}
		}
	}
}

// planner lays trees over a network, and remembers where earlier ones went.
type planner struct {
	net      *sim.Network
	peers    topology.Peers
	onSwitch []int
	onPort   map[sim.End]int
	links    map[sim.End]int // by either end: the index in the network
}

const unreachable = 1 << 30

// distances returns the cables from a switch to each other one.
func (p *planner) distances(from sim.NodeID) []int {
	distance := slices.Repeat([]int{unreachable}, len(p.net.Switches))
	distance[from] = 0
	for queue := []sim.NodeID{from}; len(queue) > 0; queue = queue[1:] {
		for _, peer := range p.peers[queue[0]] {
			if peer.Port != 0 && p.net.IsSwitch(peer.Node) && distance[peer.Node] == unreachable {
				distance[peer.Node], queue = distance[queue[0]]+1, append(queue, peer.Node)
			}
		}
	}
	return distance
}

// chooseRoot returns the switch that makes the shallowest tree; of several, the least used.
func (p *planner) chooseRoot(leaves []sim.NodeID) (_ sim.NodeID, found bool) {
	depth := make([]int, len(p.net.Switches))
	for _, leaf := range leaves {
		for node, d := range p.distances(leaf) {
			depth[node] = max(depth[node], d)
		}
	}
	root := 0
	for node := range depth {
		if cmp.Or(cmp.Compare(depth[node], depth[root]), cmp.Compare(p.onSwitch[node], p.onSwitch[root])) < 0 {
			root = node
		}
	}
	return sim.NodeID(root), depth[root] != unreachable
}

// grow builds the shallowest tree over a request's hosts, joining paths as early as it can. It returns nil if no tree joins them.
func (p *planner) grow(r *Request) *Vertex {
	vertices := map[sim.NodeID]*Vertex{}
	adopt := func(child *Vertex) (parent *Vertex, isNew bool) {
		end := p.peers[child.Node][child.Up]
		parent = vertices[end.Node]
		if parent == nil {
			parent, isNew = &Vertex{Node: end.Node}, true
			vertices[end.Node] = parent
		}
		child.Down, parent.Children = end.Port, append(parent.Children, child)
		return parent, isNew
	}
	for _, h := range r.Hosts {
		if p.peers[p.net.HostNode(h)][1].Port == 0 {
			return nil
		}
		adopt(&Vertex{Node: p.net.HostNode(h), Host: h, Up: 1})
	}
	leaves := slices.Sorted(maps.Keys(vertices))
	root, found := p.chooseRoot(leaves)
	if !found {
		return nil
	}
	distance := p.distances(root)
	for _, leaf := range leaves {
		for v, isNew := vertices[leaf], true; isNew && v.Node != root; v, isNew = adopt(v) {
			v.Up = p.choosePort(v.Node, distance, vertices)
		}
	}
	for _, v := range vertices {
		slices.SortFunc(v.Children, func(a, b *Vertex) int { return cmp.Compare(a.Down, b.Down) })
	}
	return vertices[root]
}

// count adds a tree to the use of its switches and ports, or with a step of -1 takes it off.
func (p *planner) count(t *Tree, step int) {
	for v := range t.Root.Switches {
		p.onSwitch[v.Node] += step
	}
	for end := range t.ports {
		p.onPort[end] += step
	}
}

// choosePort returns a port that leads nearer the root: to a switch of the tree if there is one, and then the least used.
func (p *planner) choosePort(node sim.NodeID, distance []int, inTree map[sim.NodeID]*Vertex) (best units.Port) {
	var least []int
	for port, peer := range p.peers[node] {
		if peer.Port == 0 || !p.net.IsSwitch(peer.Node) || distance[peer.Node] != distance[node]-1 {
			continue
		}
		cost := []int{1, p.onPort[peer], p.onSwitch[peer.Node]}
		if inTree[peer.Node] != nil {
			cost[0] = 0
		}
		if least == nil || slices.Compare(cost, least) < 0 {
			best, least = units.Port(port), cost
		}
	}
	return best
}
