package hca

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// lookAhead is how many messages a sender looks through for one that it may send. At load 1 it is
// also the most that wait in backlogs, or the sender would leave a slow destination behind for ever.
const lookAhead = 128

// bypass opens the messages of a flow under congestion control, so that a paused connection does
// not hold up the flow's other destinations. Each queue pair takes the next message as usual.
// Besides, while all open messages are paused, a later one for another destination may pass them.
//
// The offer must not depend on how often it is made. So look changes nothing, and pass
// acts on what it found only when the packet is taken.
type bypass struct {
	flow    *flow
	firstQP uint32
	idle    queue[uint32]  // the queue pairs with no open message
	opening queue[opening] // open here, and not yet handed to the flow
	latest  units.Tick     // when the last message taken from the source was created

	open     map[connection]int32 // the destination of each open message, by its DLID
	byQP     map[uint32]int       // how many messages are open
	byHost   map[int32]int        // likewise
	backlogs map[int32]*backlog   // by destination, which has an open message too
	passed   int                  // the messages in all backlogs
}

// opening is a message with its connection.
type opening struct {
	traffic.Message
	connection
	wire units.Bytes
}

// backlog is the messages for one destination that were passed. It makes them again from a
// copy of the source, so an overloaded destination takes no more memory than any other.
type backlog struct {
	source traffic.Source // its Next is the first of them
	count  int
}

// bypassable reports whether a flow has destinations that congestion control pauses separately.
func (f *flow) bypassable(c *scenario.Congestion) bool {
	p := f.entry.plan
	return f.listed == nil && f.answers == nil && f.source.Destinations() > 1 &&
		p.Paced() && c.Controls(p.SL) && !c.PerSL && p.Op != scenario.UDSend
}

// newBypass takes over the queue pairs of a flow that has not begun.
func newBypass(f *flow, firstQP uint32) *bypass {
	b := &bypass{
		flow: f, firstQP: firstQP,
		open: map[connection]int32{}, byQP: map[uint32]int{}, byHost: map[int32]int{}, backlogs: map[int32]*backlog{},
	}
	for slot := range f.entry.plan.QPs {
		b.idle.push(firstQP + uint32(slot))
	}
	return b
}

// next returns when the message is created that is next to be opened, or Never while no queue pair is idle.
func (b *bypass) next() units.Tick {
	switch {
	case b.opening.size != 0:
		return b.opening.at(0).Created
	case b.idle.size != 0:
		return b.flow.source.Next.Created
	}
	return traffic.Never
}

// pop opens that message. Those for one destination keep their order.
func (b *bypass) pop() opening {
	if b.opening.size == 0 {
		qp, m := b.idle.pop(), b.flow.source.Next
		if b.backlogs[m.Destination] == nil {
			b.grant(&b.flow.source, qp)
			b.consume()
		} else {
			b.postpone()
			b.resume(m.Destination, qp, m.Created)
		}
	}
	return b.opening.pop()
}

// close is called when the last packet of an open message starts.
func (b *bypass) close(c connection, at units.Tick) {
	to := b.open[c]
	delete(b.open, c)
	b.byQP[c.qp]--
	b.byHost[to]--
	if b.byHost[to] == 0 {
		delete(b.byHost, to)
	}
	if b.backlogs[to] != nil {
		b.resume(to, c.qp, at)
	} else if b.byQP[c.qp] == 0 {
		b.idle.push(c.qp)
	}
}

// look returns the first message, of those created by now, that is for a destination with no open
// message and may start, and how many lie before it. If there is none it returns when there may be.
// The host's latest packet started at since.
func (b *bypass) look(now, since units.Tick, may func(opening) bool) (found opening, before int, retry units.Tick) {
	ahead, latest, limit := b.flow.source, max(b.latest, since), lookAhead
	if len(b.byHost) == ahead.Destinations() {
		return opening{}, -1, traffic.Never
	}
	if b.flow.entry.backlogged {
		limit -= b.passed
	}
	for before = range limit {
		if ahead.Waits() {
			ahead.Release(latest)
		}
		if ahead.Next.Created > now {
			return opening{}, -1, ahead.Next.Created
		}
		found = b.address(&ahead, b.spareQP())
		if b.byHost[found.Destination] == 0 && may(found) {
			return found, before, traffic.Never
		}
		latest = max(latest, found.Created)
		ahead.Pop()
	}
	return opening{}, -1, traffic.Never
}

