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
				if o.stuck(q) && o.starved(q) && next.waitsForGrants(q.vl) {
					all = append(all, sim.Blockage{Output: sim.Lane{End: o.End, VL: q.vl}, WaitsFor: next.requested(q.vl)})
				}
			}
		})
	}
	return all
}

// stuck reports whether only credit can let the VL take or send another packet.
func (o *output) stuck(q *queue) bool {
	return q.stalled && !o.open(q) && (o.vacating == nil || o.vacating.queue != q) &&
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

// waitsForGrants reports whether a VL's buffer holds packets, none of which leaves without a new grant.
func (in *input) waitsForGrants(vl units.VL) bool {
	mine := func(r *resident) bool { return r.from == in && r.packet.VL == vl }
	return in.byVL[vl].used > 0 && !slices.ContainsFunc(in.pipeline, mine) &&
		!slices.ContainsFunc(in.chip.outputs, func(o *output) bool { return o != nil && o.crossing != nil && mine(o.crossing.resident) })
}

// requested lists the output VLs in whose request queues the packets of a VL's buffer are.
func (in *input) requested(vl units.VL) (lanes []sim.Lane) {
	each(in.chip.outputs, func(o *output) {
		for _, q := range o.queues {
			if slices.ContainsFunc(q.requests[in.index], func(t *transfer) bool { return t.packet.VL == vl }) {
				lanes = append(lanes, sim.Lane{End: o.End, VL: q.vl})
			}
		}
	})
	return lanes
}
