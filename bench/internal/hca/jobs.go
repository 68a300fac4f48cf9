package hca

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Job is a collective or a workload, as the adapters see it.
type Job struct {
	process.Channel
	Processes     []*process.Process
	SendsMessages bool                 // its processes have events, and send messages over reliable connections
	Members       []*collective.Member // of its teams; those with a tree or an unreliable transport send segments
}

// jobHost is the send queues of one process.
type jobHost struct {
	process  *process.Process
	messages *sendQueue // nil unless the job sends messages
	segments []*segments
}

// addJob makes the entry of a job, and gives each of its hosts its send queues.
func (b *builder) addJob(j Job) {
	entryFor := func(op scenario.Op, mtu units.Bytes) entry {
		settings := &plan.Traffic{Traffic: scenario.Traffic{Op: op, SL: j.SL, Partition: j.Partition.PKey() & math.MaxInt16}, MTU: mtu}
		e := newEntry(int(j.Flow), &traffic.Plan{Traffic: settings}, b.plan.Fabric.Addresses)
		e.hosts, e.firstQP, e.firstPath = map[int32]*jobHost{}, j.MessageQP, j.MessageQP
		return e
	}
	// Segments have been cut to fit, so the MTU is out of their way.
	e, unreliable := &b.entries[j.Flow], new(entryFor(scenario.UCSend, math.MaxInt32))
	*e = entryFor(scenario.RDMAWrite, j.MTU)
	e.posted, e.showsData, unreliable.paced, unreliable.flags = true, b.NumberPSNs, false, packet.Collective
	add := func(e *entry, host int, newSource func(*sendQueue) source) {
		b.add(host, queueSpec{entry: e, vl: b.plan.Ports[host].SendingVL(j.SL), position: noSender, newSource: func(q *sendQueue, _ int) source {
			q.partition = j.Partition
			return newSource(q)
		}})
	}
	for _, p := range j.Processes {
		h := &jobHost{process: p}
		e.hosts[int32(p.Host)], unreliable.hosts[int32(p.Host)], p.Poll, b.jobHosts = h, h, h.poll, append(b.jobHosts, h)
		if j.SendsMessages {
			add(e, p.Host, func(q *sendQueue) source {
				h.messages = q
				return noSource{}
			})
		}
	}
	for _, m := range j.Members {
		h := e.hosts[int32(m.Process.Host)]
		for _, o := range m.Outlets {
			add(unreliable, m.Process.Host, func(q *sendQueue) source {
				s := &segments{queue: q, outlet: o}
				h.segments, o.Stirred, o.Withdraw = append(h.segments, s), s.stir, s.withdraw
				return s
			})
		}
	}
}

func (h *jobHost) queues(yield func(*sendQueue) bool) {
	if h.messages != nil && !yield(h.messages) {
		return
	}
	for _, s := range h.segments {
		if !yield(s.queue) {
			return
		}
	}
}

func (h *jobHost) poll(now units.Cycle) {
	for q := range h.queues {
		q.poll(now)
	}
}

// receiveSegment gives a segment to the outlet that it is for.
func (h *jobHost) receiveSegment(at units.Tick, s *packet.Segment) {
	if h.messages != nil {
		h.messages.software.run((at.Edge() - 1).Tick())
	}
	for _, source := range h.segments {
		source.outlet.Receive(at, s)
	}
	h.poll(at.Edge())
}

// tallied counts the packets that a process sends.
type tallied struct {
	contender
	sent *process.Tally
}

func (t tallied) take(start units.Tick, p *packet.Packet) bool {
	usedTurn := t.contender.take(start, p)
	t.sent.Add(p.Length)
	return usedTurn
}

// segments is the source of one outlet's segments. Each is a message of one packet.
type segments struct {
	noSource
	queue  *sendQueue
	outlet *collective.Outlet
	isOpen bool // the outlet's next segment is with the transport
}

// next has a segment wait for the clock edge after its time.
func (s *segments) next(units.Tick) units.Tick {
	if s.isOpen {
		return traffic.Never
	}
	return s.outlet.Due().Edge().Tick()
}

// stir is for an event of the process, after which the scheduler looks at its queues again.
func (s *segments) stir() {
	q := s.queue
	q.due = min(q.due, s.next(0))
	q.scheduler.due = min(q.scheduler.due, q.due)
}

func (s *segments) withdraw(now units.Cycle) {
	if s.isOpen {
		s.isOpen = false
		s.queue.transport.(*unreliable).open.pop()
	}
	s.queue.wake(now.Tick(), now)
}

func (s *segments) open() message {
	s.isOpen = true
	segment, to := s.outlet.Next()
	return message{
		created: s.outlet.Due(), size: packet.SegmentHeader + units.Bytes(len(segment.Data)), data: &packet.Raw{Segment: segment},
		address: address{peer{int32(to.Host), to.QP}, to.LID, s.queue.entry.plan.SL},
	}
}

func (s *segments) closed(_ *message, at units.Tick, _ *packet.Packet) {
	s.isOpen = false
	s.outlet.Leaves(at)
}

// JobActivity returns the first cycle, from now on, in which a host may act for a collective or a workload.
func (s *Set) JobActivity(now units.Cycle) units.Cycle {
	next := units.Never
	for _, h := range s.jobHosts {
		for q := range h.queues {
			if q.ready {
				return now
			}
			next = min(next, q.due.Edge())
		}
	}
	return max(next, now)
}

// JobIdle reports whether no host will act for a job again, unless it gets a packet.
func (s *Set) JobIdle(flow uint16) bool {
	for _, h := range s.entries[flow].hosts {
		for q := range h.queues {
			if q.ready || q.due.Edge() < units.Never {
				return false
			}
		}
	}
	return true
}

// JobArrivals returns a count that rises whenever a collective or a workload gets a packet.
func (s *Set) JobArrivals() (packets int64) {
	for _, h := range s.jobHosts {
		packets += h.process.Received.Packets
	}
	return packets
}

// JobHosts returns how many hosts take part in the job with a flow.
func (s *Set) JobHosts(flow int) int { return len(s.entries[flow].hosts) }