// pass opens the message that look found, last of all. One before it is opened
// too if it is the first for its destination, and otherwise joins a backlog.
func (b *bypass) pass(before int, since units.Tick) {
	source, qp := &b.flow.source, b.spareQP()
	if b.idle.size != 0 {
		b.idle.pop()
	}
	for range before + 1 {
		since = max(since, b.latest)
		if source.Waits() {
			source.Release(since)
		}
		if b.byHost[source.Next.Destination] != 0 {
			b.postpone()
		} else {
			b.grant(source, qp)
			b.consume()
		}
	}
}

// spareQP returns the queue pair number of messages that pass. It has a connection to each destination.
func (b *bypass) spareQP() uint32 {
	if b.idle.size != 0 {
		return *b.idle.at(0)
	}
	return b.firstQP
}

func (b *bypass) address(s *traffic.Source, qp uint32) opening {
	return opening{s.Next, connection{b.flow.entry.addresses[s.Next.Destination].Path(qp), qp}, s.WireBytes()}
}

// grant opens the next message of a source.
func (b *bypass) grant(s *traffic.Source, qp uint32) {
	o := b.address(s, qp)
	b.open[o.connection] = o.Destination
	b.byQP[qp]++
	b.byHost[o.Destination]++
	b.opening.push(o)
}

// consume takes the next message from the flow's source.
func (b *bypass) consume() {
	f := b.flow
	b.latest = f.source.Next.Created
	if b.latest >= f.entry.window {
		f.opened += f.source.WireBytes()
	}
	f.source.Pop()
}

// postpone moves the next message of the flow's source to its destination's backlog.
func (b *bypass) postpone() {
	to := b.flow.source.Next.Destination
	if b.backlogs[to] == nil {
		b.backlogs[to] = &backlog{source: b.flow.source}
	}
	b.backlogs[to].count++
	b.passed++
	b.consume()
}

// resume opens the first message of a backlog at the given time.
func (b *bypass) resume(to int32, qp uint32, at units.Tick) {
	l := b.backlogs[to]
	b.grant(&l.source, qp)
	b.passed--
	l.pop(at)
	if l.count == 0 {
		delete(b.backlogs, to)
	}
}

// pop moves on to the next message. At load 1 that is created now, at the given time.
func (l *backlog) pop(at units.Tick) {
	l.count--
	if l.count == 0 {
		return
	}
	to := l.source.Next.Destination
	for l.source.Pop(); l.source.Next.Destination != to; {
		l.source.Pop()
	}
	if l.source.Waits() {
		l.source.Next.Created = at
	}
}

// unopened returns how many messages have left the source, and are not yet with the flow.
func (b *bypass) unopened() int { return b.passed + b.opening.size }

// oldest returns when the oldest of those is created, or else the source's next.
// Backlogs do not matter: each has an older message open.
func (b *bypass) oldest() units.Tick {
	oldest := b.flow.source.Next.Created
	for i := range b.opening.size {
		oldest = min(oldest, b.opening.at(i).Created)
	}
	return oldest
}

// pending yields when the unopened messages were created, and how many were. Those of a backlog are
// taken to have come evenly since its first, in up to effort groups. At load 1 only the first is created.
func (b *bypass) pending(effort int, yield func(created units.Tick, messages int64)) {
	for i := range b.opening.size {
		yield(b.opening.at(i).Created, 1)
	}
	for _, to := range slices.Sorted(maps.Keys(b.backlogs)) {
		first, count := b.backlogs[to].source.Next.Created, b.backlogs[to].count
		if b.flow.entry.backlogged {
			count = 1
		}
		groups := min(count, effort)
		for i := range groups {
			yield(first+(b.latest-first)/units.Tick(groups)*units.Tick(i), int64(count*(i+1)/groups-count*i/groups))
		}
	}
}

// admitBypassed is admit for an unreliable flow with a bypass.
func (f *flow) admitBypassed(until units.Tick) {
	for f.due = f.bypass.next(); f.due <= until; f.due = f.bypass.next() {
		o := f.bypass.pop()
		f.open[f.slot(f.count)] = message{created: o.Created, left: o.Size, qp: o.qp, dlid: o.lid}
		f.count++
	}
}

// widen makes room in the ring for all that the bypass may open before it next passes.
func (f *flow) widen() {
	if need := int(f.count) + f.bypass.opening.size + f.bypass.idle.size; need > len(f.open) {
		ring := make([]message, 2*need)
		copy(ring[copy(ring, f.open[f.head:]):], f.open[:f.head])
		f.open, f.head = ring, 0
	}
}
