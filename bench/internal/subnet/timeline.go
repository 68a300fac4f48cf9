package subnet

import (
	"errors"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Change is a cable or a switch that goes down or comes up.
type Change struct {
	At     units.Cycle
	Switch bool // Index is of a switch, and otherwise of a cable
	Index  int
	Down   bool
}

// Managers is where the subnet managers sit, and how long they take.
type Managers struct {
	Nodes                     []sim.NodeID // the master, then the standbys in order of priority
	SweepDelay, TakeoverDelay units.Cycle
}

// Action is something that the managers do, or that happens to them.
type Action uint8

// The actions.
const (
	Sweep     Action = iota
	Takeover         // a standby becomes the master
	Unmanaged        // every manager is cut off
)

// Step is an action in time.
type Step struct {
	At      units.Cycle
	Action  Action
	Manager sim.NodeID // the master, once the step is taken

	View      View // of a sweep
	Activated int  // the links that a sweep puts back in use
}

// View is the part of a fabric that a sweep finds.
type View struct {
	Switches, Hosts, Cables []bool
}

// ErrTooManySweeps is the error of a timeline that passes its limit.
var ErrTooManySweeps = errors.New("too many sweeps")

// Timeline works out how the managers answer changes, which are in order of time. It
// returns what they do, and the times in which each cable carries no traffic.
func Timeline(t *topology.Topology, changes []Change, m Managers, maxSweeps int) ([]Step, []sim.Outage, error) {
	p := newManaged(t, m)
	for sweeps := 0; ; {
		now := p.takeover
		if len(changes) > 0 {
			now = min(now, changes[0].At)
		}
		if len(p.due) > 0 {
			now = min(now, p.due[0])
		}
		if now == units.Never {
			break
		}
		if len(changes) > 0 && changes[0].At == now {
			for ; len(changes) > 0 && changes[0].At == now; changes = changes[1:] {
				p.apply(changes[0])
			}
			p.notice(now)
		}
		if p.takeover == now {
			p.takeOver(now)
		}
		if len(p.due) > 0 && p.due[0] == now {
			p.due = p.due[1:]
			if !p.changed {
				continue
			}
			sweeps++
			if sweeps > maxSweeps {
				return nil, nil, ErrTooManySweeps
			}
			p.sweep(now)
		}
	}
	for c := range p.since {
		p.endOutage(c, units.Never)
	}
	return p.steps, p.outages, nil
}

// managed is the state of a fabric and its managers.
type managed struct {
	*topology.Topology
	Managers
	cablesOf  [][]int       // by node
	cut, dead []bool        // by cable and by node, as the changes have left them
	since     []units.Cycle // by cable: the start of its outage, or Never while it is in use

	master    sim.NodeID
	unmanaged bool
	changed   bool          // something has changed since the last sweep
	due       []units.Cycle // the master's sweeps, ascending
	takeover  units.Cycle   // or Never

	steps   []Step
	outages []sim.Outage
}

func newManaged(t *topology.Topology, m Managers) *managed {
	nodes := t.HostNode(len(t.Hosts))
	p := &managed{
		Topology: t, Managers: m, cablesOf: make([][]int, nodes), cut: make([]bool, len(t.Cables)), dead: make([]bool, nodes),
		since: slices.Repeat([]units.Cycle{units.Never}, len(t.Cables)), master: m.Nodes[0], takeover: units.Never,
	}
	for c := range t.Cables {
		for _, end := range t.Cables[c].Ends {
			p.cablesOf[end.Node] = append(p.cablesOf[end.Node], c)
		}
	}
	return p
}

// linkUp reports whether a cable's link is physically up, which is enough for management packets.
func (p *managed) linkUp(c int) bool {
	ends := p.Cables[c].Ends
	return !p.cut[c] && !p.dead[ends[0].Node] && !p.dead[ends[1].Node]
}

func (p *managed) alive(manager sim.NodeID) bool {
	if p.IsSwitch(manager) {
		return !p.dead[manager]
	}
	return slices.ContainsFunc(p.cablesOf[manager], p.linkUp)
}

func (p *managed) apply(c Change) {
	cables := []int{c.Index}
	if c.Switch {
		p.dead[c.Index], cables = c.Down, p.cablesOf[c.Index]
	} else {
		p.cut[c.Index] = c.Down
	}
	for _, cable := range cables {
		if c.Down {
			p.since[cable] = min(p.since[cable], c.At)
		}
	}
}

// notice schedules a sweep or a takeover after the changes of one cycle.
func (p *managed) notice(now units.Cycle) {
	p.changed = true
	unmanaged := !slices.ContainsFunc(p.Nodes, p.alive)
	switch {
	case p.alive(p.master):
		p.due, p.takeover = append(p.due, now+p.SweepDelay), units.Never
	case unmanaged:
		p.due, p.takeover = nil, units.Never
		if !p.unmanaged {
			p.steps = append(p.steps, Step{At: now, Action: Unmanaged, Manager: p.master})
		}
	default:
		p.due, p.takeover = nil, min(p.takeover, now+p.TakeoverDelay)
	}
	p.unmanaged = unmanaged
}

func (p *managed) takeOver(now units.Cycle) {
	p.master = p.Nodes[slices.IndexFunc(p.Nodes, p.alive)]
	p.due, p.takeover = []units.Cycle{now + p.SweepDelay}, units.Never
	p.steps = append(p.steps, Step{At: now, Action: Takeover, Manager: p.master})
}

// sweep explores the fabric from the master, and puts each link that it finds in use.
func (p *managed) sweep(now units.Cycle) {
	nodes, cables := make([]bool, len(p.dead)), make([]bool, len(p.cut))
	step := Step{At: now, Action: Sweep, Manager: p.master, View: View{nodes[:len(p.Switches)], nodes[len(p.Switches):], cables}}
	nodes[p.master] = true
	for queue := []sim.NodeID{p.master}; len(queue) > 0; queue = queue[1:] {
		for _, c := range p.cablesOf[queue[0]] {
			if cables[c] || !p.linkUp(c) {
				continue
			}
			cables[c] = true
			if p.since[c] != units.Never {
				step.Activated++
				p.endOutage(c, now)
			}
			for _, end := range p.Cables[c].Ends {
				if !nodes[end.Node] {
					nodes[end.Node], queue = true, append(queue, end.Node)
				}
			}
		}
	}
	p.steps, p.changed = append(p.steps, step), false
}

func (p *managed) endOutage(c int, until units.Cycle) {
	if p.since[c] < until {
		p.outages = append(p.outages, sim.Outage{Link: c, Interval: sim.Interval{From: p.since[c], Until: until}})
	}
	p.since[c] = units.Never
}
