package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// firstHandshakeQP begins the queue pairs of handshakes: one for each entry and SL, so that no data holds them up.
const firstHandshakeQP = 1<<24 - 1<<17

// software posts messages at a real adapter's cost, and makes MPI's handshakes. It stands between a send queue's
// source and its transport. A collective or a workload has no source: its messages come from the process.
type software struct {
	source
	queue   *sendQueue
	process *process.Process

	closedAt units.Tick // of the latest message, which may have been what the source waited for
	cpuFree  units.Tick
	posted   fifo[postedMessage] // on their way to the adapter, in order
	lines    lines
	ready    fifo[postedMessage] // for the transport
	parked   map[*note]message   // until their receivers agree
	trails   *trails             // nil unless the entry is watched
	retire   func()              // charges the CPU for an acknowledged message; nil if that is free
}

type postedMessage struct {
	message
	at units.Tick // from which the adapter can send it
}

// note goes with a message that is not the source's. Either function may be nil.
type note struct {
	arrived   func(receiver *software)
	completed func()
	data      []byte
}

// newSoftware takes over the source of a send queue.
func (b *builder) newSoftware(q *sendQueue, p *process.Process) *software {
	e, host := q.entry, q.adapter.id
	s := &software{source: q.source, queue: q, process: p, lines: lines{}, parked: map[*note]message{}}
	if w := b.watcher; w != nil && w.Entry == int(e.index) {
		s.trails = &trails{map[*note]trailed{}, map[peer]*fifo[trailed]{}, &w.left}
	}
	if e.inboxes[host] == nil {
		e.inboxes[host] = &inbox[*note]{}
	}
	if p.Costs.Complete != 0 && e.reliable && !e.reads() {
		s.retire = func() { s.cpuFree = max(s.cpuFree, p.Now()) + p.Costs.Complete }
	}
	p.Post, b.software = s.send, append(b.software, s)
	return s
}

// run works off the process's events and the source's messages up to a time.
func (s *software) run(until units.Tick) {
	for s.step(until) <= until {
	}
}

// step returns when the first of those is due, and works it off unless that is after until.
func (s *software) step(until units.Tick) units.Tick {
	event := s.process.Due()
	created := max(s.source.next(min(until, event)), s.closedAt)
	switch {
	case min(event, created) > until:
	case event <= created:
		s.process.Step()
	default:
		m := s.source.open()
		s.source.started(max(created, s.cpuFree))
		s.submit(m, created, nil)
	}
	return min(event, created)
}

// send takes a message of the process. One that is short leaves its buffer as it is posted.
func (s *software) send(m *process.Message) {
	now, e, n := s.process.Now(), s.queue.entry, &note{data: m.Data, completed: m.Left}
	n.arrived = func(*software) { m.Arrived() }
	short := m.Size <= s.process.Costs.Eager
	if short {
		n.completed = nil
	}
	s.submit(message{created: now, size: m.Size, note: n, address: e.address(int32(m.To.Host), e.firstQP)}, now, m.Announced)
	if short {
		s.process.At(s.cpuFree, m.Left)
	}
}

// submit posts a message, after a handshake if it needs one. announced, if not nil, decides when the receiver agrees.
func (s *software) submit(m message, now units.Tick, announced func(accept func())) {
	e, costs := s.queue.entry, &s.process.Costs
	switch {
	case !costs.MPI || !e.reliable || e.reads():
		s.post(m, now, 0, nil)
		return
	case !costs.Handshakes(m.size):
		s.post(m, now, costs.Copy.Of(m.size), nil)
		return
	}
	request, sender := &note{}, s.queue.adapter.id
	answer := &note{arrived: func(*software) {
		delete(s.parked, request)
		s.post(m, s.process.Now(), 0, request)
	}}
	request.arrived = func(receiver *software) {
		accept := func() { receiver.postHandshake(sender, m.sl, answer, receiver.process.Now()) }
		if announced == nil {
			accept()
		} else {
			announced(accept)
		}
	}
	s.parked[request] = m
	s.trails.park(request, &m, now)
	s.postHandshake(m.host, m.sl, request, now)
}

func (s *software) postHandshake(host int32, sl units.SL, n *note, now units.Tick) {
	e := s.queue.entry
	to := address{peer{host, firstHandshakeQP + uint32(e.index)<<4 + uint32(sl)}, e.addresses[host].Base, sl}
	s.post(message{created: now, size: process.HandshakeSize, note: n, address: to}, now, 0, nil)
}

func isHandshake(qp uint32) bool { return qp >= firstHandshakeQP && qp < firstHandshakeQP+1<<16 }

