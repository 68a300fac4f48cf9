package check

import "github.com/ibchip/ibchip/asic/sim"

// crossbar is the organisation in which one transfer takes a packet from its input buffer to its egress queue.
type crossbar struct{ *builtIn }

func (x crossbar) observe(p *port) {
	if x.event.Kind != sim.Grant {
		x.builtIn.observe(p)
	} else if s := x.granted(); s != nil {
		x.carry(s, s.tail.Edge())
		x.read(x.event.Port, s, x.chip.ReadPorts, x.chip.FanOut && !x.isOverAge(s))
	}
}
