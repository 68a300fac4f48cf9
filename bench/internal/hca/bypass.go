package hca

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// lookAhead is how many messages a sender looks through for one that it may send. At load 1 it is also
// the most that may be postponed, or the sender would leave a slow destination behind for ever.
const lookAhead = 128

// bypass is the source of a traffic pattern under congestion control. It keeps a paused connection from
// holding up the sender's other destinations: while all open messages are paused, a later one for another
// destination may pass them. Otherwise each idle queue pair takes the next message as usual.
//
// The offer must not depend on how often it is made. So find only looks, and pass acts on what it found.
type bypass struct {
	*generator
	firstQP uint32
	idle    fifo[uint32]  // the queue pairs with no open message
	opening fifo[message] // they count as open, but the transport has yet to take them
	latest  units.Tick    // when the last message taken from the pattern was created
	found   int           // how many messages lie before the one that find returned last

	openByQP   map[uint32]int
	openByHost map[int32]int
	postponed  map[int32]*postponed // by destination, which has an open message too
	passed     int                  // all the postponed messages
}

// postponed is the messages for one destination that were passed. They are made again from a
// copy of the pattern, so an overloaded destination takes no more memory than any other.
type postponed struct {
	messages traffic.Source // its Next is the first of them
	count    int
}

// needsBypass reports whether the sender has destinations that congestion control pauses separately.
func (g *generator) needsBypass() bool {
	c, p := g.queue.pacing, g.queue.entry.plan
	return c != nil && !g.queue.entry.posted && c.Controls(p.SL) && !c.PerSL && p.Op != scenario.UDSend && g.messages.Destinations() > 1
}

// newBypass takes over the queue pairs of a generator that has not begun.
func newBypass(g *generator) *bypass {
	b := &bypass{generator: g, openByQP: map[uint32]int{}, openByHost: map[int32]int{}, postponed: map[int32]*postponed{}}
	b.idle, g.queue.idleQPs = g.queue.idleQPs, b.idle
	b.firstQP = *b.idle.at(0)
	return b
}

func (b *bypass) next(units.Tick) units.Tick {
	switch {
	case b.opening.size != 0:
		return b.opening.at(0).created
	case b.idle.size != 0:
		return b.messages.Next.Created
	}
	return traffic.Never
}

// open keeps the messages for one destination in their order.
func (b *bypass) open() message {
	if b.opening.size == 0 {
		qp, m := b.idle.pop(), b.messages.Next
		if b.postponed[m.Destination] == nil {
			b.grant(&m, qp)
			b.consume()
		} else {
			b.postpone()
			b.resume(m.Destination, qp, m.Created)
		}
	}
	return b.opening.pop()
}

func (b *bypass) closed(m *message, at units.Tick, _ *packet.Packet) {
	b.openByQP[m.qp]--
	b.openByHost[m.host]--
	if b.openByHost[m.host] == 0 {
		delete(b.openByHost, m.host)
	}
	if b.postponed[m.host] != nil {
		b.resume(m.host, m.qp, at)
	} else if b.openByQP[m.qp] == 0 {
		b.idle.push(m.qp)
	}
}

// find looks among the messages created by now for the first that may pass, and returns its size. Its
// destination must have no open message, must not be paused, and must be one that the transport accepts.
func (b *bypass) find(now units.Cycle, accepts func(peer) bool) (size units.Bytes, found bool) {
	q := b.queue
	ahead, latest, limit := b.messages, max(b.latest, q.pacing.started), lookAhead
	if len(b.openByHost) == ahead.Destinations() {
		return 0, false
	}
	if q.entry.backlogged {
		limit -= b.passed
	}
	for b.found = range limit {
		if ahead.Waits() {
			ahead.Release(latest)
		}
		if q.scheduler.waitsFor(ahead.Next.Created.Edge(), now, q.vl) {
			break
		}
		to := q.entry.address(ahead.Next.Destination, b.spareQP())
		if b.openByHost[to.host] == 0 && !q.paused(&to, now) && accepts(to.peer) {
			return ahead.Next.Size, true
		}
		latest = max(latest, ahead.Next.Created)
		ahead.Pop()
	}
	return 0, false
}

// pass returns how many messages the transport must now open; the last is the one that was found.
// One before it is opened too if it is the first for its destination, and is otherwise postponed.
func (b *bypass) pass() (messages int) {
	qp, since := b.spareQP(), b.queue.pacing.started
	if b.idle.size != 0 {
		b.idle.pop()
	}
	for range b.found + 1 {
		since = max(since, b.latest)
		if b.messages.Waits() {
			b.messages.Release(since)
		}
		if b.openByHost[b.messages.Next.Destination] != 0 {
			b.postpone()
		} else {
			b.grant(&b.messages.Next, qp)
			b.consume()
		}
	}
	return b.opening.size
}

// spareQP returns the queue pair number of messages that pass. It has a connection to each destination.
func (b *bypass) spareQP() uint32 {
	if b.idle.size != 0 {
		return *b.idle.at(0)
	}
	return b.firstQP
}

// grant gives a message a queue pair.
func (b *bypass) grant(m *traffic.Message, qp uint32) {
	b.openByQP[qp]++
	b.openByHost[m.Destination]++
	b.opening.push(b.addressed(m, qp))
}

func (b *bypass) consume() {
	b.latest = b.messages.Next.Created
	b.pop()
}

// postpone sets the pattern's next message aside, behind the others for its destination.
func (b *bypass) postpone() {
	to := b.messages.Next.Destination
	if b.postponed[to] == nil {
		b.postponed[to] = &postponed{messages: b.messages}
	}
	b.postponed[to].count++
	b.passed++
	b.consume()
}

// resume grants the first postponed message for a destination. At load 1 the one after it is created at the given time.
func (b *bypass) resume(to int32, qp uint32, at units.Tick) {
	p := b.postponed[to]
	b.grant(&p.messages.Next, qp)
	b.passed--
	p.count--
	if p.count == 0 {
		delete(b.postponed, to)
		return
	}
	p.messages.Pop()
	for p.messages.Next.Destination != to {
		p.messages.Pop()
	}
	if p.messages.Waits() {
		p.messages.Next.Created = at
	}
}

// oldest need not look at postponed messages: each has an older one open.
func (b *bypass) oldest() units.Tick {
	oldest := b.generator.oldest()
	for i := range b.opening.size {
		oldest = min(oldest, b.opening.at(i).created)
	}
	return oldest
}

// pending takes the postponed messages for a destination to have come evenly since the first of them,
// in up to effort groups. At load 1 only the first is created.
func (b *bypass) pending(end units.Tick, effort int, yield func(created units.Tick, messages int64)) {
	for i := range b.opening.size {
		yield(b.opening.at(i).created, 1)
	}
	for _, to := range slices.Sorted(maps.Keys(b.postponed)) {
		first, count := b.postponed[to].messages.Next.Created, b.postponed[to].count
		if b.queue.entry.backlogged {
			count = 1
		}
		groups := min(count, effort)
		for i := range groups {
			yield(first+(b.latest-first)/units.Tick(groups)*units.Tick(i), int64(count*(i+1)/groups-count*i/groups))
		}
	}
	b.generator.pending(end, effort, yield)
}