// post has the CPU write a work request, when it is free. The adapter takes them in order.
// copying counts twice: as the sender's CPU time, and as the delay of the receiver's copy. Adding that delay
// here lets receivers treat all messages alike.
// request is that of the message's handshake, or nil.
func (s *software) post(m message, now, copying units.Tick, request *note) {
	for m.size > scenario.MaxMessage {
		part := m
		part.size, part.note, m.size = scenario.MaxMessage, &note{}, m.size-scenario.MaxMessage
		s.post(part, now, 0, nil)
	}
	costs := &s.process.Costs
	begin := max(s.cpuFree, now)
	s.cpuFree = begin + costs.Post + copying
	at := s.cpuFree + copying + costs.ToWire(m.size, !s.queue.entry.reads())
	if n := s.posted.size; n != 0 {
		at = max(at, s.posted.at(n-1).at)
	}
	s.posted.push(postedMessage{m, at})
	if s.trails != nil && m.note == nil {
		s.trails.post(s.line(&m), &m, request, Trail{Taken: now, Agreed: now, Posting: begin, Posted: s.cpuFree, Ready: at})
	}
}

// line returns what a message must take its turn on: its connection, or in a traffic pattern its queue pair.
// Under congestion control a paused connection would hold up the others there.
func (s *software) line(m *message) peer {
	if q := s.queue; q.entry.generated && q.pacing == nil && m.note == nil {
		return peer{qp: m.qp}
	}
	return m.peer
}

// next goes no further than the transport's next timer or message. Either may end in a flush, which makes room for the source.
func (s *software) next(until units.Tick) units.Tick {
	var opensFrom units.Tick
	if t, is := s.queue.transport.(*reliable); is {
		until, opensFrom = min(until, t.expiry()), t.flushingUntil
	}
	for {
		first := s.firstPosted()
		limit := min(until, max(first, opensFrom))
		next := s.step(limit)
		switch {
		case next <= limit:
		case s.ready.size != 0:
			return first
		case first > until:
			return min(first, next)
		default:
			if m := s.posted.pop(); s.lines.admit(s.line(&m.message), m.message) {
				s.ready.push(m)
			}
		}
	}
}

func (s *software) firstPosted() units.Tick {
	switch {
	case s.ready.size != 0:
		return s.ready.at(0).at
	case s.posted.size != 0:
		return s.posted.at(0).at
	}
	return traffic.Never
}

func (s *software) open() message { return s.ready.pop().message }

func (s *software) started(units.Tick) {}

func (s *software) closed(m *message, at units.Tick, p *packet.Packet) {
	if p != nil {
		s.charge(m)
	}
	if s.trails != nil && m.note == nil {
		s.trails.closed(s.queue, s.line(m), m, p)
	}
	if m.note == nil {
		s.run(at) // what was created before has not waited for this
		s.closedAt = at
		s.source.closed(m, at, p)
	} else if p != nil {
		s.queue.entry.inboxes[m.host].put(s.queue.adapter.id, p, m.note)
	}
	if next, waits := s.lines.release(s.line(m)); waits {
		s.ready.push(postedMessage{next, at})
	}
}

func (s *software) completed(m *message, at units.Tick) {
	s.process.At(at+s.process.Costs.Doorbell, s.retire)
	if m.note == nil {
		s.source.completed(m, at)
	} else {
		s.process.At(at+s.process.Costs.Doorbell, m.note.completed)
	}
}

// receive takes a packet of a message that has a note.
func (s *software) receive(at units.Tick, p *packet.Packet) {
	if !endsMessage(p) {
		return
	}
	if n := s.queue.entry.inboxes[s.queue.adapter.id].take(p); n.arrived != nil {
		s.process.At(at+s.process.Costs.Receive, func() { n.arrived(s) })
	}
}

// held yields the source's messages that are here.
func (s *software) held(yield func(*message) bool) {
	visit := func(m *message) bool { return m.note != nil || yield(m) }
	for _, queue := range [...]*fifo[postedMessage]{&s.posted, &s.ready} {
		for i := range queue.size {
			if !visit(&queue.at(i).message) {
				return
			}
		}
	}
	for _, m := range s.parked {
		if !visit(&m) {
			return
		}
	}
	s.lines.waiting(visit)
}

func (s *software) oldest() units.Tick {
	oldest := s.source.oldest()
	for m := range s.held {
		oldest = min(oldest, m.created)
	}
	return oldest
}

func (s *software) pending(end units.Tick, effort int, yield func(units.Tick, int64)) {
	s.source.pending(end, effort, yield)
	for m := range s.held {
		if m.created < end {
			yield(m.created, 1)
		}
	}
}

func (s *software) done() bool { return s.source.done() && s.oldest() == traffic.Never }
