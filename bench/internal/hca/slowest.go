package hca

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Watch asks for the slowest messages of a traffic entry. The zero value asks for none.
type Watch struct{ Entry, Messages int }

// SlowMessage describes a message well enough to pick its packets out of the events of the same run.
type SlowMessage struct {
	Entry  int
	Sender int      // the host that created it, which for a read is the one that gets the data
	VL     units.VL // on the sender's link

	// Its latency runs from Created to Ended: until software has it, or else until the end of the window.
	Created, Ended units.Tick
	// First and Last are its first and last packets, which for a read are responses. A pending message has Last only
	// if it is unreliable and wholly sent. Its First has only an address, and is nil until a queue pair takes the message.
	First, Last *packet.Packet

	// Trail is its way through the software of its sender. It is nil if no software posts it.
	Trail *Trail

	Reliable, Read bool
	Paced          bool // by congestion control
	// SendingVL returns the VL on which a host sends an SL, such as that of a read's responses.
	SendingVL func(host int, sl units.SL) units.VL

	// The rest is set only if it has arrived.
	Arrived  bool
	TakenBy  int        // the host that got Last
	Accepted units.Tick // when that host had all its packets, in order
	Packets  int64
	Size     units.Bytes
}

func slowestFirst(a, b SlowMessage) int {
	return cmp.Or(cmp.Compare(b.Ended-b.Created, a.Ended-a.Created), cmp.Compare(a.Ended, b.Ended),
		cmp.Compare(a.TakenBy, b.TakenBy), cmp.Compare(a.Last.Source, b.Last.Source), cmp.Compare(a.Last.Seq, b.Last.Seq))
}

// watcher keeps the slowest messages of one entry.
type watcher struct {
	Watch
	set      *Set
	ports    []*scenario.Port
	paced    bool
	byGroup  map[*group]*arrivals
	left     leftTrails
	listedOn map[int32]map[int64]units.VL // by host and Seq, the VL of each packet that was sent verbatim
}

// arrivals is the messages at the hosts of one group.
type arrivals struct {
	begun   map[messageKey]SlowMessage
	slowest []SlowMessage
}

type messageKey struct {
	at      int32
	from    peer
	created units.Tick
}

// watch has a watcher listen to an entry whose send queues are yet to be made.
func (b *builder) watch(options Watch) {
	e := &b.traffic[options.Entry]
	w := &watcher{Watch: options, set: b.Set, ports: b.plan.Ports, paced: e.paced && b.plan.Congestion != nil, byGroup: map[*group]*arrivals{}}
	w.left.all = map[trailKey]leftTrail{}
	for i := range b.groups {
		w.byGroup[&b.groups[i]] = &arrivals{begun: map[messageKey]SlowMessage{}}
	}
	others := e.listener
	e.listener = func(a *adapter, at units.Tick, p *packet.Packet) {
		if !e.reads() || !isRequest(p) {
			w.accept(a, at, p)
		}
		if others != nil {
			others(a, at, p)
		}
	}
	if e.verbatim {
		w.noteVLs(e, b.specs)
	}
	b.watcher = w
}

// noteVLs has the senders of listed packets note each one's VL, which its SL does not tell and a switch may change.
func (w *watcher) noteVLs(e *entry, specs [][]queueSpec) {
	w.listedOn = map[int32]map[int64]units.VL{}
	for _, host := range e.plan.From {
		vls := map[int64]units.VL{}
		w.listedOn[int32(host)] = vls
		for i, spec := range specs[host] {
			if spec.entry != e {
				continue
			}
			specs[host][i].newSource = func(q *sendQueue, position int) source {
				s := spec.newSource(q, position)
				q.transport = vlNoter{q.transport, q, vls}
				return s
			}
		}
	}
}

type vlNoter struct {
	transport
	queue *sendQueue
	vls   map[int64]units.VL
}

func (t vlNoter) take(start units.Tick, p *packet.Packet) bool {
	t.vls[t.queue.adapter.sent] = t.queue.vl
	return t.transport.take(start, p)
}

