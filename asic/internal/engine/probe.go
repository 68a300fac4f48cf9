package engine

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// eventLog holds events until every node has passed their cycle.
type eventLog struct {
	events  []sim.Event
	byCycle [][]uint64 // for each cycle of a window: node, then place in events
}

// flushEvents gives the probe the events of all workers.
func (e *Engine) flushEvents() {
	first := &e.workers[0].log
	for _, w := range e.workers[1:] {
		first.events, w.log.events = append(first.events, w.log.events...), w.log.events[:0]
	}
	first.flush(e.probe)
}

// flush passes the events on by cycle and node. Each node logged its own in order.
func (l *eventLog) flush(probe sim.Probe) {
	first, last := units.Never, units.Cycle(0)
	for i := range l.events {
		first, last = min(first, l.events[i].Cycle), max(last, l.events[i].Cycle)
	}
	for units.Cycle(len(l.byCycle)) <= last-first {
		l.byCycle = append(l.byCycle, nil)
	}
	for i := range l.events {
		e := &l.events[i]
		keys := &l.byCycle[e.Cycle-first]
		*keys = append(*keys, uint64(e.Node)<<32|uint64(i))
	}
	for cycle := first; cycle <= last; cycle++ {
		keys := &l.byCycle[cycle-first]
		if len(*keys) > 1 {
			slices.Sort(*keys)
		}
		for _, key := range *keys {
			probe.Observe(&l.events[uint32(key)])
		}
		*keys = (*keys)[:0]
	}
	l.events = l.events[:0]
}

// event logs an event for the caller to complete before it logs another.
func (p *port) event(now units.Cycle, kind sim.Kind, vl units.VL) *sim.Event {
	l := &p.chip.worker.log
	l.events = append(l.events, sim.Event{Cycle: now, Node: p.at.Node, Port: p.at.Port, Kind: kind, VL: vl})
	return &l.events[len(l.events)-1]
}

func (p *port) packetEvent(now units.Cycle, kind sim.Kind, t *transit) *sim.Event {
	e := p.event(now, kind, t.VL)
	e.Packet = t.Packet
	return e
}

func (p *port) receiveEvent(now units.Cycle, t *transit, head units.Tick) {
	e := p.packetEvent(now, sim.Receive, t)
	e.Head, e.Tail, e.Level = head, t.tail, p.level(t.VL)
}

// transmitEvent is for a packet that has the far end's times already.
func (p *port) transmitEvent(now units.Cycle, t *transit) {
	e := p.packetEvent(now, sim.Transmit, t)
	e.Head, e.Tail = t.head-p.link.delay, t.tail-p.link.delay
	if t.VL != units.VL15 && p.vls.Has(t.VL) {
		credit := p.lane(t.VL).credit
		e.FCTBS, e.FCCL = uint16(credit.FCTBS), uint16(credit.FCCL)
	}
}

func (p *port) creditInEvent(now units.Cycle, u credit, repaired units.Blocks) {
	e := p.event(now, sim.CreditIn, u.vl)
	e.FCCL, e.Level = uint16(u.fccl), units.Bytes(repaired)<<p.link.blockShift
	if u.damaged {
		e.Reason = packet.DropBadCRC
	}
}

// level returns the bytes held in a VL's input buffer, or 0 if there is no such VL.
func (p *port) level(vl units.VL) units.Bytes {
	if !p.vls.Has(vl) {
		return 0
	}
	return p.lane(vl).level()
}
