package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// generator is the source of a traffic pattern. Each idle queue pair takes the pattern's next message.
// Unlike a workload, it makes a message only when it can be opened, so an overloaded host's backlog takes no memory.
type generator struct {
	noSource
	queue    *sendQueue
	messages traffic.Source
}

// addPattern gives each sender of a generated entry its send queue.
func (b *builder) addPattern(e *entry) {
	for position, host := range e.plan.From {
		b.add(host, queueSpec{entry: e, vl: e.plan.SendingVL(b.plan.Ports[host]), position: position, newSource: newPatternSource})
	}
}

func newPatternSource(q *sendQueue, position int) source {
	g := newGenerator(q, position)
	if !g.needsBypass() {
		return g
	}
	q.bypass = newBypass(g)
	return q.bypass
}

func newGenerator(q *sendQueue, position int) *generator {
	q.entry.generated = true
	for n := range q.entry.plan.QPs * q.entry.depth() {
		q.idleQPs.push(q.entry.qp(position, n%q.entry.plan.QPs))
	}
	return &generator{queue: q, messages: q.entry.newPattern(position, q.vl, q.adapter.port)}
}

// depth returns how many messages a sender has unsent on each queue pair.
func (e *entry) depth() int {
	if !e.posted {
		return 1
	}
	return e.plan.PostedDepth()
}

// newPattern returns the messages of the sender at a position in From.
func (e *entry) newPattern(position int, vl units.VL, port *hostPort) traffic.Source {
	messages := e.plan.Source(position, port.wire)
	e.senders[position].vl, e.senders[position].pace = vl, messages.Pace()
	return messages
}

func (g *generator) next(units.Tick) units.Tick {
	if g.queue.idleQPs.size == 0 {
		return traffic.Never
	}
	return g.messages.Next.Created
}

func (g *generator) open() message {
	m := g.addressed(&g.messages.Next, g.queue.idleQPs.pop())
	g.pop()
	return m
}

func (g *generator) addressed(m *traffic.Message, qp uint32) message {
	return message{created: m.Created, size: m.Size, address: g.queue.entry.address(m.Destination, qp)}
}

// pop moves on to the pattern's next message.
func (g *generator) pop() {
	g.queue.count(g.messages.Next.Created, g.messages.WireBytes())
	g.messages.Pop()
}

func (g *generator) started(at units.Tick) {
	if g.queue.entry.backlogged && g.messages.Waits() {
		g.messages.Release(at)
	}
}

func (g *generator) closed(m *message, _ units.Tick, _ *packet.Packet) { g.queue.idleQPs.push(m.qp) }

func (g *generator) oldest() units.Tick { return g.messages.Next.Created }

func (g *generator) pending(end units.Tick, effort int, yield func(units.Tick, int64)) {
	g.messages.Pending(end, effort, yield)
}

func (g *generator) offered(end units.Tick, effort int) float64 {
	return float64(g.queue.created) + g.messages.Backlog(g.queue.entry.window, end, effort)
}

func (g *generator) done() bool { return g.messages.Done() }
