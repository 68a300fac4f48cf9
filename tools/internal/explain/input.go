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
	held    held
	buffers [16]*buffer
}

// buffer is one VL of an input.
type buffer struct {
	holders  []holder
	obstacle obstacle // what a sender that lacks credit is waiting for
	past     history  // of the obstacle, if the sender is a host
	level    units.Bytes
	credit   buffers.Credit // as last advertised, and the blocks received

	// With queueing: fifo.
	head     *visit
	behind   []*visit
	blocked  waitLog
	caughtUp units.Cycle
}

type holder struct {
	flow  flow
	bytes units.Bytes
}

func (p *port) buffer(vl units.VL) *buffer {
	if p.buffers[vl] == nil {
		p.buffers[vl] = &buffer{obstacle: obstacle{role: creditLoop}}
		p.buffers[vl].credit.FCCL = buffers.Counter(p.FirstCredit(vl))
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
		b.credit.Spend(units.BlocksOf(bytes, p.Link.CreditBlock))
	}
	p.findObstacle(e)
}

// findObstacle finds why the sender may lack credit: the flow that fills the buffer, or else the credit loop's delay.
func (p *port) findObstacle(e *sim.Event) {
	b := p.buffer(e.VL)
	by, room := obstacle{role: creditLoop}, p.room(e.VL)
	if len(b.holders) > 0 && room <= b.level && room < units.Bytes(sim.CreditLimit)*p.Link.CreditBlock {
		by = obstacle{slices.MaxFunc(b.holders, func(x, y holder) int { return cmp.Compare(x.bytes, y.bytes) }).flow, filledBuffer}
	}
	if by == b.obstacle {
		return
	}
	p.peer.catchUp(e.Cycle)
	b.obstacle = by
	if p.peer.Chip == nil {
		b.past.add(historyEntry{from: e.Cycle, by: by})
	}
}

func leave(subscriptions *[2]subscription) {
	subscriptions[0].leave()
	subscriptions[1].leave()
}

// catchUpFIFO logs the waits of the packets behind a head. It returns the head's place if that is unicast.
func (p *port) catchUpFIFO(now units.Cycle, b *buffer) place {
	cycles := now - b.caughtUp
	b.caughtUp = now
	if b.head == nil {
		return nil
	}
	b.blocked.note(delay{cycles, obstacle{flowOf(&b.head.packet), atHead}, sim.HeadOfLine})
	if b.head.out == nil {
		return nil
	}
	return p.core.atInput(now, b.head.legs[0])
}

// subscribeBehind gives a packet in a FIFO the head's waits if both are for one output, and
// otherwise head-of-line blocking. heads is the head's place, or nil.
func (b *buffer) subscribeBehind(v *visit, heads place) {
	if heads != nil && b.head.out == v.out {
		leave(&v.subscriptions)
		heads.subscribe(&v.subscriptions, &v.forHead)
	} else if v.subscriptions[0].log != &b.blocked {
		leave(&v.subscriptions)
		b.blocked.join(&v.subscriptions[0], &v.forHead)
	}
}

func (p *port) joinFIFO(now units.Cycle, v *visit) {
	b := p.buffer(v.packet.VL)
	b.subscribeBehind(v, p.catchUpFIFO(now, b))
	b.behind = append(b.behind, v)
}

func (p *port) leaveFIFO(now units.Cycle, v *visit) {
	b := p.buffer(v.packet.VL)
	if i := slices.Index(b.behind, v); i >= 0 {
		p.catchUpFIFO(now, b)
		leave(&v.subscriptions)
		b.behind = slices.Delete(b.behind, i, i+1)
	}
}

// setHead gives a FIFO a new head, or none.
func (p *port) setHead(now units.Cycle, b *buffer, head *visit) {
	p.catchUpFIFO(now, b)
	b.head = head
	heads := p.catchUpFIFO(now, b)
	for _, v := range b.behind {
		b.subscribeBehind(v, heads)
	}
}

// reviewFIFOs is for when the place of an input's heads may have changed.
func (p *port) reviewFIFOs(now units.Cycle) {
	for _, b := range p.buffers {
		if b != nil && b.head != nil {
			p.setHead(now, b, b.head)
		}
	}
}

const creditModulus = 2 * buffers.Counter(sim.CreditLimit)

// room returns the free bytes of an input buffer. No event says what a VL has
// borrowed, but it has room for all the credit that it has advertised.
func (p *port) room(vl units.VL) units.Bytes {
	b := p.buffer(vl)
	room := p.Settings.Input[vl] - b.level
	if offered := (b.credit.FCCL - b.credit.FCTBS) % creditModulus; p.Borrows(vl) && offered <= creditModulus/2 {
		room = max(room, units.Bytes(offered)*p.Link.CreditBlock)
	}
	return room
}

// advertise notes an update that the port sends.
func (p *port) advertise(e *sim.Event) {
	if p.Borrows(e.VL) {
		p.buffer(e.VL).credit.FCCL = buffers.Counter(e.FCCL)
		p.findObstacle(e)
	}
}
