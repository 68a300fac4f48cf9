package aggregation

import (
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Sweep is what the subnet manager finds at one time.
type Sweep struct {
	At     units.Cycle
	Cables []bool // by link of the network
}

// Stage is a time in which all the cables of a tree are in use.
type Stage struct {
	sim.Interval
	Tree *Tree
}

// StageAt returns the index of the latest stage that has begun by a cycle. The first begins at 0, and may be empty.
func (t *Tree) StageAt(now units.Cycle) int {
	return sort.Search(len(t.Stages), func(i int) bool { return t.Stages[i].From > now }) - 1
}

// At returns the tree that is in t's place in a cycle, whole or not.
func (t *Tree) At(now units.Cycle) *Tree {
	if i := t.StageAt(now); i > 0 {
		return t.Stages[i].Tree
	}
	return t
}

// A rebuilder works out the stages of a plan's trees.
type rebuilder struct {
	*Plan
	on      *planner
	cabling topology.Peers
	outages map[int][]sim.Interval // by link, in order
	current []*Tree                // by request
	earlier [][]*Tree              // by request: every tree that it has had
}

func newRebuilder(p *Plan, on *planner) *rebuilder {
	b := &rebuilder{Plan: p, on: on, cabling: on.peers, outages: on.net.OutagesByLink(), current: slices.Clone(p.Trees)}
	for _, t := range p.Trees {
		b.earlier = append(b.earlier, []*Tree{t})
		if t.request.Survives {
			t.inOrder, t.Stages = true, []Stage{b.stage(t, 0)}
		}
	}
	return b
}

// stage returns the one that begins in a cycle. It is empty if the tree is broken then.
func (b *rebuilder) stage(t *Tree, from units.Cycle) Stage {
	s := Stage{sim.Interval{From: from, Until: units.Never}, t}
	for end := range t.ports {
		outages := b.outages[b.on.links[end]]
		if i := sort.Search(len(outages), func(i int) bool { return outages[i].Until > from }); i < len(outages) {
			s.Until = min(s.Until, max(from, outages[i].From))
		}
	}
	return s
}

// follow mends the broken trees at each sweep. Those that move change the quotas of others, which are then replaced too.
func (b *rebuilder) follow(sweeps []Sweep) {
	for _, sweep := range sweeps {
		b.on.peers = nil
		next, moved := make([]*Tree, len(b.current)), false
		for i, t := range b.current {
			next[i] = new(*t)
			if t.inOrder && b.stage(t, sweep.At).Until == sweep.At {
				b.mend(i, next[i], sweep)
				moved = moved || next[i].Root != t.Root
			}
		}
		if moved {
			b.shareOut(b.on.net, next)
		}
		for i, first := range b.Trees {
			if first.inOrder {
				b.replace(i, next[i], sweep.At)
			}
		}
	}
}

// mend gives a broken tree cables that work, if there are any: those that it has had before, or else new ones.
func (b *rebuilder) mend(request int, t *Tree, sweep Sweep) {
	b.on.count(t, -1)
	defer b.on.count(t, 1)
	for _, old := range b.earlier[request] {
		if b.stage(old, sweep.At).Until > sweep.At {
			t.Root, t.moved = old.Root, old.moved
			return
		}
	}
	if b.on.peers == nil {
		b.on.peers = b.found(sweep)
	}
	if root := b.on.grow(t.request); root != nil {
		t.Root, t.moved = root, true
	}
}

// found returns the cabling that a sweep finds.
func (b *rebuilder) found(sweep Sweep) (peers topology.Peers) {
	for _, ports := range b.cabling {
		peers = append(peers, slices.Clone(ports))
	}
	for link, found := range sweep.Cables {
		for _, end := range b.on.net.Links[link].Ends {
			if !found {
				peers[end.Node][end.Port] = sim.End{}
			}
		}
	}
	return peers
}

// replace puts a tree like t in force, and begins a stage if it is whole and the last stage does not go on.
func (b *rebuilder) replace(request int, t *Tree, now units.Cycle) {
	i := slices.IndexFunc(b.earlier[request], func(old *Tree) bool { return old.Root == t.Root && old.Slots == t.Slots && old.Windowed == t.Windowed })
	if i >= 0 {
		t = b.earlier[request][i]
	} else {
		t.Stages, b.earlier[request] = nil, append(b.earlier[request], t)
		b.add(b.on, t)
	}
	b.current[request] = t
	first := b.Trees[request]
	if s, last := b.stage(t, now), first.Stages[len(first.Stages)-1]; s.Until > now && (t != last.Tree || last.Until <= now) {
		first.Stages = append(first.Stages, s)
	}
}
