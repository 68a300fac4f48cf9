package execute

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
)

// message is a send at its receiver, which alone changes it.
type message struct {
	send     Ref
	tag      int64
	sequence int64 // among those from its rank to this one
	confirms bool  // its sender waits for word that it was received

	accept  func() // of its handshake, if it has one
	arrived bool
	receive int32 // that took it, or None
}

// send ends a short send once it is posted. A longer one ends once it is received: it either waits for a handshake,
// or goes at once and is confirmed.
func (r *rank) send(op int32) {
	o := &r.Ops[op]
	to := &r.run.ranks[o.Peer]
	handshakes := r.Handshakes(to.Process, o.Size)
	m := &message{send: Ref{r.number, op}, tag: o.Tag, sequence: r.sequence[o.Peer], confirms: o.Size > r.Costs.Eager && !handshakes, receive: None}
	r.sequence[o.Peer]++
	r.records[op].Sent = o.Size
	if r.Local(to.Process) {
		r.records[op].Local = o.Size
	}
	out := process.Message{To: to.Process, Size: o.Size}
	out.Announced = func(accept func()) {
		m.accept = accept
		to.matcher.announce(to, m)
	}
	out.Arrived = func() {
		m.arrived = true
		if handshakes {
			to.complete(m)
		} else {
			to.matcher.announce(to, m)
		}
	}
	switch {
	case handshakes:
		out.Left = func() { r.finishSend(m) }
	case !m.confirms:
		out.Left = func() { r.finish(op) }
	}
	r.Send(out)
}

// finishSend runs at the sender, after the receiver has changed the message for the last time.
func (r *rank) finishSend(m *message) {
	r.records[m.send.Op].Partner = Ref{r.Ops[m.send.Op].Peer, m.receive}
	r.finish(m.send.Op)
}

func (r *rank) match(m *message, receive int32) {
	m.receive, r.records[receive].Partner = receive, m.send
	if m.arrived {
		r.complete(m)
	} else {
		m.accept()
	}
}

func (r *rank) complete(m *message) {
	if sender := &r.run.ranks[m.send.Rank]; m.confirms {
		r.Send(process.Message{To: sender.Process, Arrived: func() { sender.finishSend(m) }})
	}
	r.finish(m.receive)
}

// matcher gives each message the oldest receive that fits it, and each receive the oldest message, as MPI does.
type matcher struct {
	wildcards bool

	expected map[int32]int64       // by rank: the sequence of its next message
	early    map[position]*message // that have overtaken one before them

	posted     map[pattern][]postedReceive
	posts      int64
	unexpected map[pattern][]*message // under each pattern that fits; some may have been taken since
}

type position struct {
	from     int32
	sequence int64
}

type pattern struct {
	from int32
	tag  int64
}

type postedReceive struct {
	op    int32
	order int64
}

func newMatcher(ops []graph.Op) matcher {
	return matcher{
		wildcards: slices.ContainsFunc(ops, func(o graph.Op) bool { return o.Kind == graph.Receive && (o.Peer == graph.Any || o.Tag == graph.Any) }),
		expected:  map[int32]int64{}, early: map[position]*message{}, posted: map[pattern][]postedReceive{}, unexpected: map[pattern][]*message{},
	}
}

// shift removes the first item under a key, and the key with the last.
func shift[T any](lists map[pattern][]T, key pattern) T {
	list := lists[key]
	if len(list) == 1 {
		delete(lists, key)
	} else {
		lists[key] = list[1:]
	}
	return list[0]
}

func (x *matcher) post(r *rank, op int32) {
	key := pattern{r.Ops[op].Peer, r.Ops[op].Tag}
	for len(x.unexpected[key]) != 0 {
		if m := shift(x.unexpected, key); m.receive == None {
			r.records[op].Late = true
			r.match(m, op)
			return
		}
	}
	x.posted[key] = append(x.posted[key], postedReceive{op, x.posts})
	x.posts++
}

// announce takes the messages of each rank in the order in which they were sent.
func (x *matcher) announce(r *rank, m *message) {
	from := m.send.Rank
	if m.sequence != x.expected[from] {
		x.early[position{from, m.sequence}] = m
		return
	}
	for m != nil {
		x.expected[from]++
		x.offer(r, m)
		next := position{from, x.expected[from]}
		m = x.early[next]
		delete(x.early, next)
	}
}

func (x *matcher) offer(r *rank, m *message) {
	keys := []pattern{{m.send.Rank, m.tag}, {graph.Any, m.tag}, {m.send.Rank, graph.Any}, {graph.Any, graph.Any}}
	if !x.wildcards {
		keys = keys[:1]
	}
	var oldest *pattern
	for i, key := range keys {
		if list := x.posted[key]; list != nil && (oldest == nil || list[0].order < x.posted[*oldest][0].order) {
			oldest = &keys[i]
		}
	}
	if oldest != nil {
		r.match(m, shift(x.posted, *oldest).op)
		return
	}
	for _, key := range keys {
		x.unexpected[key] = append(x.unexpected[key], m)
	}
}
