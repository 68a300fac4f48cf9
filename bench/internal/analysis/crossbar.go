package analysis

import "github.com/ibchip/ibchip/bench/internal/measure"

// crossbarCore is the core with input buffers, one crossbar and egress queues.
type crossbarCore struct{ inputSide }

func (c crossbarCore) addOutputLimits(v *survey, out measure.Lane, all *limits) {
	c.addWriting(v, crossbarPort, out, all)
}

func (c crossbarCore) addInputLimits(v *survey, in, worst measure.Lane, all *limits) {
	reading := c.crossingAll(in.Port) / float64(c.ReadPorts)
	if c.FIFO { // its head crosses alone
		reading = max(reading, c.crossing(in))
	}
	c.addReading(v, crossbarPort, reading, in, worst, all)
}
