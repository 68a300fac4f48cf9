package hca

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// The limits that keep a faulty workload from taking all memory or all time.
const (
	maxWaiting      = 1 << 22 // messages, shared evenly among the entry's senders
	leastMaxWaiting = 1 << 13 // for each of them
	maxIdleCalls    = 1 << 20 // of Next in a row, with no message sent or received
)

// guard checks all that a workload asks for. After its first error it asks for nothing more.
type guard struct {
	workload.Workload
	driver *driver
	host   int
	sends  bool // it is in From

	taken, idleCalls int64
	err              error
	failedAt         units.Tick
}

func (g *guard) Received(m workload.Message, now units.Tick) {
	g.idleCalls = 0
	g.Workload.Received(m, now)
}

func (g *guard) Next(now units.Tick) (workload.Message, units.Tick) {
	if g.err != nil {
		return workload.Message{}, traffic.Never
	}
	m, when := g.Workload.Next(now)
	g.idleCalls++
	if when == now {
		g.taken, g.idleCalls = g.taken+1, 0
	}
	if problem := g.problem(m, when, now); problem != "" {
		p := g.driver.queue.entry.plan
		g.err, g.failedAt = fmt.Errorf("traffic.%s: workload %s at host %d, at tick %d: %s", p.Name, p.Workload, g.host, now, problem), now
		when = traffic.Never
	}
	return m, min(when, traffic.Never)
}

func (g *guard) problem(m workload.Message, when, now units.Tick) string {
	q := g.driver.queue
	p := q.entry.plan
	switch limit := int64(max(maxWaiting/len(p.From), leastMaxWaiting)); {
	case when < now:
		return fmt.Sprintf("Next returned the time %d, which is in the past; return now to send at once", when)
	case when-now > p.Horizon && when < traffic.Never:
		return fmt.Sprintf("Next returned the time %d, which is beyond the end of the longest run; return workload.Never to wait for a message", when)
	case g.idleCalls > maxIdleCalls:
		return fmt.Sprintf("Next was called %d times in a row with no message sent or received; return workload.Never to wait for a message", maxIdleCalls)
	case when > now:
	case !g.sends:
		return "it sent a message, but the host is not in the entry's from"
	case m.To == g.host:
		return "it sent a message to its own host"
	case m.To < 0 || m.To >= len(q.entry.addresses):
		return fmt.Sprintf("it sent a message to host %d, which does not exist", m.To)
	case !scenario.Has(p.To, m.To):
		return fmt.Sprintf("it sent a message to host %d, which is not in the entry's to", m.To)
	case m.Size < 1 || m.Size > scenario.MaxMessage:
		return fmt.Sprintf("it sent a message of %d bytes; use 1 to %d", m.Size, scenario.MaxMessage)
	case g.taken-q.messages > limit:
		return fmt.Sprintf("more than %d of its messages wait to be sent; wait for Sent before sending more", limit)
	}
	return ""
}
