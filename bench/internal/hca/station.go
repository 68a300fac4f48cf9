package hca

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// station is both ends of the reliable connections that one flow serves; docs/reference/reliable.md
// gives the protocol. Its flow has a count of 1 while it has a packet to send.
//
// Advance may come late. So arrivals and time-outs are worked off in the order of their own
// times, before anything else touches the station.
type station struct {
	*scenario.Reliable
	host    *host
	flow    *flow
	entry   *entry
	counts  *Counts
	sls     uint16      // bit n is set if it serves SL n
	timeout units.Cycle // the same for all, so timers stays in order of expiry
	now     units.Tick  // of the latest thing that happened

	requesters map[connection]*requester // by the peer's first LID
	ready      chain                     // those with a packet to send, served in turn
	timers     chain
	responders map[connection]*responder
	acking     queue[*responder] // those that owe an ACK or a NAK
	answering  queue[*responder] // those that owe read responses, served in turn

	// Congestion control picks a requester, or else passes over some responders.
	control *controlled // nil without
	picked  *requester
	passed  int

	lastSent units.Cycle

	slots    int           // how many more messages may be opened
	idle     queue[uint32] // the queue pairs of a source that have no open message
	flushing units.Tick    // no message is opened before this
	failures []Failure
	flushed  int64 // messages
}

// addStations makes the flows of a reliable entry into stations, and adds those of hosts that only respond.
func (s *Set) addStations(e *entry, sc *plan.Plan) {
	serve := func(id int, sl units.SL) {
		h, vl := &s.hosts[id], sc.Ports[id].SendingVL(sl)
		mine := func(f flow) bool { return f.entry == e && f.vl == vl }
		if !slices.ContainsFunc(h.flows, mine) {
			h.flows = append(h.flows, flow{entry: e, vl: vl, answers: &answers{}, due: traffic.Never})
		}
		for i := range h.flows {
			if f := &h.flows[i]; mine(*f) {
				if f.station == nil {
					f.station, f.open, f.special = newStation(h, f, sc), nil, true
				}
				f.station.sls |= 1 << sl
			}
		}
	}
	if w := e.plan.Workload; w != nil {
		for i := range w.Flows {
			serve(w.Flows[i].From, e.plan.SLOf(&w.Flows[i]))
			serve(w.Flows[i].To, e.plan.SLOf(&w.Flows[i]))
		}
		return
	}
	for _, id := range slices.Concat(e.plan.From, e.plan.To) {
		serve(id, e.sl)
	}
}

func newStation(h *host, f *flow, sc *plan.Plan) *station {
	s := &station{
		Reliable: sc.Reliable, host: h, entry: f.entry, timeout: sc.Chip.Clock.Cycles(sc.Reliable.Timeout), slots: len(f.open),
		requesters: map[connection]*requester{}, responders: map[connection]*responder{},
	}
	switch {
	case f.listed != nil:
		s.slots = f.listed.workload.QPs
		if s.slots == 0 {
			s.slots = len(f.listed.left)
		}
	case f.answers == nil:
		for _, m := range f.open {
			s.idle.push(m.qp)
		}
	}
	return s
}

// attach ties a station to its flow, once that has its final place.
func (s *station) attach(f *flow) { s.flow, s.counts = f, &s.host.group.counts[s.entry.index] }

// nextMessage returns when the first message that is not yet opened is created.
func (s *station) nextMessage() units.Tick {
	switch f := s.flow; {
	case f.listed != nil:
		return f.listed.next()
	case f.answers != nil:
		return f.answers.next()
	default:
		return f.source.Next.Created
	}
}

// catchUp opens the messages and fires the timers that are due up to the given time, and returns when the next is.
func (s *station) catchUp(until units.Tick) units.Tick {
	for {
		expiry, opening := traffic.Never, traffic.Never
		if s.timers.first != nil {
			expiry = s.timers.first.owner.deadline.Tick()
		}
		if b := s.flow.bypass; b != nil {
			opening = max(b.next(), s.flushing)
		} else if s.slots != 0 {
			opening = max(s.nextMessage(), s.flushing)
		}
		next := min(expiry, opening)
		if next > until {
			return next
		}
		s.now = max(s.now, next)
		if next == expiry {
			s.expire(s.timers.first.owner, next.Cycle())
		} else {
			s.open()
		}
	}
}

// advance is admit for a station.
func (s *station) advance(until units.Tick) {
	f := s.flow
	f.due, f.count = s.catchUp(until), 0
	if s.acking.size != 0 || s.ready.first != nil || s.answering.size != 0 {
		f.count = 1
	}
}

// open gives the next message to its connection.
func (s *station) open() {
	f, e, w := s.flow, s.entry, work{created: s.nextMessage()}
	var to connection
	var dlid units.LID
	var wire units.Bytes
	sl := e.sl
	switch {
	case f.listed != nil:
		index := f.listed.left[0]
		row := &f.listed.workload.Flows[index]
		to, dlid = connection{e.addresses[row.To].Base, e.firstQP + uint32(index)}, e.addresses[row.To].Path(uint32(index))
		w.size, wire, sl, f.listed.left = row.Size, f.listed.wireBytes(index), e.plan.SLOf(row), f.listed.left[1:]
	case f.answers != nil:
		m := f.answers.pop()
		to, dlid, w.size = connection{m.dlid, m.qp}, m.dlid, m.left
	case f.bypass != nil:
		m := f.bypass.pop()
		to, dlid, w, wire = connection{e.addresses[m.Destination].Base, m.qp}, m.lid, work{created: m.Created, size: m.Size}, m.wire
	default:
		address, qp := e.addresses[f.source.Next.Destination], s.idle.pop()
		to, dlid = connection{address.Base, qp}, address.Path(qp)
		w.size, wire = f.source.Next.Size, f.source.WireBytes()
		f.source.Pop()
	}
	s.slots--
	if w.created >= e.window && f.bypass == nil {
		f.opened += wire
	}
	r := s.requesters[to]
	if r == nil {
		r = &requester{peer: to, dlid: dlid, sl: sl, retries: s.Retries}
		r.turn.owner, r.timer.owner = r, r
		s.requesters[to] = r
	}
	w.first, w.end = r.end, r.end+e.plan.Packets(w.size)
	r.end = w.end
	r.queue.push(w)
	if !r.failed {
		s.schedule(r)
		return
	}
	// A flush takes as long as sending would have, or a backlogged source would never stop.
	s.flush(r)
	if wire != 0 {
		s.flushing = s.now + units.Tick(float64(wire)*f.pace().TicksPerByte)
	}
}

