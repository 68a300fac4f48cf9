package hca

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Options is what the adapters need to know of a run besides its plan.
type Options struct {
	// Jobs are the collectives and the workloads, in order of flow.
	Jobs []Job
	// MayLoseOrReorder has receivers look for missing and reordered packets. It is needed where the network can have any.
	MayLoseOrReorder bool
	// KeepsOrder says that it only loses packets, so a message of one packet needs no looking at.
	KeepsOrder bool
	// Groups is the group of each host, from 0, or nil for one group. Hosts of different groups may run at the same time.
	Groups []int
	// NumberPSNs numbers the packets of unreliable connections even if no receiver looks, at the cost of a map.
	NumberPSNs bool
	// OverTime keeps the latencies of messages by time too.
	OverTime bool
	// Watch is what Set.Slowest is to return.
	Watch Watch

	noFastQueues bool // for tests
}

// queueSpec is a send queue that is yet to be made.
type queueSpec struct {
	entry    *entry
	vl       units.VL
	position int // of the host in the entry's From, or noSender
	// newSource may also give the queue a transport in place of its entry's.
	newSource func(q *sendQueue, position int) source
}

const noSender = -1

// builder first collects the send queues entry by entry, which gives their order of turns.
// It then makes them host by host, so that what a host uses lies together in memory.
type builder struct {
	*Set
	Options
	plan         *plan.Plan
	timerHorizon units.Cycle
	specs        [][]queueSpec // by host
	fast         []fastQueue   // of all hosts
}

// FirstQPs returns the first queue pair of each traffic entry, and then the first that is unused.
// An entry's senders take theirs in turn.
func FirstQPs(p *plan.Plan) []int {
	first := []int{firstQP}
	for i := range p.Traffic {
		t := &p.Traffic[i]
		first = append(first, first[i]+len(t.From)*t.QPs)
		if t.FlowFile != nil {
			first[i+1] += len(t.FlowFile.Flows)
		}
	}
	return first
}

// New returns the adapters of a plan at cycle 0. links has each host's link.
func New(p *plan.Plan, links []*sim.Link, o Options) (*Set, error) {
	s := &Set{adapters: aligned[adapter](len(links))[:len(links)], entries: make([]entry, len(p.Traffic)+len(o.Jobs))}
	s.traffic, s.overTime = s.entries[:len(p.Traffic)], o.OverTime
	b := &builder{Set: s, Options: o, plan: p, timerHorizon: p.TimerHorizon(), specs: make([][]queueSpec, len(links))}
	b.makeAdapters(links)
	firstQPs, senders := FirstQPs(p), 0
	for i := range s.traffic {
		t, e := &p.Traffic[i], &s.traffic[i]
		if firstQPs[i+1] > firstHandshakeQP {
			return nil, fmt.Errorf("traffic.%s.qps: the entries need more than the %d queue pair numbers that exist; use fewer", t.Name, firstHandshakeQP-firstQP)
		}
		*e = newEntry(i, traffic.NewPlan(t, p.Chip.Clock, p.Run.Seed), p.Fabric.Addresses)
		e.firstQP, senders = uint32(firstQPs[i]), senders+len(t.From)
		if err := b.addEntry(e); err != nil {
			return nil, err
		}
	}
	for _, j := range o.Jobs {
		b.addJob(j)
	}
	if o.Watch.Messages != 0 {
		b.watch(o.Watch)
	}
	s.effort = max(totalEffort/max(senders, 1), leastEffort)
	for i := range s.groups {
		b.makeGroup(&s.groups[i])
	}
	b.fast = aligned[fastQueue](min(senders, 16*len(links)))
	openLoop := p.Congestion == nil && !slices.ContainsFunc(s.traffic, func(e entry) bool { return e.tracked || e.reliable || e.flows != nil && e.flows.gates != nil })
	for host := range s.adapters {
		s.adapters[host].offer.OpenLoop = openLoop && !slices.ContainsFunc(b.specs[host], func(q queueSpec) bool { return q.entry.isJob() })
		b.makeQueues(&s.adapters[host])
	}
	return s, nil
}

// aligned returns an empty slice with room for n elements, which starts on a cache line:
// the runtime gives whole pages to anything this large.
func aligned[T any](n int) []T {
	const large = 32 << 10
	var element T
	return make([]T, 0, max(n, large/int(unsafe.Sizeof(element))+1))
}

func (b *builder) makeAdapters(links []*sim.Link) {
	if b.Groups == nil {
		b.Groups = make([]int, len(links))
	}
	b.groups = make([]group, slices.Max(b.Groups)+1)
	clock, ports, beforeWindow := b.plan.Chip.Clock, make([]hostPort, len(links)), make([][16]int64, len(links))
	for host, link := range links {
		ports[host] = hostPort{b.plan.Ports[host], traffic.NewLink(clock, link)}
		b.adapters[host] = adapter{
			id: int32(host), lid: b.plan.Fabric.LID(host), latency: ports[host].Costs(clock, false).Receive,
			group: &b.groups[b.Groups[host]], port: &ports[host], beforeWindow: &beforeWindow[host],
		}
	}
}

