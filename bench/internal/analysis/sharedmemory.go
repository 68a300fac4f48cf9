package analysis

import (
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// sharedMemoryCore has a bus from each input to the banks of one memory, in which the egress queues lie.
type sharedMemoryCore struct{ inputSide }

func (sharedMemoryCore) addOutputLimits(v *survey, out measure.Lane, all *limits) {
	all.add(memoryBanks, v.whileHeld(out, out.Net.Banks(out.Node).Utilization()), out, measure.Lane{})
}

func (c sharedMemoryCore) addInputLimits(v *survey, in, worst measure.Lane, all *limits) {
	c.addReading(v, bus, c.crossingAll(in.Port), in, worst, all)
}

func (sharedMemoryCore) deeperIn(v *survey, in measure.Lane) (b backlog) {
	outputs := v.usage.of(in).outputs()
	for _, out := range outputs {
		b.peak += out.Stats().Egress.Peak
	}
	b.wait = queuesAt(outputs...).wait.Total()
	return b
}

// tooSmall blames the memory if packets wait at the input, since only a queue that may borrow no more leaves them there.
func (sharedMemoryCore) tooSmall(e limited) *finding {
	if e.from.Stats().SentPackets > 0 && inputWait(e.from) > e.from.PacketTime() {
		return found(result.CauseSharedMemory, shortOfMemory(e))
	}
	return nil
}

func (sharedMemoryCore) behind(out measure.Lane) evidence {
	if out.Stats().Egress.Peak <= out.Node.Switch.EgressReserve(out.Settings(), out.VL) {
		return nil
	}
	return longQueue{out}
}