// begin is called when a message's first packet is first sent, or it is flushed before that.
func (s *station) begin() {
	if s.entry.backlogged && s.flow.source.Waits() {
		s.flow.source.Release(s.now)
	}
}

// close is called when a message's last packet is first sent, or it is flushed before that.
func (s *station) close(r *requester) {
	s.slots++
	if s.flow.bypass != nil {
		s.flow.bypass.close(connection{r.dlid, r.peer.qp}, s.now)
	} else if s.flow.listed == nil && s.flow.answers == nil {
		s.idle.push(r.peer.qp)
	}
}

// length returns that of the next packet. ACKs go first, then requests, then read responses.
func (s *station) length() units.Bytes {
	switch {
	case s.acking.size != 0:
		return wireLength(packetfmt.RCAcknowledge, 0)
	case s.ready.first != nil:
		return wireLength(s.request(s.ready.first.owner))
	default:
		return wireLength(s.response(*s.answering.at(0)))
	}
}

func wireLength(op packetfmt.Opcode, payload units.Bytes) units.Bytes {
	return units.Bytes(packetfmt.Length(op, false, int(payload)))
}

// takeReliable is Take for a station.
func (h *host) takeReliable(f *flow, start units.Tick, p *packet.Packet) {
	s, l := f.station, &h.cold.lanes[f.vl]
	*p = packet.Packet{Seq: h.sent, Source: h.id, SLID: h.lid, Sent: start, Flow: f.entry.index, VL: f.vl, Partition: f.partition}
	h.sent++
	s.now, s.lastSent = max(s.now, start), start.Cycle()
	if s.control == nil && s.ready.first != nil {
		s.picked = s.ready.first.owner
	}
	if s.acking.size != 0 {
		s.acknowledge(p) // which does not use up the flow's turn
	} else if l.turn = l.after(l.offered); s.picked != nil {
		s.sendRequest(s.picked, p)
	} else {
		s.sendResponse(p)
	}
	s.picked = nil
	s.advance(start)
	h.choose(f.vl)
	h.offer.Next = min(h.offer.Next, f.due.Edge())
}

// fill gives p an opcode, a payload and the PSN of a connection's n-th packet.
func (s *station) fill(p *packet.Packet, op packetfmt.Opcode, payload units.Bytes, n int64) {
	p.Opcode, p.Length, p.Pad = uint8(op), wireLength(op, payload), uint8(-payload&3)
	p.PSN = (s.FirstPSN + uint32(n)) & psnMask
}

// number returns which packet of its connection p is: the one with its PSN that lies nearest to a given packet.
func (s *station) number(p *packet.Packet, near int64) int64 {
	const spareBits = 8
	return near + int64(int32((p.PSN-s.FirstPSN-uint32(near))<<spareBits)>>spareBits)
}

// deliverReliable is Deliver for a reliable entry.
func (h *host) deliverReliable(e *entry, at units.Tick, p *packet.Packet) {
	op, now := packetfmt.Opcode(p.Opcode), at.Edge()
	isRequest := op <= packetfmt.RCReadRequest
	// Under ping-pong, the flow that answers takes the pings, and the ACKs of its answers.
	s := h.station(e, p.SL, isRequest == (p.Flags&packet.Reply == 0))
	s.catchUp((now - 1).Tick())
	s.now = max(s.now, at)
	s.counts.Received++
	switch from := (connection{p.SLID, p.QP}); {
	case isRequest:
		s.takeRequest(s.responder(from, p), at, p)
	case op == packetfmt.RCAcknowledge:
		s.takeAck(s.requesters[from], p)
	default:
		s.takeResponse(s.requesters[from], at, p)
	}
	s.flow.due, h.offer.Next = 0, min(h.offer.Next, now)
}

func (h *host) station(e *entry, sl units.SL, answering bool) *station {
	for i := range h.flows {
		if f := &h.flows[i]; f.entry == e && f.station.sls>>sl&1 != 0 && (!e.answered || (f.answers != nil) == answering) {
			return f.station
		}
	}
	panic("host: a reliable packet reached a host that has no end of its connection")
}

// accept records a packet that has come in order, and credits it to a sender.
func (s *station) accept(at units.Tick, p *packet.Packet, sender int32) {
	s.host.record(s.entry, at, p, sender, payloadOf(p))
}

// oldest returns when the oldest message that is not acknowledged is created, or Never.
func (s *station) oldest() units.Tick {
	oldest := s.nextMessage()
	if b := s.flow.bypass; b != nil {
		oldest = b.oldest()
	}
	// A connection with work either can send, or waits for a response.
	for _, c := range []*chain{&s.ready, &s.timers} {
		for n := c.first; n != nil; n = n.next {
			oldest = min(oldest, n.owner.queue.at(0).created)
		}
	}
	return oldest
}
