package analysis

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// crosspointCore has a bus for each input and each output, with buffers between them.
type crosspointCore struct{ inputSide }

func (c crosspointCore) addOutputLimits(v *survey, out measure.Lane, all *limits) {
	c.addWriting(v, bus, out, all)
}

func (c crosspointCore) addInputLimits(v *survey, in, worst measure.Lane, all *limits) {
	c.addReading(v, bus, c.crossingAll(in.Port), in, worst, all)
}

// deeperIn adds up, over the lane's outputs, the most that a buffer on the way to one has held.
func (c crosspointCore) deeperIn(v *survey, in measure.Lane) (b backlog) {
	outputs := v.usage.of(in).outputs()
	for _, out := range outputs {
		for _, m := range out.Node.Memories {
			if m.VL == out.VL {
				b.peak += m.Peak
			}
		}
	}
	b.wait = queuesAt(outputs...).wait.Total()
	return b
}

func (crosspointCore) tooSmall(e limited) *finding { return ifFilled(e, sim.CrosspointBuffer) }

// ifFilled names the buffers of one kind on the way to an output, if one of them had no room at times for another of its packets.
func ifFilled(e limited, kind sim.MemoryKind) *finding {
	out := e.at
	for _, m := range out.Node.Memories {
		if m.Kind == kind && m.VL == out.VL && out.Stats().SentPackets > 0 && m.Peak+out.Node.Switch.InCells(out.MeanLength()) > m.Size {
			return found(result.CauseCoreBuffer, smallBuffers{e, m})
		}
	}
	return nil
}
