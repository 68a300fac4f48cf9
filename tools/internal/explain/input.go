package explain

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// input is the receiving side of a port.
type input struct {
	held     held
	buffers  [16]*buffer
	reading  []transfer
	requests []*requestQueue // those in which a packet may be waiting
}

// buffer is one VL of an input.
type buffer struct {
	holders  []holder
	obstacle obstacle // for a sender that lacks credit
	past     history  // of the obstacle, if the sender is a host
	level    units.Bytes
	credit   buffers.Credit // as last advertised, and the blocks received

	// With queueing: fifo.
	head    *visit
	behind  []*visit
	blocked ledger
	settled units.Cycle
}

type holder struct {
	flow  flow
	bytes units.Bytes
}

// requestQueue notes why an input's packets did not cross to an output that was free.
type requestQueue struct {
	out    *port
	vl     units.VL
	idle   units.Cycle // of the lane, when it was last settled
	ledger ledger
}

func (p *port) buffer(vl units.VL) *buffer {
	if p.buffers[vl] == nil {
		p.buffers[vl] = &buffer{obstacle: obstacle{role: creditLoop}}
		p.buffers[vl].credit.FCCL = buffers.Counter(min(p.settings.Input[vl]/p.link.CreditBlock, units.Bytes(sim.CreditLimit)))
	}
	return p.buffers[vl]
}

// hold adds a packet's bytes to a buffer, or takes them off.
func (p *port) hold(e *sim.Event, bytes units.Bytes) {
	b, f := p.buffer(e.VL), flowOf(&e.Packet)
	i := slices.IndexFunc(b.holders, func(h holder) bool { return h.flow == f })
	if i < 0 {
		i, b.holders = len(b.holders), append(b.holders, holder{flow: f})
	}
	b.holders[i].bytes += bytes
	if b.holders[i].bytes == 0 {
		b.holders = slices.Delete(b.holders, i, i+1)
	}

	b.level = e.Level
	if bytes > 0 {
		b.credit.Spend(units.BlocksOf(bytes, p.link.CreditBlock))
	}
	p.blame(e)
}

// blame decides who is to blame for a lack of credit. Credit that the buffer does not hold is on its way round the loop.
func (p *port) blame(e *sim.Event) {
	b := p.buffer(e.VL)
	by, room := obstacle{role: creditLoop}, p.room(e.VL)
	if len(b.holders) > 0 && room <= b.level && room < units.Bytes(sim.CreditLimit)*p.link.CreditBlock {
		by = obstacle{slices.MaxFunc(b.holders, func(x, y holder) int { return cmp.Compare(x.bytes, y.bytes) }).flow, filledBuffer}
	}
	if by == b.obstacle {
		return
	}
	p.peer.settle(e.Cycle)
	b.obstacle = by
	if p.peer.chip == nil {
		b.past.add(mark{from: e.Cycle, by: by})
	}
}

func (p *port) settleRequest(now units.Cycle, q *requestQueue) {
	q.out.settle(now)
	by := obstacle{role: allocator}
	if len(p.reading) >= p.chip.ReadPorts {
		by = obstacle{p.reading[len(p.reading)-1].flow, heldInput}
	}
	idle := q.out.lane(q.vl).idle
	q.ledger.note(share{idle - q.idle, by, sim.Crossbar})
	q.idle = idle
}

// settleRequests must be called before the input's transfers change. It forgets those that are done.
func (p *port) settleRequests(now units.Cycle) {
	p.requests = slices.DeleteFunc(p.requests, func(q *requestQueue) bool { return len(q.ledger.seats) == 0 })
	for _, q := range p.requests {
		p.settleRequest(now, q)
	}
	p.reading = slices.DeleteFunc(p.reading, func(x transfer) bool { return x.done <= now })
}

// request returns the input's queue for a lane, settled up to now.
func (p *port) request(now units.Cycle, out *port, vl units.VL) *requestQueue {
	i := slices.IndexFunc(p.requests, func(q *requestQueue) bool { return q.out == out && q.vl == vl })
	if i < 0 {
		i, p.requests = len(p.requests), append(p.requests, &requestQueue{out: out, vl: vl})
	}
	p.settleRequest(now, p.requests[i])
	return p.requests[i]
}

// seat makes a packet share the waits of a settled queue.
func (q *requestQueue) seat(seats *[2]seat, a *account) {
	q.out.lane(q.vl).atInputs.join(&seats[0], a)
	q.ledger.join(&seats[1], a)
	q.out.waited |= q.vl.Mask()
}

func leave(seats *[2]seat) {
	seats[0].leave()
	seats[1].leave()
}

// settleFIFO notes the waits of the packets behind a head. It returns the head's queue if that is unicast.
func (p *port) settleFIFO(now units.Cycle, b *buffer) *requestQueue {
	cycles := now - b.settled
	b.settled = now
	if b.head == nil {
		return nil
	}
	b.blocked.note(share{cycles, obstacle{flowOf(&b.head.packet), atHead}, sim.HeadOfLine})
	if b.head.out == nil {
		return nil
	}
	return p.request(now, b.head.out, b.head.legs[0].vl)
}

// seatBehind puts a packet of a settled FIFO in the right ledgers. heads is the head's queue, or nil.
func (b *buffer) seatBehind(v *visit, heads *requestQueue) {
	if heads != nil && heads.out == v.out {
		leave(&v.seats)
		heads.seat(&v.seats, &v.forHead)
	} else if v.seats[0].ledger != &b.blocked {
		leave(&v.seats)
		b.blocked.join(&v.seats[0], &v.forHead)
	}
}

func (p *port) joinFIFO(now units.Cycle, v *visit) {
	b := p.buffer(v.packet.VL)
	b.seatBehind(v, p.settleFIFO(now, b))
	b.behind = append(b.behind, v)
}

func (p *port) leaveFIFO(now units.Cycle, v *visit) {
	b := p.buffer(v.packet.VL)
	if i := slices.Index(b.behind, v); i >= 0 {
		p.settleFIFO(now, b)
		leave(&v.seats)
		b.behind = slices.Delete(b.behind, i, i+1)
	}
}

// setHead gives a FIFO a new head, or none.
func (p *port) setHead(now units.Cycle, b *buffer, head *visit) {
	p.settleFIFO(now, b)
	b.head = head
	heads := p.settleFIFO(now, b)
	for _, v := range b.behind {
		b.seatBehind(v, heads)
	}
}
