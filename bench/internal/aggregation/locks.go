package aggregation

import "github.com/ibchip/ibchip/asic/sim"

// Locks keeps count of the streaming trees that are in use during one run.
type Locks struct {
	plan     *Plan
	onSwitch map[sim.NodeID]int
	onPort   map[sim.End]int
}

// NewLocks returns the locks of a run, with none held.
func (p *Plan) NewLocks() *Locks {
	return &Locks{plan: p, onSwitch: map[sim.NodeID]int{}, onPort: map[sim.End]int{}}
}

// Lock takes all of a streaming tree, or reports that some switch or port of it is used up.
func (l *Locks) Lock(t *Tree) bool {
	for end := range t.ports {
		if l.onSwitch[end.Node] >= l.plan.engine.StreamingTrees || l.onPort[end] >= l.plan.lockLimit() {
			return false
		}
	}
	l.count(t, 1)
	return true
}

// Unlock gives back a tree that Lock took.
func (l *Locks) Unlock(t *Tree) { l.count(t, -1) }

// Move passes a lock on to the tree that replaces another, even if its switches and ports are used up.
func (l *Locks) Move(from, to *Tree) {
	l.count(from, -1)
	l.count(to, 1)
}

func (l *Locks) count(t *Tree, step int) {
	for v := range t.Root.Switches {
		l.onSwitch[v.Node] += step
	}
	for end := range t.ports {
		l.onPort[end] += step
	}
}
