package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// maxTouched bounds the links and hosts that all events name. A switch counts as its ports.
const maxTouched = 250_000

// Failures is all that the events lead to. The zero value is no events.
type Failures struct {
	Timeline []Event // in order

	outages  []sim.Outage
	pauses   map[int][]sim.Interval // by host
	reroutes [][]sim.Reroute        // by switch
	sweeps   []aggregation.Sweep
}

// Event is a line of the timeline.
type Event struct {
	At     units.Cycle
	Kind   scenario.EventKind
	Target string // as the scenario names it, or else the manager

	// These are of a reroute.
	Changed, Activated, Unreachable int // switches, links and hosts
	Routing                         string
	Note                            string
}

// A chronicle plays a scenario's events, and what the subnet managers do about them.
type chronicle struct {
	Failures
	fabric *Fabric
	clock  units.Frequency
	run    *scenario.Run
}

// planFailures comes when the routes and the run are known.
func planFailures(s *scenario.Scenario, names *scenario.Names, r *rerouter) Failures {
	v, managers := s.Where.Get("events"), s.Where.Get("subnet_manager")
	s.Managers.Bind(managers, names)
	if len(s.Events) == 0 {
		if managers.Given() {
			managers.Warn("it has no effect, since there are no events", "add events, or remove it")
		}
		return Failures{}
	}
	touched := 0
	for i := range s.Events {
		e := &s.Events[i]
		e.Bind(names)
		touched += len(e.Targets)
		for _, n := range e.Targets {
			if e.Kind == scenario.SwitchDown || e.Kind == scenario.SwitchUp {
				touched += r.fabric.Layout.Switches[n].Ports - 1
			}
		}
		if touched > maxTouched {
			v.Fail(fmt.Sprintf("they touch more than %d links and hosts, which is the limit", maxTouched), "use fewer events, or narrower patterns")
		}
	}
	c := &chronicle{Failures: Failures{pauses: map[int][]sim.Interval{}}, fabric: r.fabric, clock: s.Chip.Clock, run: &s.Run}
	changes := c.play(slices.SortedStableFunc(slices.Values(s.Events), func(a, b scenario.Event) int { return cmp.Compare(a.Time, b.Time) }))
	if len(changes) > 0 {
		checkStrays(r.fabric)
		c.manage(v, changes, &s.Managers, r)
	}
	return c.Failures
}

// play refuses contradictions, works out the hosts' pauses, and returns the changes that the managers see.
func (c *chronicle) play(events []scenario.Event) (changes []subnet.Change) {
	links, switches, hosts := map[int]units.Duration{}, map[int]units.Duration{}, map[int]units.Duration{} // what is down, and since when
	for i := range events {
		e := &events[i]
		at, subject := c.clock.Cycles(e.Time), e.Subject()
		down, state, start, end := links, "down", scenario.LinkDown, scenario.LinkUp
		switch e.Kind {
		case scenario.SwitchDown, scenario.SwitchUp:
			down, start, end = switches, scenario.SwitchDown, scenario.SwitchUp
		case scenario.HostStall, scenario.HostResume:
			down, state, start, end = hosts, "stalled", scenario.HostStall, scenario.HostResume
		}
		for _, target := range e.Targets {
			switch since, isDown := down[target]; {
			case e.Kind == start && isDown:
				subject.Fail(fmt.Sprintf("%s is already %s, since %s", c.targetName(start, target), state, quantity.FormatDuration(since)),
					fmt.Sprintf("put a %s between the two, or remove one", end))
			case e.Kind == start:
				down[target] = e.Time
			case !isDown:
				subject.Fail(fmt.Sprintf("no %s is in force for %s at %s", start, c.targetName(start, target), quantity.FormatDuration(e.Time)),
					fmt.Sprintf("put a %s before it, or remove it", start))
			default:
				delete(down, target)
				if start == scenario.HostStall {
					c.pause(target, c.clock.Cycles(since), at)
				}
			}
			if start != scenario.HostStall {
				changes = append(changes, subnet.Change{At: at, Switch: start == scenario.SwitchDown, Index: target, Down: e.Kind == start})
			}
		}
		c.Timeline = append(c.Timeline, Event{At: at, Kind: e.Kind, Target: subject.CommaList()})
		if c.afterRun(at) {
			e.Where.Get("at").Warn("the run is over by then, at "+quantity.FormatDuration(c.run.End()),
				"times count from the start of the warm-up, so give an earlier one or a longer run.duration")
		}
	}
	for _, h := range slices.Sorted(maps.Keys(hosts)) {
		c.pause(h, c.clock.Cycles(hosts[h]), units.Never)
	}
	return changes
}

