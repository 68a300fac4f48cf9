package hca

import (
	"sync"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Trail is when a message passed each point between its creation and its adapter. Each is traffic.Never until then.
type Trail struct {
	Taken   units.Tick // its software had room for it
	Agreed  units.Tick // it had the answer to its handshake; Taken if it has none
	Posting units.Tick // the CPU turned to it
	Posted  units.Tick
	Ready   units.Tick // the adapter could send it
}

func trailFrom(taken units.Tick) Trail {
	return Trail{taken, traffic.Never, traffic.Never, traffic.Never, traffic.Never}
}

// trailed is a watched message with its trail.
type trailed struct {
	Trail
	created units.Tick
}

// trails is what one process knows of the watched messages that it holds. A nil one does nothing.
type trails struct {
	parked map[*note]trailed       // as in software
	lines  map[peer]*fifo[trailed] // of the messages that are posted; those of a line close in order
	left   *leftTrails
}

func (t *trails) park(request *note, m *message, taken units.Tick) {
	if t != nil {
		t.parked[request] = trailed{trailFrom(taken), m.created}
	}
}

// post notes a message, which was parked if it has a request.
func (t *trails) post(line peer, m *message, request *note, trail Trail) {
	if request != nil {
		trail.Taken = t.parked[request].Taken
		delete(t.parked, request)
	}
	if t.lines[line] == nil {
		t.lines[line] = &fifo[trailed]{}
	}
	t.lines[line].push(trailed{trail, m.created})
}

// closed hands on the trail of the first message of a line, whose last packet or request is p. That is nil if it was flushed.
func (t *trails) closed(q *sendQueue, line peer, m *message, p *packet.Packet) {
	first := t.lines[line].pop()
	if t.lines[line].size == 0 {
		delete(t.lines, line)
	}
	if p == nil {
		return
	}
	a, e := q.adapter, q.entry
	key := trailKey{a.id, m.peer, a.sent}
	if e.reliable {
		key.number = int64(p.PSN)
	} else {
		key.peer = peer{}
	}
	t.left.put(key, first, e.plan.Copies(int(a.id)))
}

// trailKey names a message by its sender, and by the Seq of its last packet. A reliable one goes by its connection,
// and the PSN of its last packet or its request.
type trailKey struct {
	sender int32
	peer
	number int64
}

// leftTrails has the trails of the messages that have left their senders, until each of their receivers takes them.
type leftTrails struct {
	lock sync.Mutex
	all  map[trailKey]leftTrail
}

type leftTrail struct {
	trailed
	receivers int
}

func (l *leftTrails) put(key trailKey, t trailed, receivers int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.all[key] = leftTrail{t, receivers}
}

// take returns the trail of a message that has arrived.
func (l *leftTrails) take(e *entry, m *SlowMessage) *Trail {
	key := trailKey{sender: m.Last.Source, number: m.Last.Seq}
	if e.reads() {
		key = trailKey{int32(m.TakenBy), peer{m.Last.Source, m.Last.QP}, int64(m.First.PSN)}
	} else if e.reliable {
		key = trailKey{m.Last.Source, peer{int32(m.TakenBy), m.Last.QP}, int64(m.Last.PSN)}
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	t := l.all[key]
	if t.receivers--; t.receivers > 0 {
		l.all[key] = t
	} else {
		delete(l.all, key)
	}
	return &t.Trail
}

// pendingTrail returns the trail of a message that has not arrived. Of those that a sender created at once, it takes the first to be ready.
func (w *watcher) pendingTrail(m *SlowMessage) *Trail {
	first := trailFrom(traffic.Never)
	consider := func(t trailed) {
		if t.created == m.Created && (t.Ready < first.Ready || t.Ready == first.Ready && t.Taken < first.Taken) {
			first = t.Trail
		}
	}
	for key, t := range w.left.all {
		if int(key.sender) == m.Sender {
			consider(t.trailed)
		}
	}
	for _, s := range w.set.software {
		if s.trails == nil || s.process.Host != m.Sender {
			continue
		}
		for _, t := range s.trails.parked {
			consider(t)
		}
		for _, line := range s.trails.lines {
			for i := range line.size {
				consider(*line.at(i))
			}
		}
	}
	return &first
}
