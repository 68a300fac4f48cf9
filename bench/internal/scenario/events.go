package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	eventsName = "events"
	// maxTouched bounds the links and hosts that all events name. A switch counts as its ports.
	maxTouched = 250_000
)

// EventKind says what happens.
type EventKind string

// The kinds that a scenario lists, and then those of its subnet managers.
const (
	LinkDown   EventKind = "link_down"
	LinkUp     EventKind = "link_up"
	SwitchDown EventKind = "switch_down"
	SwitchUp   EventKind = "switch_up"
	HostStall  EventKind = "host_stall"
	HostResume EventKind = "host_resume"

	Takeover  EventKind = "takeover"
	Rerouted  EventKind = "reroute"
	Unmanaged EventKind = "unmanaged"
)

var eventKeys = []string{"name", "at", string(LinkDown), string(LinkUp), string(SwitchDown), string(SwitchUp), string(HostStall), string(HostResume)}

// Failures is all that the events lead to. The zero value is no events.
type Failures struct {
	Timeline []Event // in order
	Outages  []sim.Outage
	Pauses   map[int][]sim.Interval // by host
	Reroutes [][]sim.Reroute        // by switch; nil for Single
	Sweeps   []subnet.Step          // Single only: those that change which hosts have routes

	written object // the filled-in keys
}

// Event is a line of the timeline.
type Event struct {
	At     units.Cycle
	Kind   EventKind
	Target string // as the scenario names it, or else the manager

	// These are of a reroute.
	Changed, Activated, Unreachable int // switches, links and hosts
	Routing                         string
	Note                            string
}

// listedEvent is an entry of the list.
type listedEvent struct {
	Event
	time    units.Duration
	entry   value
	subject value
	indices []int // of cables, switches or hosts
}

// eventReader finds what events name.
type eventReader struct {
	*resolver
	switches *directory
	cableAt  map[sim.End]int
}

// readEvents comes when the routes and the run are known.
func (r *resolver) readEvents() {
	v := r.root.get(eventsName)
	entries, names := v.entries(), v.names()
	if len(entries) == 0 && !r.root.get(managerName).given() {
		return
	}
	er := &eventReader{r, switchDirectory(r.Fabric.Layout), map[sim.End]int{}}
	for c, cable := range r.Fabric.Layout.Cables {
		er.cableAt[cable.Ends[0]], er.cableAt[cable.Ends[1]] = c, c
	}
	managers, managerKeys := er.readManagers()
	if len(entries) == 0 {
		r.root.get(managerName).warn("it has no effect, since there are no events", "add events, or remove it")
		return
	}
	var listed []listedEvent
	var written []object
	touched := 0
	for i, entry := range entries {
		e := er.readEvent(entry)
		for _, index := range e.indices {
			touched++
			if e.Kind == SwitchDown || e.Kind == SwitchUp {
				touched += r.Fabric.Layout.Switches[index].Ports - 1
			}
		}
		if touched > maxTouched {
			v.fail(fmt.Sprintf("they touch more than %d links and hosts, which is the limit", maxTouched), "use fewer events, or narrower patterns")
		}
		if v.report.err != nil {
			return
		}
		listed = append(listed, e)
		written = append(written, object{{"name", names[i]}, {"at", quantity.FormatDuration(e.time)}, {string(e.Kind), asWritten(e.subject.node)}})
	}
	r.Failures.written = object{{eventsName, written}, {managerName, managerKeys}}
	slices.SortStableFunc(listed, func(a, b listedEvent) int { return cmp.Compare(a.time, b.time) })
	if changes := r.playEvents(listed); v.report.err == nil {
		r.checkStrays(changes)
		r.manage(changes, managers)
	}
}

func (r *eventReader) readEvent(entry value) (e listedEvent) {
	e.entry, e.time = entry, entry.get("at").time(0, 0, maxTime)
	e.At = r.Chip.Clock.Cycles(e.time)
	if !entry.get("at").given() {
		entry.fail("it has no time", "add one, as in at: 50us")
	}
	for _, key := range eventKeys[2:] {
		v := entry.get(key)
		if !v.given() {
			continue
		}
		if e.Kind != "" {
			v.fail("the event already has "+string(e.Kind), "give each its own entry; they may have the same time")
		}
		e.Kind, e.subject = EventKind(key), v
	}
	switch e.Kind {
	case LinkDown, LinkUp:
		e.indices = r.readLinks(e.subject)
	case SwitchDown, SwitchUp:
		e.indices = r.switches.set(e.subject)
	case HostStall, HostResume:
		e.indices = e.subject.hosts(nil, r.Fabric.Hosts)
	default:
		entry.fail("it does not say what happens", "add one of "+strings.Join(eventKeys[2:], ", "))
		return e
	}
	e.Target = e.subject.commaList()
	return e
}

