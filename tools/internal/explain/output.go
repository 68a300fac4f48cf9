package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	updateLength = units.Bytes(6)
	vl15MTU      = units.Bytes(256)
)

// port mirrors one end of a link, as far as its events and docs/timing.md give it away.
type port struct {
	at       sim.End
	chip     *sim.Switch // nil at a host
	link     *sim.Link
	settings *sim.PortSettings
	peer     *port
	outages  []sim.Interval
	input

	wire    serdes.Wire
	flying  []*visit // on the wire to the peer, in order
	lanes   [16]*lane
	settled units.Cycle // earlier cycles are in the ledgers

	waited   units.VLMask // lanes that may have a seat in a ledger
	queued   units.VLMask // lanes with a packet in the egress queue
	stalled  units.VLMask
	lastVL   units.VL
	onWire   obstacle
	crossing transfer
	entering *leg // granted, and not yet in its egress queue
	expiring *leg // granted over age, so it is the next to be discarded

	depth depth

	sends, credits history // of a host
}

// lane is one VL of an output.
type lane struct {
	credit  buffers.Credit
	room    buffers.Egress
	served  bool
	granted flow // the latest
	egress  []*leg

	atEgress, atInputs ledger
	idle               units.Cycle // for which it was open and the output took nothing; inputs say why
}

// transfer is a packet on its way through the crossbar.
type transfer struct {
	flow flow
	done units.Cycle
}

func (p *port) operational(vl units.VL) bool { return vl == units.VL15 || int(vl) < p.link.VLs }

func (p *port) longest(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return vl15MTU + sim.MaxOverhead
	}
	return p.link.MTU + sim.MaxOverhead
}

func (p *port) wireCycles(length units.Bytes) units.Cycle {
	return p.wire.Time(length + p.link.Framing).Edge()
}

func (p *port) lane(vl units.VL) *lane {
	if p.lanes[vl] == nil {
		lists := func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 }
		tables := &p.settings.VLArb
		p.lanes[vl] = &lane{
			room:   buffers.NewEgress(p.settings.Egress[vl], p.longest(vl)),
			served: vl == units.VL15 || slices.ContainsFunc(tables.High, lists) || slices.ContainsFunc(tables.Low, lists),
			credit: buffers.Credit{
				FCCL: buffers.Counter(min(p.peer.settings.Input[vl]/p.link.CreditBlock, units.Bytes(sim.CreditLimit))),
			},
		}
	}
	return p.lanes[vl]
}

// settle notes the waits for a switch's output in the cycles before now, and lets in a packet
// that is due. It must be called before anything changes that a cause or an obstacle depends on.
func (p *port) settle(now units.Cycle) {
	for p.chip != nil {
		if l := p.entering; l != nil && l.queuedAt <= p.settled {
			p.enqueue(l)
			p.entering = nil
		}
		if p.settled >= now {
			return
		}
		until := now
		if free := p.wire.Free().Cycle(); free > p.settled {
			until = min(until, free)
		} else {
			// The wire was left free, so no queued packet had credit.
			p.stalled = p.queued
		}
		if outage := sim.Upcoming(p.outages, p.settled); outage.From > p.settled {
			until = min(until, outage.From)
		} else {
			p.stalled = 0
		}
		if p.entering != nil {
			until = min(until, p.entering.queuedAt)
		}
		if p.crossing.done > p.settled {
			until = min(until, p.crossing.done)
		}
		for vl := range p.waited.All {
			p.charge(vl, until-p.settled)
		}
		p.settled = until
	}
}

// enqueue puts a packet in the egress queue of a settled output.
func (p *port) enqueue(l *leg) {
	lane := p.lane(l.vl)
	lane.egress = append(lane.egress, l)
	lane.atEgress.join(&l.seats[0], &l.forWire)
	p.queued, p.waited = p.queued|l.vl.Mask(), p.waited|l.vl.Mask()
}

func (p *port) charge(vl units.VL, cycles units.Cycle) {
	l := p.lanes[vl]
	if len(l.atEgress.seats)+len(l.atInputs.seats) == 0 {
		p.waited &^= vl.Mask()
		return
	}
	s := share{cycles, p.onWire, sim.BusyWire}
	if p.lastVL != vl {
		s.cause = sim.VLArbitration
	}
	switch {
	case p.stalled.Has(vl):
		s.cause, s.by = sim.NoCredit, p.peer.buffer(vl).obstacle
	case !l.served:
		s.by = obstacle{role: noTableEntry}
	case p.wire.Free().Cycle() <= p.settled:
		s.by = obstacle{l.granted, heldOutput}
	}
	l.atEgress.note(s)
	switch {
	case !l.served || !l.room.Open():
		l.atInputs.note(s)
	case p.crossing.done > p.settled:
		l.atInputs.note(share{cycles, obstacle{p.crossing.flow, heldOutput}, sim.Crossbar})
	default:
		l.idle += cycles
	}
}

// arbitrate finds the stalled lanes, just before a data packet is sent.
func (p *port) arbitrate() {
	p.stalled = 0
	for vl := range p.queued.All {
		l := p.lanes[vl]
		if !l.credit.Covers(units.BlocksOf(l.egress[0].from.packet.Length, p.link.CreditBlock)) {
			p.stalled |= vl.Mask()
		}
	}
}

// occupy puts a packet on the wire. Events round its end, which is not enough to tell when the wire is free.
// It returns the time that replays added.
func (p *port) occupy(e *sim.Event, length units.Bytes, by obstacle) (replays units.Tick) {
	if _, tail := p.wire.Send(e.Cycle.Tick(), length+p.link.Framing); e.Tail > tail {
		replays = e.Tail - tail
		p.wire.Hold(replays)
	}
	p.onWire = by
	if p.chip == nil {
		p.remember(e)
	}
	return replays
}

// dequeue takes the packet that a switch sends from its egress queue.
func (p *port) dequeue(e *sim.Event) *leg {
	lane := p.lane(e.VL)
	if e.VL != units.VL15 {
		p.arbitrate()
		lane.credit.FCTBS = buffers.Counter(e.FCTBS)
	}
	p.lastVL = e.VL
	return p.takeFirst(e.VL)
}

func (p *port) takeFirst(vl units.VL) *leg {
	lane := p.lane(vl)
	l := pop(&lane.egress)
	if len(lane.egress) == 0 {
		p.queued &^= vl.Mask()
	}
	l.seats[0].leave()
	l.from.uncount()
	return l
}

func (l *lane) setLevel(level units.Bytes) {
	l.room.Vacate(l.room.Used())
	l.room.Take(level)
}

func pop[T any](queue *[]*T) *T {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}
