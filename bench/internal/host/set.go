package host

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Options changes no result.
type Options struct {
	// Groups is the group of each host, from 0, or nil for one group. Hosts of
	// different groups share nothing mutable, so they may run at the same time.
	Groups []int
	// NumberPSNs numbers the packets of each connection, at the cost of a map.
	NumberPSNs bool
}

// Set is all the hosts of a scenario. Its methods are for use between the
// engine's epochs.
type Set struct {
	hosts   []host
	entries []entry
	meters  []*meter.Meter // by group
	sum     *meter.Meter   // of several meters; kept because its histograms are large
	senders int            // of all entries together
}

// FirstQPs returns the first queue pair of each traffic entry, and then the first that is unused.
// An entry's senders take theirs in turn.
func FirstQPs(sc *scenario.Scenario) []int {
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
func New(sc *scenario.Scenario, links []*model.Link, o Options) (*Set, error) {
	s := &Set{hosts: make([]host, len(links)), entries: make([]entry, len(sc.Traffic))}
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
		s.addFlows(&s.entries[i], sc, links)
	}
	groups := o.Groups
	if groups == nil {
		groups = make([]int, len(s.hosts))
	}
	for range slices.Max(groups) + 1 {
		s.meters = append(s.meters, s.newMeter())
	}
	for id := range s.hosts {
		h := &s.hosts[id]
		h.id, h.entries, h.meter = int32(id), s.entries, s.meters[groups[id]]
		h.lid, h.latency = sc.Fabric.LID(id), sc.Chip.Clock.Ticks(sc.Ports[id].Host.Latency)
		if o.NumberPSNs {
			h.psns = map[connection]uint32{}
		}
		for i := range h.flows {
			if f := &h.flows[i]; f.entry.plan.Op != scenario.SMP {
				f.partition = sc.Fabric.Key(id, f.entry.plan.Partition)
			}
		}
		h.arrange()
	}
	return s, nil
}

func (s *Set) newMeter() *meter.Meter {
	m := &meter.Meter{}
	for i := range s.entries {
		m.Flows = append(m.Flows, meter.NewFlow(s.entries[i].plan.From, s.entries[i].answered))
	}
	return m
}

func (s *Set) addFlows(e *entry, sc *scenario.Scenario, links []*model.Link) {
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

// arrange groups the flows by VL. They do not move after that.
func (h *host) arrange() {
	slices.SortStableFunc(h.flows, func(a, b flow) int { return cmp.Compare(a.vl, b.vl) })
	h.offer.Next = units.Never
	for i := range h.flows {
		f := &h.flows[i]
		l := &h.lanes[f.vl]
		if l.end == 0 {
			l.first, l.turn = int32(i), int32(i)
		}
		l.end = int32(i + 1)
		h.offer.Next = min(h.offer.Next, f.due.Edge())
		if f.listed != nil {
			f.listed.flows = append(f.listed.flows, f)
		}
		if f.answers == nil {
			position, _ := slices.BinarySearch(f.entry.plan.From, int(h.id))
			f.entry.senders[position] = f
		}
	}
}

// Endpoints returns the hosts as an engine sees them.
func (s *Set) Endpoints() []model.Endpoint {
	endpoints := make([]model.Endpoint, len(s.hosts))
	for i := range s.hosts {
		endpoints[i] = &s.hosts[i]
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
	for f := range s.flows() {
		f.window, f.opened = start.Tick(), 0
	}
}

func (s *Set) flows() iter.Seq[*flow] {
	return func(yield func(*flow) bool) {
		for i := range s.hosts {
			for j := range s.hosts[i].flows {
				if !yield(&s.hosts[i].flows[j]) {
					return
				}
			}
		}
	}
}