func (b *builder) addEntry(e *entry) error {
	e.posted = b.plan.Posts(e.plan.Traffic)
	e.reassembles = b.MayLoseOrReorder && !e.reliable && !e.verbatim
	e.arrivesWhole = e.reassembles && b.KeepsOrder && !e.segmented()
	b.NumberPSNs = b.NumberPSNs || e.reassembles && e.segmented()
	switch {
	case e.plan.Workload != "":
		return b.addRegistered(e)
	case e.verbatim:
		b.addScripts(e)
	case e.plan.FlowFile != nil:
		b.addFlows(e)
	case e.pingPong:
		b.addPingPong(e)
	default:
		b.addPattern(e)
		for i := 0; e.reliable && i < len(e.plan.To); i++ {
			b.addResponder(e, e.plan.To[i], e.plan.SL)
		}
	}
	return nil
}

func (b *builder) add(host int, q queueSpec) { b.specs[host] = append(b.specs[host], q) }

// addResponder makes sure that the receiver of a reliable entry has a send queue for its ACKs.
func (b *builder) addResponder(e *entry, host int, sl units.SL) {
	vl := b.plan.Ports[host].SendingVL(sl)
	if e.reliable && !slices.ContainsFunc(b.specs[host], func(q queueSpec) bool { return q.entry == e && q.vl == vl }) {
		b.add(host, queueSpec{entry: e, vl: vl, position: noSender, newSource: func(*sendQueue, int) source { return noSource{} }})
	}
}

func (b *builder) makeGroup(g *group) {
	n := len(b.entries)
	*g = group{meter: b.newMeter(), logs: make([]*meter.Flow, n), entries: b.entries, counts: make([]Counts, n), notices: make([]Notices, n)}
	for i := range b.traffic {
		if e := &b.traffic[i]; e.listener == nil && !e.verbatim && !e.reliable && !e.reassembles && b.plan.Congestion == nil && !b.OverTime {
			g.logs[i] = &g.meter.Flows[i]
		}
	}
}

// makeQueues gives an adapter its fast queues and its scheduler, and makes its first offer.
func (b *builder) makeQueues(a *adapter) {
	if b.NumberPSNs {
		a.psns = psnTable{}
	}
	var queuesOn [16]int
	for _, spec := range b.specs[a.id] {
		queuesOn[spec.vl]++
	}
	for vl := range a.fastAt {
		a.fastAt[vl] = noFastQueue
	}
	first := len(b.fast)
	scheduled := slices.DeleteFunc(b.specs[a.id], func(spec queueSpec) bool {
		fast := queuesOn[spec.vl] == 1 && spec.entry.fitsFastQueue() && b.plan.Congestion == nil && !b.noFastQueues
		if fast {
			a.fastAt[spec.vl] = uint8(len(b.fast) - first)
			b.fast = append(b.fast, a.newFastQueue(spec.entry, spec.position, spec.vl, b.partition(a, spec.entry)))
		}
		return fast
	})
	a.fast = b.fast[first:]
	_, next := readyFast(a.fast, -1)
	if len(scheduled) != 0 || b.plan.Congestion != nil {
		b.makeScheduler(a, scheduled)
		next = min(next, a.scheduler.due)
	}
	a.offer.Next = next.Edge()
}

func (b *builder) makeScheduler(a *adapter, specs []queueSpec) {
	s := &scheduler{offer: &a.offer, port: a.port, queues: make([]sendQueue, len(specs)), due: traffic.Never}
	a.scheduler, s.bus = s, newPCIe(a.port.Host.Adapter, b.plan.Chip.Clock)
	if b.plan.Congestion != nil {
		s.congestion = newCongestion(a, b.plan)
	}
	var ranks, entries [16][]contender
	for i, spec := range specs {
		q := &s.queues[i]
		b.makeQueue(q, a, spec)
		s.due = min(s.due, q.due)
		if spec.entry.isJob() {
			ranks[q.vl] = append(ranks[q.vl], tallied{q.transport, &spec.entry.hosts[a.id].process.Sent})
		} else {
			entries[q.vl] = append(entries[q.vl], q.transport)
		}
	}
	for vl := range s.lanes {
		var notifications contender
		if s.congestion != nil {
			notifications = &s.congestion.notifiers[vl]
		}
		s.lanes[vl] = newLane(ranks[vl], entries[vl], notifications)
	}
}

func (b *builder) makeQueue(q *sendQueue, a *adapter, spec queueSpec) {
	e := spec.entry
	*q = sendQueue{entry: e, adapter: a, scheduler: a.scheduler, vl: spec.vl, flags: e.flags, partition: b.partition(a, e)}
	if e.paced {
		q.pacing = a.scheduler.congestion
	}
	q.source = spec.newSource(q, spec.position)
	if e.posted {
		p := &process.Process{Host: int(a.id), Costs: a.port.Costs(b.plan.Chip.Clock, false)}
		if e.isJob() {
			p = e.hosts[a.id].process
		}
		q.software = b.newSoftware(q, p)
		q.source = q.software
	}
	q.due = q.source.next(-1)
	if spec.position != noSender {
		e.senders[spec.position].queues = append(e.senders[spec.position].queues, q)
	}
	switch {
	case q.transport != nil:
	case e.reliable:
		t := newReliable(q, b.plan.Reliable, b.plan.Chip.Clock, b.timerHorizon)
		q.transport, b.reliable = t, append(b.reliable, t)
	case e.tracked && a.psns == nil, e.isJob() && a.psns != nil: // jobs on one tree share a queue pair number
		q.transport = &unreliable{queue: q, psns: psnTable{}}
	default:
		q.transport = &unreliable{queue: q, psns: a.psns}
	}
}

func (b *builder) partition(a *adapter, e *entry) packet.Partition {
	if e.plan.Op == scenario.SMP {
		return 0
	}
	return b.plan.Fabric.Key(int(a.id), e.plan.Partition)
}