func (c *chronicle) afterRun(at units.Cycle) bool {
	return c.run.Timed() && at >= c.clock.Cycles(c.run.Warmup)+c.clock.Cycles(c.run.Duration)
}

// pause adds a host's next pause, which the engine wants neither empty nor touching the last.
func (c *chronicle) pause(h int, from, until units.Cycle) {
	if list := c.pauses[h]; len(list) > 0 && list[len(list)-1].Until == from {
		list[len(list)-1].Until = until
	} else if from < until {
		c.pauses[h] = append(list, sim.Interval{From: from, Until: until})
	}
}

func (c *chronicle) targetName(start scenario.EventKind, target int) string {
	t := c.fabric.Layout
	switch start {
	case scenario.SwitchDown:
		return quantity.Quote(t.Switches[target].Name)
	case scenario.HostStall:
		return c.fabric.describeHost(target)
	default:
		ends := t.Cables[target].Ends
		return fmt.Sprintf("the link from port %d of %s to %s", ends[0].Port, quantity.Quote(t.Name(ends[0].Node)), quantity.Quote(t.Name(ends[1].Node)))
	}
}

// manage works out the outages, and what the managers do about them. v is the events list.
func (c *chronicle) manage(v schema.Value, changes []subnet.Change, m *scenario.Managers, r *rerouter) {
	managers := subnet.Managers{Nodes: []sim.NodeID{m.Master.ID}, SweepDelay: c.clock.Cycles(m.SweepDelay), TakeoverDelay: c.clock.Cycles(m.TakeoverDelay)}
	for _, standby := range m.Standby {
		managers.Nodes = append(managers.Nodes, standby.ID)
	}
	steps, outages, err := subnet.Timeline(c.fabric.Layout, changes, managers, r.maxSweeps())
	if err != nil {
		v.Fail(fmt.Sprintf("they need more than %s, which is the limit for a fabric of this size", counted(r.maxSweeps(), "reroute")),
			"use fewer, or put them within one subnet_manager.sweep_delay of each other")
	}
	r.start(v)
	for _, step := range steps {
		e := Event{At: step.At, Target: c.fabric.Layout.Name(step.Manager)}
		switch step.Action {
		case subnet.Takeover:
			e.Kind = scenario.Takeover
		case subnet.Unmanaged:
			e.Kind, e.Note = scenario.Unmanaged, "no subnet manager is left, so nothing is rerouted and no link returns to use until one is back"
		case subnet.Sweep:
			e.Kind, e.Activated = scenario.Rerouted, step.Activated
			e.Unreachable = len(slices.DeleteFunc(slices.Clone(step.View.Hosts), func(found bool) bool { return found }))
			r.sweep(v, step, &e)
			c.sweeps = append(c.sweeps, aggregation.Sweep{At: step.At, Cables: step.View.Cables})
		}
		c.Timeline = append(c.Timeline, e)
		if e.Note != "" && !c.afterRun(e.At) {
			v.Warn(e.Note, "the result's events say when")
		}
		if c.afterRun(e.At) && e.Kind == scenario.Rerouted && !c.afterRun(changes[len(changes)-1].At) {
			v.Warn("the run is over before the last reroute", "shorten the subnet_manager's delays, or lengthen run.duration")
		}
	}
	c.outages, c.reroutes = outages, r.reroutes
	slices.SortStableFunc(c.Timeline, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
}

// checkStrays refuses imported tables that send a host's LID to another host. No traffic's
// route has such an entry, but a detour can leave a packet at it when the tables come back.
func checkStrays(f *Fabric) {
	if f.Policy.Engine != "" {
		return
	}
	for s, table := range f.routed.LFTs {
		for lid, port := range table {
			h, peers := f.owner(units.LID(lid)), f.peers[s]
			if h == NoHost || int(port) >= len(peers) || peers[port].Port == 0 {
				continue
			}
			if to := peers[port].Node; !f.Layout.IsSwitch(to) && to != f.Layout.HostNode(h) {
				f.routedBy.Fail(fmt.Sprintf("%s sends LID %d of %s to another host, and after a reroute a packet could go that way", f.Layout.Switches[s].Name, lid, f.describeHost(h)),
					"correct that entry, or remove the events")
			}
		}
	}
}
