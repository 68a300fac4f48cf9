package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// Blocked implements sim.Engine.
func (e *Engine) Blocked() []sim.Blockage {
	var blocked []sim.Blockage
	moving := map[*chip][]units.VLMask{}
	for _, c := range e.chips {
		if c.cells.unused() {
			continue
		}
		for i := range c.ports {
			out := &c.ports[i]
			for vl := range (out.stalled &^ out.open).All {
				if out.host != nil || out.leavingBytes(e.now-1, vl) != 0 || out.link.troubled && out.trouble.bringsRelief() {
					continue
				}
				next := e.chips[c.peers[i].node]
				in := &next.ports[c.peers[i].index]
				if !out.starved(vl, &in.lane(vl).input) {
					continue
				}
				if moving[next] == nil {
					moving[next] = next.moving()
				}
				if waits := next.waitsOf(in, vl); waits != nil && !moving[next][in.index].Has(vl) {
					blocked = append(blocked, sim.Blockage{Output: sim.Lane{End: out.at, VL: vl}, WaitsFor: waits})
				}
			}
		}
	}
	return blocked
}

// bringsRelief reports whether time alone will empty an output whose link is up.
func (t *trouble) bringsRelief() bool { return t.bounded() || t.failsAt() != units.Never }

// starved reports whether a stalled lane gets no credit until a packet leaves the next switch's buffer.
func (p *switchPort) starved(vl units.VL, receiver *buffers.Input) bool {
	l := p.lane(vl)
	all := buffers.Credit{FCTBS: l.credit.FCTBS, FCCL: receiver.Granted()}
	return all.FCTBS == receiver.ABR() && !all.Covers(l.blocks(p.firstQueued(vl).Length))
}

// moving returns, by input, the VLs whose buffer holds a packet that waits for no output.
func (c *chip) moving() []units.VLMask {
	lanes := make([]units.VLMask, len(c.ports))
	for stage, cell := range c.calendar.cells {
		if stage == requestStage {
			lanes[cell.Value.in] |= cell.Value.VL.Mask()
		}
	}
	for cell := range c.waitingCells {
		lanes[cell.Value.in] |= cell.Value.VL.Mask()
	}
	for i := range c.ports {
		if out := &c.ports[i]; out.crossing.done != units.Never {
			lanes[out.partner] |= out.crossing.vl.Mask()
		}
	}
	return lanes
}

// waitsOf returns the output lanes that an input buffer's packets ask for.
func (c *chip) waitsOf(in *switchPort, vl units.VL) (waits []sim.Lane) {
	for i := range c.ports {
		out := &c.ports[i]
		for outVL := range out.requested.All {
			if !out.output(outVL).requests.Has(int(in.index)) {
				continue
			}
			for cell := range c.voq(out, outVL, in.index).All {
				if cell.Value.VL == vl {
					waits = append(waits, sim.Lane{End: out.at, VL: outVL})
					break
				}
			}
		}
	}
	return waits
}
