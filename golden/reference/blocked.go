package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

func (e *engine) Blocked() (all []sim.Blockage) {
	for _, c := range e.chips {
		each(c.outputs, func(o *output) {
			if int(o.peer.Node) >= len(e.chips) {
				return
			}
			next := e.chips[o.peer.Node].inputs[o.peer.Port-1]
			for _, q := range o.queues {
				if !o.stuck(q) || !o.starved(q) || !next.waitsForGrants(q.vl) {
					continue
				}
				if blockers := next.chip.core.waitsFor(next, q.vl); len(blockers) > 0 {
					all = append(all, sim.Blockage{Output: q.name(), WaitsFor: next.chip.inOrder(blockers)})
				}
			}
		})
	}
	return all
}

func (q *queue) name() sim.Lane { return sim.Lane{End: q.output.End, VL: q.vl} }

// inOrder names some output VLs, each once, in order of port and VL.
func (c *chip) inOrder(queues []*queue) (lanes []sim.Lane) {
	each(c.outputs, func(o *output) {
		for _, q := range o.queues {
			if slices.Contains(queues, q) {
				lanes = append(lanes, q.name())
			}
		}
	})
	return lanes
}

// stuck reports whether the VL holds others up, and only credit can let it send another packet.
func (o *output) stuck(q *queue) bool {
	return q.stalled && o.chip.core.backsUp(q) && (o.vacating == nil || o.vacating.queue != q) &&
		!o.hasLifetime() && o.nextOutage() == units.Never
}

// starved reports whether a stalled VL gets no credit from anything that is under way on its link.
func (o *output) starved(q *queue) bool {
	if slices.ContainsFunc(o.peer.unseen, func(f *flight) bool { return f.packet.VL == q.vl }) {
		return false
	}
	if q.lost > o.peer.byVL[q.vl].repaired {
		return false
	}
	informed := sender{sent: q.sent, limit: o.peer.byVL[q.vl].granted}
	return !informed.hasCredit(q.blocksOf(q.egress[0].packet.Length))
}

// waitsForGrants reports whether a VL's buffer holds packets, none of which leaves without a new transfer.
func (in *input) waitsForGrants(vl units.VL) bool {
	mine := func(r *resident) bool { return r.from == in && r.packet.VL == vl }
	return in.byVL[vl].used > 0 && !slices.ContainsFunc(in.pipeline, mine) &&
		!slices.ContainsFunc(in.chip.transfers, func(t *transfer) bool { return t.after == nil && mine(t.resident) })
}

// requested lists the output VLs that have yet to grant a packet that came in on a VL.
func (in *input) requested(vl units.VL) (queues []*queue) {
	each(in.chip.outputs, func(o *output) {
		for _, q := range o.queues {
			if slices.ContainsFunc(q.waiting, func(pc *packetCopy) bool { return pc.from == in && pc.packet.VL == vl }) {
				queues = append(queues, q)
			}
		}
	})
	return queues
}