func (w *watcher) accept(a *adapter, at units.Tick, p *packet.Packet) {
	g, key := w.byGroup[a.group], messageKey{a.id, peer{p.Source, p.QP}, p.Created}
	m, begun := g.begun[key]
	if !begun {
		m.First = new(*p)
	}
	m.Packets, m.Size = m.Packets+1, m.Size+payloadOf(p)
	if !endsMessage(p) {
		g.begun[key] = m
		return
	}
	delete(g.begun, key)
	m.Arrived, m.TakenBy, m.Last = true, int(a.id), p
	m.Created, m.Accepted, m.Ended = p.Created, at, at+a.latency
	if e := &w.set.traffic[w.Entry]; e.posted {
		m.Trail = w.left.take(e, &m)
	}
	i, _ := slices.BinarySearchFunc(g.slowest, m, slowestFirst)
	if i < w.Messages {
		m.Last = new(*p)
		g.slowest = slices.Insert(g.slowest[:min(len(g.slowest), w.Messages-1)], i, m)
	}
}

func (w *watcher) startWindow() {
	for _, g := range w.byGroup {
		g.slowest = nil
	}
}

// Slowest returns the messages that Options.Watch asked for, slowest first, of those that arrived in the window.
// The oldest pending message leads them if its age exceeds all their latencies, as it then sets the entry's maximum.
func (s *Set) Slowest(end units.Cycle, inFlight iter.Seq[*packet.Packet]) (all []SlowMessage) {
	w := s.watcher
	for _, g := range w.byGroup {
		all = append(all, g.slowest...)
	}
	slices.SortFunc(all, slowestFirst)
	m := w.oldestPending(end.Tick(), inFlight)
	if m.Created < m.Ended && (all == nil || m.Ended-m.Created > all[0].Ended-all[0].Created) {
		all = slices.Insert(all, 0, m)
	}
	all = all[:min(len(all), w.Messages)]
	for i := range all {
		m := &all[i]
		w.describe(m)
		if !m.Arrived && s.traffic[w.Entry].posted {
			m.Trail = w.pendingTrail(m)
		}
	}
	return all
}

// oldestPending returns a message of age 0 if none is pending.
func (w *watcher) oldestPending(end units.Tick, inFlight iter.Seq[*packet.Packet]) SlowMessage {
	e, oldest := &w.set.traffic[w.Entry], SlowMessage{Created: end, Ended: end}
	for p := range inFlight {
		if int(p.Flow) == w.Entry && endsMessage(p) && !e.reliable && p.Created < oldest.Created {
			oldest.Created, oldest.First, oldest.Last = p.Created, &packet.Packet{QP: p.QP, DLID: p.DLID}, new(*p)
			if e.verbatim || !e.segmented() {
				oldest.First = oldest.Last
			}
		}
	}
	for position, q := range w.set.queuesOf(e) {
		note := func(created units.Tick, first *packet.Packet) {
			if created < oldest.Created {
				oldest = SlowMessage{Sender: e.plan.From[position], VL: e.senders[position].vl, Created: created, Ended: end, First: first}
				if q.adapter != nil { // it is no stand-in for a fast queue
					oldest.VL = q.vl
				}
			}
		}
		var open []*message
		q.transport.pending(w.set.adapters, func(m *message) { open = append(open, m) })
		if open != nil {
			m := slices.MinFunc(open, func(a, b *message) int {
				return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.qp, b.qp), cmp.Compare(a.dlid, b.dlid))
			})
			note(m.created, &packet.Packet{QP: m.qp, DLID: m.dlid})
		}
		q.source.pending(end, 1, func(created units.Tick, _ int64) { note(created, nil) })
	}
	return oldest
}

// describe adds what the message's entry and its last packet say of it.
func (w *watcher) describe(m *SlowMessage) {
	e, p := &w.set.traffic[w.Entry], m.Last
	m.Entry, m.Reliable, m.Read, m.Paced = w.Entry, e.reliable, e.reads(), w.paced
	ports := w.ports // and not the watcher, which would keep the whole run in memory
	m.SendingVL = func(host int, sl units.SL) units.VL { return ports[host].SendingVL(sl) }
	if p == nil {
		return
	}
	m.Sender = int(p.Source)
	if m.Read {
		m.Sender = m.TakenBy
	}
	switch {
	case e.verbatim:
		m.VL = w.listedOn[p.Source][p.Seq]
	case e.plan.Op == scenario.SMP:
		m.VL = units.VL15
	default:
		m.VL = m.SendingVL(m.Sender, p.SL)
	}
}
