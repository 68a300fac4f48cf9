package kernel

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// member is what a worker must know of a node to pass it by.
type member[P, C any] struct {
	next      units.Cycle // the node's Next
	lookAhead units.Cycle // the least of the links towards it
	number    int
	Member[P, C]
}

// worker runs some of the nodes, on one goroutine at a time. Within a turn it shares
// nothing with other workers but mailboxes, each of which has one user.
type worker[P, C any] struct {
	scheduler *Scheduler[P, C]
	members   [2][]*member[P, C] // by side
	mail      [2][]mailbox[P, C] // by parity and receiving node
	outbox    Outbox[P, C]

	// These describe its last turn.
	next units.Cycle // the first wake-up of its nodes on that side
	load int

	_ [64]byte // keeps the next worker off these cache lines
}

// mailbox holds what one worker's nodes sent to one node in one turn.
type mailbox[P, C any] struct {
	packets  []P
	controls []C
}

func newWorker[P, C any](s *Scheduler[P, C], nodes int) *worker[P, C] {
	return &worker[P, C]{scheduler: s, mail: [2][]mailbox[P, C]{make([]mailbox[P, C], nodes), make([]mailbox[P, C], nodes)}}
}

func (w *worker[P, C]) work(t *turn) {
	w.next, w.load = units.Never, 0
	w.outbox.mail, w.outbox.first = w.mail[1-t.parity], units.Never
	for _, m := range w.members[t.side] {
		until := min(t.end, t.quiet+m.lookAhead)
		if m.next < until || w.scheduler.hasMail(m.number) {
			window := Window{From: min(t.from, until), Until: until, End: t.end}
			m.Node.Prepare(window)
			w.scheduler.deliverMail(m)
			w.outbox.links = m.Links
			next, load := m.Node.Run(window, &w.outbox)
			m.next, w.load = next, w.load+load
		}
		w.next = min(w.next, m.next)
	}
}

// Outbox takes what the running node sends to other nodes.
type Outbox[P, C any] struct {
	links []Link
	mail  []mailbox[P, C] // by receiving node
	first units.Cycle     // when the first thing that was posted in this turn is seen
}

// Post copies a packet to the node at the far end of a port, which sees it in cycle due.
func (o *Outbox[P, C]) Post(port uint8, due units.Cycle, p *P) {
	box := &o.mail[o.links[port].To]
	n := len(box.packets)
	box.packets = slices.Grow(box.packets, 1)[:n+1] // append would copy the packet twice
	box.packets[n] = *p
	o.first = min(o.first, due)
}

// PostControl is Post for a link-control message.
func (o *Outbox[P, C]) PostControl(port uint8, due units.Cycle, c C) {
	box := &o.mail[o.links[port].To]
	box.controls, o.first = append(box.controls, c), min(o.first, due)
}
