package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	managerName = "subnet_manager"
	maxStandbys = 16
	// Real managers take far longer than a run, so these are scaled down.
	defaultSweepDelay    = 10 * units.Microsecond
	defaultTakeoverDelay = 20 * units.Microsecond
)

var managerKeys = []string{"master", "standby", "sweep_delay", "takeover_delay"}

// readManagers returns the managers, and their filled-in keys.
func (r *eventReader) readManagers() (subnet.Managers, object) {
	v, t := r.root.get(managerName), r.Fabric.Layout
	master, standby := v.get("master"), v.get("standby")
	nodes := []sim.NodeID{t.HostNode(0)}
	switch {
	case master.given():
		nodes[0] = r.readManager(master)
	case len(t.Switches) == 1:
		nodes[0] = 0 // a managed switch
	case !standby.given():
		nodes = append(nodes, t.HostNode(len(t.Hosts)-1))
	}
	if standby.given() && !standby.is(none) && (standby.node.Kind != document.List || len(standby.node.Children) > 0) {
		items := standby.items()
		if len(items) > maxStandbys {
			standby.fail(fmt.Sprintf("it lists %d, and the limit is %d", len(items), maxStandbys), "list fewer")
			items = nil
		}
		for _, item := range items {
			node := r.readManager(item)
			if slices.Contains(nodes, node) {
				item.fail(quantity.Quote(t.Name(node))+" already has a manager", "put the master and each standby in a place of its own")
			}
			nodes = append(nodes, node)
		}
	}
	sweep, takeover := v.get("sweep_delay").time(defaultSweepDelay, 0, maxTime), v.get("takeover_delay").time(defaultTakeoverDelay, 0, maxTime)
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = t.Name(node)
	}
	return subnet.Managers{Nodes: nodes, SweepDelay: r.Chip.Clock.Cycles(sweep), TakeoverDelay: r.Chip.Clock.Cycles(takeover)}, object{
		{"master", names[0]}, {"standby", names[1:]},
		{"sweep_delay", quantity.FormatDuration(sweep)}, {"takeover_delay", quantity.FormatDuration(takeover)},
	}
}

// readManager reads one host or switch. A name wins over a host's number, since names are what is filled in.
func (r *eventReader) readManager(v value) sim.NodeID {
	t, hosts := r.Fabric.Layout, v.report.hosts
	text, _ := v.text()
	if hosts.names[text] == nil && r.switches.names[text] == nil && !hosts.named(text) {
		return t.HostNode(v.count(0, 0, len(t.Hosts)-1))
	}
	both := (&directory{noun: "host or switch"}).add(int(t.HostNode(len(t.Hosts))), func(n int) (string, string) {
		if n < len(t.Switches) {
			return t.Switches[n].Name, t.Switches[n].Description
		}
		return t.Hosts[n-len(t.Switches)].Name, t.Hosts[n-len(t.Switches)].Description
	})
	found := slices.Compact(slices.Sorted(slices.Values(both.find(v, text))))
	if len(found) > 1 {
		v.fail(fmt.Sprintf("%s stands for %d nodes", quantity.Quote(text), len(found)), "name one, such as "+quantity.Quote(t.Name(sim.NodeID(found[0]))))
	}
	if len(found) == 0 {
		return 0
	}
	return sim.NodeID(found[0])
}

