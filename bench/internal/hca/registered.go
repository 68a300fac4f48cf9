package hca

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// registered is the source of one host of a workload that a scenario names. It has one connection to
// each destination. The messages for a destination keep their order, and destinations take turns.
type registered struct {
	driver
	guard    guard
	lines    lines                              // unused if software keeps the order
	inboxes  map[int32]*inbox[workload.Message] // of the entry's hosts
	pace     traffic.Pace
	observed traffic.Observed // in the window
}

// addRegistered makes an instance of the entry's workload for each of its senders and receivers.
func (b *builder) addRegistered(e *entry) error {
	newWorkload, inboxes, byHost := b.plan.Registered(e.plan.Traffic), map[int32]*inbox[workload.Message]{}, map[int32]*registered{}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.plan.From, e.plan.To)))) {
		w, err := newWorkload(host)
		if err != nil {
			return fmt.Errorf("traffic.%s: workload %w", e.plan.Name, err)
		}
		port := b.adapters[host].port
		r := &registered{lines: lines{}, inboxes: inboxes, pace: traffic.Pace{Link: port.wire}}
		position, sends := slices.BinarySearch(e.plan.From, host)
		if sends {
			e.senders[position] = sender{vl: port.SendingVL(e.plan.SL), pace: e.plan.NominalPace(port.wire), observed: &r.observed}
		} else {
			position = noSender
		}
		r.guard = guard{Workload: w, driver: &r.driver, host: host, sends: sends}
		r.driver = driver{workload: &r.guard, wakeAt: e.plan.Timeline.Start, post: func(m workload.Message) { r.postFrom(position, m) }}
		inboxes[int32(host)], byHost[int32(host)], b.registered = &r.inbox, r, append(b.registered, r)
		b.add(host, queueSpec{entry: e, vl: port.SendingVL(e.plan.SL), position: position, newSource: func(q *sendQueue, _ int) source {
			r.queue = q
			return r
		}})
	}
	e.tracked = true
	e.listener = func(a *adapter, at units.Tick, p *packet.Packet) {
		if packetfmt.Opcode(p.Opcode) == packetfmt.RCReadRequest || endsMessage(p) && !e.reads() {
			byHost[a.id].receive(at, p)
		}
	}
	return nil
}

func (r *registered) postFrom(position int, m workload.Message) {
	e, to := r.queue.entry, int32(m.To)
	r.observed.Add(m.To, r.pace.Add(e.plan, m.Size), r.now)
	e.senders[position].pace = &r.pace
	if created := r.create(m, r.now, e.address(to, e.qp(position, 0))); e.posted || r.lines.admit(created.peer, created) {
		r.waiting.push(created)
	}
}

func (r *registered) closed(m *message, _ units.Tick, p *packet.Packet) {
	if p != nil {
		r.inboxes[m.host].put(r.queue.adapter.id, p, r.public(m))
	}
	if next, waits := r.lines.release(m.peer); waits {
		r.waiting.push(next)
	}
}

func (r *registered) completed(m *message, at units.Tick) {
	if s := r.queue.software; s != nil && !r.queue.entry.reads() { // a read's time has the way to software already
		at += s.process.Costs.Doorbell
	}
	r.sent.push(workload.Timed{Message: r.public(m), At: at})
}

func (r *registered) public(m *message) workload.Message {
	return workload.Message{From: r.guard.host, To: int(m.host), Size: m.size, Tag: m.tag}
}

// pending and offered do not run the workload on: Set.RunWorkloads has taken it as far as is safe.
func (r *registered) pending(_ units.Tick, effort int, yield func(units.Tick, int64)) {
	r.driver.pending(0, effort, yield)
	for m := range r.lines.waiting {
		yield(m.created, 1)
	}
}

func (r *registered) offered(units.Tick, int) float64 { return float64(r.queue.created) }

func (r *registered) done() bool {
	finite, is := r.guard.Workload.(workload.Finite)
	return r.driver.done() && (!is || finite.Done())
}

// RunWorkloads lets all software and the registered workloads act on all that happened before a cycle, which a busy port may
// have put off. That changes nothing that a host sends. It returns the earliest misdeed of any of them.
func (s *Set) RunWorkloads(end units.Cycle) error {
	for _, software := range s.software {
		if t, is := software.queue.transport.(*reliable); is { // so that software does not pass a flush
			t.catchUp((end - 1).Tick())
		}
		software.run((end - 1).Tick())
	}
	var first *guard
	for _, r := range s.registered {
		r.run((end - 1).Tick())
		if r.guard.err != nil && (first == nil || r.guard.failedAt < first.failedAt) {
			first = &r.guard
		}
	}
	if first == nil {
		return nil
	}
	return first.err
}

// NotDone returns the hosts at which an entry's registered workload has work left.
func (s *Set) NotDone(entry int) (hosts []int) {
	for _, r := range s.registered {
		if r.queue.entry == &s.traffic[entry] && !r.done() {
			hosts = append(hosts, r.guard.host)
		}
	}
	return hosts
}
