package process

import "github.com/ibchip/ibchip/internal/units"

// ServerLink joins the processes of each server. Each of them sends one message at a time on it.
type ServerLink struct {
	Ranks    int // in a server: so many processes in a row
	Latency  units.Tick
	ByteTime ByteTime
}

// neighbor is a process's end of the link in its server.
type neighbor struct {
	*ServerLink
	server int
	free   units.Tick
	outbox []delivery
}

type delivery struct {
	at units.Tick
	*Message
}

func (n *neighbor) send(from *Process, m *Message) {
	n.free = max(n.free, from.now) + n.ByteTime.Of(m.Size)
	from.At(n.free, m.Left)
	n.outbox = append(n.outbox, delivery{n.free + n.Latency, m})
}

// Servers hands over the messages inside servers. The hosts of a server may be far apart in the fabric, so that is
// done while the engine is stopped. It stops within the link's latency of any message, which so arrives on time.
type Servers struct {
	processes []*Process
	interval  units.Cycle
	next      units.Cycle
	busy      func() bool
}

// NewServers joins processes by a link whose latency is two cycles or more. They do nothing before start.
// busy reports whether the fabric carries anything for them other than their messages.
func NewServers(link ServerLink, processes []*Process, start units.Tick, busy func() bool) *Servers {
	s := &Servers{processes: processes, interval: link.Latency.Cycle() - 1, next: units.Never, busy: busy}
	if link.Ranks > 1 {
		for rank, p := range processes {
			p.neighbor = &neighbor{ServerLink: &link, server: rank / link.Ranks}
		}
		s.next = start.Cycle() + s.interval
	}
	return s
}

// NextDecision returns the cycle before which Decide must be called, or units.Never.
func (s *Servers) NextDecision() units.Cycle { return s.next }

// Decide hands over what was sent before cycle now. The processes must have run up to then.
func (s *Servers) Decide(now units.Cycle, wake func(host int)) {
	open, first := 0, Never
	for _, p := range s.processes {
		for _, d := range p.neighbor.outbox {
			earlier := d.at < d.To.Due()
			d.To.At(d.at, d.Arrived)
			if earlier {
				d.To.Poll(now)
				wake(d.To.Host)
			}
			first = min(first, d.at)
		}
		clear(p.neighbor.outbox)
		p.neighbor.outbox = p.neighbor.outbox[:0]
		open, first = open+p.open, min(first, p.Due())
	}
	if open != 0 || s.busy() {
		first = 0
	}
	s.next = min(max(now, first.Cycle())+s.interval, units.Never)
}

// Hopeful reports whether a message waits to be handed over.
func (s *Servers) Hopeful(units.Cycle) bool {
	for _, p := range s.processes {
		if p.neighbor != nil && len(p.neighbor.outbox) != 0 {
			return true
		}
	}
	return false
}
