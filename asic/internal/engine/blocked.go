package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Blocked implements model.Engine.
func (e *Engine) Blocked() []model.Blockage {
	var blocked []model.Blockage
	e.catchUp()
	for _, c := range e.chips {
		for i := range c.ports {
			out := &c.ports[i]
			for vl := range (out.stalled &^ out.open).All {
				if !out.starved(vl) {
					continue
				}
				next := e.chips[out.peer.at.Node]
				if waits := next.waitsOf(&next.ports[out.peer.index], vl); waits != nil {
					blocked = append(blocked, model.Blockage{Output: model.Lane{End: out.at, VL: vl}, WaitsFor: waits})
				}
			}
		}
	}
	return blocked
}

// starved reports whether a stalled lane gets neither credit nor room until a packet leaves the next switch's buffer.
func (p *switchPort) starved(vl units.VL) bool {
	if p.peer.host != nil || p.vacating.vl == vl && p.vacating.at != units.Never {
		return false
	}
	l, receiver := p.vl(vl), &p.peer.lane(vl).input
	all := buffers.Credit{FCTBS: l.credit.FCTBS, FCCL: receiver.Granted()}
	return all.FCTBS == receiver.ABR() && !all.Covers(l.blocks(l.output.egress.Front().Value.Length))
}

// waitsOf returns the output lanes that an input buffer's packets ask for, or nil if one of them is on the move.
func (c *chip) waitsOf(in *switchPort, vl units.VL) (waits []model.Lane) {
	holds := func(q *queue) bool {
		for cell := range q.All {
			if cell.Value.VL == vl {
				return true
			}
		}
		return false
	}
	if holds(&in.pipeline) {
		return nil
	}
	for cell := range c.waitingCells {
		if cell.Value.in == in.index && cell.Value.VL == vl {
			return nil
		}
	}
	for i := range c.ports {
		out := &c.ports[i]
		if out.state == busy && out.partner == in.index && out.crossing.vl == vl {
			return nil
		}
		for outVL := range out.requested.All {
			if l := &out.vl(outVL).output; l.requests.Has(int(in.index)) && holds(l.voq(in.index)) {
				waits = append(waits, model.Lane{End: out.at, VL: outVL})
			}
		}
	}
	return waits
}