// readLinks returns the cables of a set of SWITCH/PORT and hosts.
func (r *eventReader) readLinks(v value) (cables []int) {
	hosts := v.report.hosts
	for _, part := range hosts.parts(v) {
		slash := strings.LastIndex(part, "/")
		switch {
		case v.report.err != nil:
		case hosts.names[part] == nil && r.switches.names[part] != nil:
			v.fail(quantity.Quote(part)+" is a switch, not a link", "add a port, as in "+quantity.Quote(part+"/1")+", or use switch_down and switch_up")
		case hosts.names[part] == nil && slash >= 0:
			cables = append(cables, r.readPort(v, part[:slash], part[slash+1:])...)
		default:
			for _, h := range v.part(part).hosts(nil, r.Fabric.Hosts) {
				cables = append(cables, r.cableAt[r.Fabric.Attachment(h)])
			}
		}
		if len(cables) > maxTouched { // a set may name the same cables again and again
			cables = slices.Compact(slices.Sorted(slices.Values(cables)))
		}
	}
	slices.Sort(cables)
	return slices.Compact(cables)
}

func (r *eventReader) readPort(v value, name, number string) (cables []int) {
	t := r.Fabric.Layout
	if r.switches.names[name] == nil && v.report.hosts.names[name] != nil {
		v.fail(quantity.Quote(name)+" is a host, whose name alone stands for its link", "leave the port out")
	}
	for _, s := range r.switches.find(v, name) {
		port := units.Port(v.part(number).count(1, 1, t.Switches[s].Ports))
		c, cabled := r.cableAt[sim.End{Node: sim.NodeID(s), Port: port}]
		if !cabled {
			v.fail(fmt.Sprintf("port %d of %s has no cable", port, quantity.Quote(t.Switches[s].Name)), "name one that has; ibchip fabric export lists them")
		}
		cables = append(cables, c)
	}
	return cables
}

// playEvents refuses contradictions, works out the hosts' pauses, and returns the changes that the managers see.
func (r *resolver) playEvents(listed []listedEvent) (changes []subnet.Change) {
	f := &r.Failures
	f.Pauses = map[int][]sim.Interval{}
	links, switches, hosts := map[int]*listedEvent{}, map[int]*listedEvent{}, map[int]*listedEvent{} // what is down, and by which event
	for i := range listed {
		e := &listed[i]
		down, state, start, end := links, "down", LinkDown, LinkUp
		switch e.Kind {
		case SwitchDown, SwitchUp:
			down, start, end = switches, SwitchDown, SwitchUp
		case HostStall, HostResume:
			down, state, start, end = hosts, "stalled", HostStall, HostResume
		}
		for _, index := range e.indices {
			earlier := down[index]
			switch {
			case e.Kind == start && earlier != nil:
				e.subject.fail(fmt.Sprintf("%s is already %s, since %s", r.subjectName(start, index), state, quantity.FormatDuration(earlier.time)),
					fmt.Sprintf("put a %s between the two, or remove one", end))
				return nil
			case e.Kind == start:
				down[index] = e
			case earlier == nil:
				e.subject.fail(fmt.Sprintf("no %s is in force for %s at %s", start, r.subjectName(start, index), quantity.FormatDuration(e.time)),
					fmt.Sprintf("put a %s before it, or remove it", start))
				return nil
			default:
				delete(down, index)
				if start == HostStall {
					f.pause(index, earlier.At, e.At)
				}
			}
			if start != HostStall {
				changes = append(changes, subnet.Change{At: e.At, Switch: start == SwitchDown, Index: index, Down: e.Kind == start})
			}
		}
		f.Timeline = append(f.Timeline, e.Event)
		if r.afterRun(e.At) {
			e.entry.get("at").warn("the run is over by then, at "+quantity.FormatDuration(r.Run.Warmup+r.Run.Duration),
				"times count from the start of the warm-up, so give an earlier one or a longer run.duration")
		}
	}
	for _, h := range slices.Sorted(maps.Keys(hosts)) {
		f.pause(h, hosts[h].At, units.Never)
	}
	return changes
}

func (r *resolver) afterRun(at units.Cycle) bool {
	_, known := r.Run.end()
	return known && at >= r.Chip.Clock.Cycles(r.Run.Warmup)+r.Chip.Clock.Cycles(r.Run.Duration)
}

// pause adds a host's next pause, which the model wants neither empty nor touching the last.
func (f *Failures) pause(h int, from, until units.Cycle) {
	if list := f.Pauses[h]; len(list) > 0 && list[len(list)-1].Until == from {
		list[len(list)-1].Until = until
	} else if from < until {
		f.Pauses[h] = append(list, sim.Interval{From: from, Until: until})
	}
}

func (r *resolver) subjectName(start EventKind, index int) string {
	t := r.Fabric.Layout
	switch start {
	case SwitchDown:
		return quantity.Quote(t.Switches[index].Name)
	case HostStall:
		return r.describeHost(index)
	default:
		ends := t.Cables[index].Ends
		return fmt.Sprintf("the link from port %d of %s to %s", ends[0].Port, quantity.Quote(t.Name(ends[0].Node)), quantity.Quote(t.Name(ends[1].Node)))
	}
}