// manage works out the outages, and what the managers do about them.
func (r *resolver) manage(changes []subnet.Change, managers subnet.Managers) {
	v, f, t := r.root.get(eventsName), &r.Failures, r.Fabric.Layout
	if len(changes) == 0 {
		return
	}
	limit := r.maxSweeps()
	steps, outages, err := subnet.Timeline(t, changes, managers, limit)
	if err != nil {
		v.fail(fmt.Sprintf("they need more than %s, which is the limit for a fabric of this size", counted(limit, "reroute")),
			"use fewer, or put them within one subnet_manager.sweep_delay of each other")
		return
	}
	f.Outages = outages
	reroute := r.newRerouter(v)
	for _, step := range steps {
		if v.report.err != nil {
			return
		}
		e := Event{At: step.At, Target: t.Name(step.Manager)}
		switch step.Action {
		case subnet.Takeover:
			e.Kind = Takeover
		case subnet.Unmanaged:
			e.Kind, e.Note = Unmanaged, "no subnet manager is left, so nothing is rerouted and no link returns to use until one is back"
		case subnet.Sweep:
			e.Kind, e.Activated, e.Unreachable = Rerouted, step.Activated, absent(step.View.Hosts)
			reroute(step, &e)
		}
		f.Timeline = append(f.Timeline, e)
		if e.Note != "" && !r.afterRun(e.At) {
			v.warn(e.Note, "the result's events say when")
		}
		if r.afterRun(e.At) && e.Kind == Rerouted && !r.afterRun(changes[len(changes)-1].At) {
			v.warn("the run is over before the last reroute", "shorten the subnet_manager's delays, or lengthen run.duration")
		}
	}
	slices.SortStableFunc(f.Timeline, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
}

func absent(found []bool) (n int) {
	for _, there := range found {
		if !there {
			n++
		}
	}
	return n
}

// rerouteBudget is the bytes of tables that all reroutes may compute, which bounds their time and memory.
const rerouteBudget = 2 << 30

func (r *resolver) maxSweeps() int {
	const perCable = 32 // what a search of the fabric costs, in entries of a table
	f, entries := &r.Fabric, int64(0)
	for _, table := range f.Tables {
		entries += int64(max(len(table), len(f.owners)))
	}
	if f.AdaptiveSLs != 0 {
		entries *= 3
	}
	entries += perCable * int64(len(f.Layout.Cables)) * int64(1+len(r.Trees)+len(r.Groups))
	return int(min(max(rerouteBudget/entries, 1), sim.MaxReroutes))
}

// newRerouter returns what takes the sweeps in turn, and notes the outcome of each in its event.
func (r *resolver) newRerouter(v value) func(subnet.Step, *Event) {
	f := &r.Fabric
	if f.Topology == Single {
		found := slices.Repeat([]bool{true}, f.Hosts)
		return func(step subnet.Step, e *Event) {
			if !slices.Equal(found, step.View.Hosts) {
				found, e.Changed, r.Failures.Sweeps = step.View.Hosts, 1, append(r.Failures.Sweeps, step)
			}
		}
	}
	router, err := subnet.NewRouter(f.Layout, f.routed, f.Routing, f.Roots, f.AdaptiveSLs)
	if err != nil {
		v.refuse(err, "change the routing")
	}
	r.Failures.Reroutes = make([][]sim.Reroute, len(f.Tables))
	store := newTableStore()
	current := make([]sim.Reroute, len(f.Tables))
	for s := range current {
		current[s] = store.share(tablesOf(s, subnet.Tables{LFTs: f.Tables, Adaptive: f.Adaptive}, r.Trees))
	}
	return func(step subnet.Step, e *Event) {
		routing := router.Route(step.View)
		e.Routing, e.Note = cmp.Or(string(routing.Engine), string(Imported)), routing.Note
		tables, trees := r.withReplays(routing.Tables), map[units.LID][][]units.Port{}
		for _, lid := range slices.Sorted(maps.Keys(r.multicasts)) {
			members := routing.InView(r.multicasts[lid].members)
			if len(members) == 0 {
				continue
			}
			ports, err := routing.MulticastTree(routing.InView(r.multicasts[lid].all))
			if err != nil {
				v.refuse(err, "change the group")
				return
			}
			trees[lid] = f.prune(ports, members)
		}
		for s, found := range step.View.Switches {
			if next := tablesOf(s, tables, trees); found && !sameTables(&next, &current[s]) {
				next.At = step.At
				current[s] = store.share(next)
				r.Failures.Reroutes[s] = append(r.Failures.Reroutes[s], current[s])
				e.Changed++
			}
		}
	}
}
