// Package kernel keeps time for a network of nodes, and knows no protocol. A node remembers its own
// wake-ups in a Calendar. The Scheduler runs the nodes a window of cycles at a time, on one
// or more workers, and carries their packets, of type P, and link-control messages, of type C.
//
// What a node sends is seen no sooner than its link's look-ahead allows, so within
// a window no node can disturb another. No result depends on the windows or the workers.
package kernel

import "github.com/ibchip/ibchip/internal/units"

// Node is whatever has ports and a clock. The scheduler calls it from one goroutine at a time.
type Node[P, C any] interface {
	// Next returns the first cycle in which the node has something to do, or Never.
	Next() units.Cycle
	// Prepare comes before the other calls of a window.
	Prepare(Window)
	// Deliver hands over what other nodes have sent, in order for each link. The slices are valid during the call.
	Deliver([]P, []C)
	// Run simulates the window, and posts what it sends to other nodes. It returns Next, and the packets that it took in.
	Run(Window, *Outbox[P, C]) (next units.Cycle, load int)
}

// Window is the cycles that a node may simulate on its own.
type Window struct {
	From  units.Cycle // nothing wakes sooner
	Until units.Cycle // nothing more can arrive before this cycle
	End   units.Cycle // of the whole step; parts of the node that no link reaches directly may run on to here
}

// Link is one direction of a cable.
type Link struct {
	To        int         // the node at the far end
	LookAhead units.Cycle // what is sent in one cycle is seen no fewer cycles later; at least 1
}

// Member is a node with its place in the network.
type Member[P, C any] struct {
	Node   Node[P, C]
	Links  []Link // by port index; the zero Link where a port leads to no other node
	Worker int
	// Side is 0 or 1. If any node is on side 1, no link may join two nodes of a side. The sides then
	// take turns, each running a look-ahead beyond the other, which makes windows twice as long.
	Side int
}

// Scheduler runs nodes in windows.
type Scheduler[P, C any] struct {
	members   []*member[P, C]
	workers   []*worker[P, C]
	pool      pool
	lookAhead units.Cycle   // the least of any link
	sideNext  []units.Cycle // by side: none of its nodes wakes sooner
	turn      turn
	load      int // a moving sum of the packets in the last turns
}

// turn is one window for each node of one side.
type turn struct {
	side      int
	parity    int         // of the mailboxes that it reads; it writes the others
	from, end units.Cycle // as in Window
	quiet     units.Cycle // nothing is sent to this side before this cycle
}

// shareFrom is the load from which it pays to run the workers of a turn at the same time.
const shareFrom = 32

// NewScheduler returns a scheduler at cycle 0. Nodes are numbered by their place in the list.
func NewScheduler[P, C any](members []Member[P, C]) *Scheduler[P, C] {
	s := &Scheduler[P, C]{lookAhead: units.Never, sideNext: make([]units.Cycle, 1, 2)}
	for i, m := range members {
		s.members = append(s.members, &member[P, C]{Member: m, number: i, next: m.Node.Next(), lookAhead: units.Never})
		for len(s.workers) <= m.Worker {
			s.workers = append(s.workers, newWorker(s, len(members)))
		}
		w := s.workers[m.Worker]
		w.members[m.Side] = append(w.members[m.Side], s.members[i])
		s.sideNext = s.sideNext[:max(len(s.sideNext), m.Side+1)]
	}
	for _, m := range members {
		for _, l := range m.Links {
			if l.LookAhead != 0 {
				to := s.members[l.To]
				to.lookAhead, s.lookAhead = min(to.lookAhead, l.LookAhead), min(s.lookAhead, l.LookAhead)
			}
		}
	}
	s.pool.work = func(worker int) { s.workers[worker].work(&s.turn) }
	s.DeliverAll(0)
	return s
}

// Next returns a cycle before which nothing happens, or Never.
func (s *Scheduler[P, C]) Next() units.Cycle {
	return min(s.sideNext[0], s.sideNext[len(s.sideNext)-1])
}

// RunTo simulates every cycle before end. It may leave goroutines waiting for the next call, until Rest.
func (s *Scheduler[P, C]) RunTo(end units.Cycle) {
	for s.Next() < end {
		s.takeTurn(end)
	}
}

// Rest ends the workers' goroutines.
func (s *Scheduler[P, C]) Rest() { s.pool.stop() }

// takeTurn runs the next side as far as the other cannot disturb it.
func (s *Scheduler[P, C]) takeTurn(end units.Cycle) {
	t := &s.turn
	other := (t.side + 1) % len(s.sideNext)
	t.from, t.end = min(s.sideNext[t.side], end), end
	t.quiet = min(s.sideNext[other], t.from+s.lookAhead) // the other side may answer what this turn sends
	if len(s.workers) > 1 && s.load >= shareFrom {
		s.pool.runAll(len(s.workers))
	} else {
		for _, w := range s.workers {
			w.work(t)
		}
	}
	s.load /= 2
	s.sideNext[t.side] = units.Never
	for _, w := range s.workers {
		s.load += w.load
		s.sideNext[t.side] = min(s.sideNext[t.side], w.next)
		s.sideNext[other] = min(s.sideNext[other], w.outbox.first)
	}
	t.side, t.parity = other, 1-t.parity
}

// Woken tells the scheduler that a node has got a wake-up since RunTo returned.
func (s *Scheduler[P, C]) Woken(node int) {
	m := s.members[node]
	m.next = m.Node.Next()
	s.sideNext[m.Side] = min(s.sideNext[m.Side], m.next)
}

// DeliverAll gives each node what is on its way to it. The cycles before now have been simulated.
func (s *Scheduler[P, C]) DeliverAll(now units.Cycle) {
	for i := range s.sideNext {
		s.sideNext[i] = units.Never
	}
	for _, m := range s.members {
		if s.hasMail(m.number) {
			m.Node.Prepare(Window{From: now, Until: now, End: now})
			s.deliverMail(m)
			m.next = m.Node.Next()
		}
		s.sideNext[m.Side] = min(s.sideNext[m.Side], m.next)
	}
}

// Quiet reports whether no node will ever wake again.
func (s *Scheduler[P, C]) Quiet(now units.Cycle) bool {
	for _, m := range s.members {
		if m.next != units.Never {
			return false
		}
	}
	s.DeliverAll(now) // a message may turn out to wake nothing
	return s.Next() == units.Never
}

func (s *Scheduler[P, C]) hasMail(node int) bool {
	for _, sender := range s.workers {
		if box := &sender.mail[s.turn.parity][node]; len(box.packets)+len(box.controls) != 0 {
			return true
		}
	}
	return false
}

func (s *Scheduler[P, C]) deliverMail(m *member[P, C]) {
	for _, sender := range s.workers {
		box := &sender.mail[s.turn.parity][m.number]
		m.Node.Deliver(box.packets, box.controls)
		box.packets, box.controls = box.packets[:0], box.controls[:0]
	}
}
