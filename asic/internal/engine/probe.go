package engine

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// eventLog holds events until every node has passed their cycle.
type eventLog struct {
	events []model.Event
	order  []int32
}

// flush passes the events on by cycle and node. Each node logged its own in order.
func (l *eventLog) flush(probe model.Probe) {
	l.order = l.order[:0]
	for i := range l.events {
		l.order = append(l.order, int32(i))
	}
	slices.SortFunc(l.order, func(i, j int32) int {
		a, b := &l.events[i], &l.events[j]
		if a.Cycle != b.Cycle {
			return cmp.Compare(a.Cycle, b.Cycle)
		}
		if a.Node != b.Node {
			return cmp.Compare(a.Node, b.Node)
		}
		return cmp.Compare(i, j)
	})
	for _, i := range l.order {
		probe.Observe(&l.events[i])
	}
	l.events = l.events[:0]
}

// event logs an event for the caller to complete before it logs another.
func (p *port) event(now units.Cycle, kind model.Kind, vl units.VL) *model.Event {
	l := &p.shared.log
	l.events = append(l.events, model.Event{Cycle: now, Node: p.at.Node, Port: p.at.Port, Kind: kind, VL: vl})
	return &l.events[len(l.events)-1]
}

func (p *port) packetEvent(now units.Cycle, kind model.Kind, t *transit) *model.Event {
	e := p.event(now, kind, t.VL)
	e.Packet = t.Packet
	return e
}

func (p *port) receiveEvent(now units.Cycle, t *transit) {
	e := p.packetEvent(now, model.Receive, t)
	e.Head, e.Tail, e.Level = t.head, t.tail, p.level(t.VL)
}

// level returns the bytes held in a VL's input buffer, or 0 if there is no such VL.
func (p *port) level(vl units.VL) units.Bytes {
	if !p.operational(vl) {
		return 0
	}
	return p.lane(vl).level()
}
