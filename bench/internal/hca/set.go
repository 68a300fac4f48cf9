package hca

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Options changes no result, apart from MayLoseOrReorder.
type Options struct {
	// Groups is the group of each host, from 0, or nil for one group. Hosts of
	// different groups share nothing mutable, so they may run at the same time.
	Groups []int
	// NumberPSNs numbers the packets of each connection, at the cost of a map.
	NumberPSNs bool
	// MayLoseOrReorder has receivers look for missing and reordered packets. It is needed where the network can have any.
	MayLoseOrReorder bool

	noShortFlows bool // lets tests compare the two paths
}

// Set is all the hosts of a scenario. Its methods are for use between the
// engine's epochs.
type Set struct {
	hosts   []host
	flows   []flow      // of all hosts, in their order
	short   []shortFlow // likewise
	entries []entry
	meters  []*meter.Meter // by group
	sum     *meter.Meter   // of several meters; kept because its histograms are large
	senders int            // of all entries together

	groups   []group
	stations []*station

	controlled []controlled // by host; nil without congestion control
	notices    map[*group][]Notices
}

// FirstQPs returns the first queue pair of each traffic entry, and then the first that is unused.
// An entry's senders take theirs in turn.
func FirstQPs(sc *plan.Plan) []int {
	first := []int{firstQP}
	for i := range sc.Traffic {
		t := &sc.Traffic[i]
		first = append(first, first[i]+len(t.From)*t.QPs)
		if t.Workload != nil {
			first[i+1] += len(t.Workload.Flows)
		}
	}
	return first
}

// New returns the hosts of a scenario at cycle 0. Each link has the rate and the
// framing that links gives for its host.
func New(sc *plan.Plan, links []*sim.Link, o Options) (*Set, error) {
	s := &Set{hosts: slab[host](len(links))[:len(links)], entries: make([]entry, len(sc.Traffic))}
	first := FirstQPs(sc)
	for i := range sc.Traffic {
		t := &sc.Traffic[i]
		s.entries[i] = newEntry(i, traffic.NewPlan(t, sc.Chip.Clock, sc.Run.Seed))
		s.entries[i].firstQP, s.entries[i].addresses = uint32(first[i]), sc.Fabric.Addresses
		if first[i+1] > multicastQP {
			return nil, fmt.Errorf("traffic.%s.qps: the entries need more than the %d queue pair numbers that exist; use fewer",
				t.Name, multicastQP-firstQP)
		}
		s.senders += len(t.From)
		e := &s.entries[i]
		s.addFlows(e, sc, links)
		if e.reliable {
			s.addStations(e, sc)
		} else if o.MayLoseOrReorder {
			e.check()
			o.NumberPSNs = o.NumberPSNs || e.assembled
		}
	}
	groupOf := o.Groups
	if groupOf == nil {
		groupOf = make([]int, len(s.hosts))
	}
	groups, colds := make([]group, slices.Max(groupOf)+1), make([]cold, len(s.hosts))
	for i := range groups {
		groups[i] = s.newGroup()
		s.meters = append(s.meters, &groups[i].meter)
	}
	s.groups = groups
	deaf := !slices.ContainsFunc(s.entries, func(e entry) bool { return e.answered || e.reliable })
	for id := range s.hosts {
		h := &s.hosts[id]
		h.offer.OpenLoop = deaf
		h.id, h.group, h.cold = int32(id), &groups[groupOf[id]], &colds[id]
		h.lid, h.latency = sc.Fabric.LID(id), sc.Chip.Clock.Ticks(sc.Ports[id].Host.Latency)
		if o.NumberPSNs {
			h.numbered, h.cold.psns = true, map[connection]uint32{}
		}
		for i := range h.flows {
			if f := &h.flows[i]; f.entry.plan.Op != scenario.SMP {
				f.partition = sc.Fabric.Key(id, f.entry.plan.Partition)
			}
		}
	}
	s.layOut(!o.noShortFlows && sc.Congestion == nil)
	if sc.Congestion != nil {
		s.control(sc, links)
	}
	return s, nil
}

func (s *Set) newGroup() group {
	g := group{meter: *s.newMeter(), logs: make([]*meter.Flow, len(s.entries)), entries: s.entries, counts: make([]Counts, len(s.entries))}
	for i := range s.entries {
		if e := &s.entries[i]; !e.listed && !e.answered && !e.reliable && !e.checked {
			g.logs[i] = &g.meter.Flows[i]
		}
	}
	return g
}

func (s *Set) newMeter() *meter.Meter {
	m := &meter.Meter{}
	for i := range s.entries {
		e := &s.entries[i]
		m.Flows = append(m.Flows, meter.NewFlow(e.plan.From, e.overhead, e.answered))
	}
	return m
}

func (s *Set) addFlows(e *entry, sc *plan.Plan, links []*sim.Link) {
	if e.plan.Workload != nil {
		s.addWorkload(e, sc, links)
		return
	}
	if e.listed {
		s.addLists(e, sc, links)
		return
	}
	add := func(id int, f flow) {
		f.entry, f.vl = e, e.plan.SendingVL(sc.Ports[id])
		s.hosts[id].flows = append(s.hosts[id].flows, f)
	}
	owed := map[int]*answers{}
	for position, id := range e.plan.From {
		f := flow{flags: e.flags, source: e.plan.Source(position, links[id].Rate, links[id].Framing)}
		f.due, f.open = f.source.Next.Created, make([]message, e.plan.QPs)
		for slot := range f.open {
			f.open[slot].qp = e.qp(position, slot)
		}
		add(id, f)
		if !e.answered {
			continue
		}
		partner := e.plan.Partner(id)
		if owed[partner] == nil {
			owed[partner] = &answers{}
			add(partner, flow{
				flags: e.flags | packet.Reply, answers: owed[partner],
				due: traffic.Never, open: make([]message, e.plan.QPs),
			})
		}
		owed[partner].add(id)
	}
}

// Endpoints returns the hosts as an engine sees them.
func (s *Set) Endpoints() []sim.Endpoint {
	endpoints := make([]sim.Endpoint, len(s.hosts))
	for i := range s.hosts {
		endpoints[i] = &s.hosts[i]
	}
	for i := range s.controlled {
		endpoints[i] = &s.controlled[i]
	}
	return endpoints
}

// Plan returns the stimulus of an entry.
func (s *Set) Plan(entry int) *traffic.Plan { return s.entries[entry].plan }

// StartWindow starts the measured window at the next cycle to be simulated.
func (s *Set) StartWindow(start units.Cycle) {
	for _, m := range s.meters {
		m.StartWindow()
	}
	for _, byEntry := range s.notices {
		clear(byEntry)
	}
	for i := range s.entries {
		s.entries[i].window = start.Tick()
	}
	for i := range s.flows {
		s.flows[i].opened = 0
	}
	for i := range s.hosts {
		h := &s.hosts[i]
		h.forgetCounted()
		for j := range h.short {
			h.cold.early[h.short[j].mask.First()] = h.short[j].source.Popped()
		}
	}
}
