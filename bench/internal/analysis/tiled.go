package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// tiledCore has the buses of a crosspointCore. But the outputs of a column share a row buffer, and the inputs of a row a column buffer.
type tiledCore struct{ crosspointCore }

// addOutputLimits also covers a row's bus that keeps the turn of a multicast copy, while its row buffer is read for other outputs.
func (c tiledCore) addOutputLimits(v *survey, out measure.Lane, all *limits) {
	c.crosspointCore.addOutputLimits(v, out, all)
	if q := queuesAt(out); v.usage.of(out).multicast > 0 && q.wait.Crossbar > standingQueue*q.packetTime {
		all.add(furtherReads, ratio(q.wait.Crossbar, q.wait.Total()), out, measure.Lane{})
	}
}

func (c tiledCore) addInputLimits(v *survey, in, worst measure.Lane, all *limits) {
	c.crosspointCore.addInputLimits(v, in, worst, all)
	if q := queuesAt(c.sharingRowBuffers(v, in)...); q.wait.RowBlocking > q.packetTime {
		all.add(rowHead, blockedUse, worst, in)
	}
}

// tile returns the row of an input, or the column of an output.
func (c tiledCore) tile(port units.Port) int { return int(port-1) / c.Tiles.Size }

// sharingRowBuffers returns the outputs that a lane's packets reach through the same row buffer as another of its outputs.
func (c tiledCore) sharingRowBuffers(v *survey, in measure.Lane) []measure.Lane {
	type rowBuffer struct {
		column int
		vl     units.VL
	}
	outputs, sharing := v.usage.of(in).outputs(), map[rowBuffer]int{}
	for _, out := range outputs {
		sharing[rowBuffer{c.tile(out.Number), out.VL}]++
	}
	return slices.DeleteFunc(outputs, func(out measure.Lane) bool { return sharing[rowBuffer{c.tile(out.Number), out.VL}] == 1 })
}

// felt allows for two levels of turns: an output's among the rows, and a row's among its inputs.
func (c tiledCore) felt(out *laneUse, in *measure.Port) float64 {
	row, rows, own := c.tile(in.Number), laneUse{feeders: map[int]rate{}}, laneUse{feeders: map[int]rate{}}
	for _, port := range slices.Sorted(maps.Keys(out.feeders)) {
		r, its := out.feeders[port], c.tile(units.Port(port))
		rows.feed(its, r)
		if its == row {
			own.feed(port, r)
		}
	}
	return c.missingTurns(rows.felt(row) - ratio(own.gbps, out.gbps)*(1-own.felt(int(in.Number))))
}

// tooSmall blames the tiles themselves if the packets meet at their row's bus, where no buffer would part them.
func (tiledCore) tooSmall(e limited) *finding {
	if w := queuesBehind(e.figures, e.from).wait; w.RowBlocking > w.Total()/2 && headWaitsForBus(w) {
		return found(result.CauseRowBlocking, blockedRow(e))
	}
	return cmp.Or(ifFilled(e, sim.ColumnBuffer), ifFilled(e, sim.RowBuffer))
}

// headWaitsForBus reports whether the first packet of a row buffer waits for its row's bus, and not for room before a busy output.
// The waits for an output also count the packets that have left the row buffer, hence the weight.
func headWaitsForBus(w result.Wait) bool { return 2*w.Crossbar > w.BusyWire+w.VLArbitration+w.NoCredit }

// behind names the other output of the column whose packets are blocked longest, if that is most of their wait.
func (c tiledCore) behind(out measure.Lane) evidence {
	victim := highest(out.Node.Ports, func(p *measure.Port) float64 {
		q := queuesAt(p.Lane(out.VL))
		if p == out.Port || c.tile(p.Number) != c.tile(out.Number) || q.wait.RowBlocking < max(standingQueue*q.packetTime, q.wait.Total()/2) {
			return 0
		}
		return q.wait.RowBlocking
	})
	if victim == nil {
		return nil
	}
	return blockedColumn{victim.Lane(out.VL)}
}
