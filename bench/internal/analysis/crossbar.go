package analysis

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// blockedUse stands for the use of a FIFO in which packets are blocked. It has no capacity of its own:
// lifting it gives what the next resource has to spare, so that one is named if it has little.
const blockedUse = 0.81

// crossbarCore is the core with input buffers, one crossbar and egress queues.
type crossbarCore struct{ *sim.Switch }

func (c crossbarCore) addOutputLimits(v *survey, out measure.Lane, all *limits) {
	w := queuesAt(out).wait
	all.add(crossbarPort, v.whileHeld(out, v.shared(out, c.crossing))*v.awaited(out, w.Crossbar, w), out, measure.Lane{})
}

func (c crossbarCore) addInputLimits(v *survey, in, worst measure.Lane, all *limits) {
	use := v.usage.of(in)
	var copies, reading float64
	for _, out := range use.outputs() {
		copies += ratio(use.next[out].packets, use.packets)
	}
	for l := range in.Lanes {
		reading += c.crossing(l) / float64(c.ReadPorts)
	}
	if c.FIFO { // its head crosses alone
		reading = max(reading, c.crossing(in))
	}
	w := queuesAt(use.outputs()...).wait
	all.add(crossbarPort, v.whileHeld(in, reading*max(1, copies)*v.passed(in))*v.awaited(in, w.Crossbar, w), worst, in)
	if in.HeadOfLineWait() > in.PacketTime() {
		all.add(fifoHead, blockedUse, worst, in)
	}
}

func (c crossbarCore) felt(fair float64) float64 {
	if c.FIFO { // only its head asks, so it misses turns at an output that does hold it back
		return (1 + fair) / 2
	}
	return fair
}

func (crossbarCore) buffer(in measure.Lane) units.Bytes {
	return in.Peer.Settings().Input[in.VL] + loanOf(in.Far()).available
}

// idleStay counts the time that a slow crossbar adds as waiting, so that the crossbar is blamed for it and not the credit loop.
func (crossbarCore) idleStay(in measure.Lane) float64 {
	idle := idleLoop(in)
	return idle.Stay - max(0, in.Net.Window.CyclesNS(in.Peer.Chip().Crossing(idle.Length))-idle.PacketNS)
}

// crossing returns the share of the window for which a lane's packets hold a port of the crossbar.
func (c crossbarCore) crossing(l measure.Lane) float64 {
	packets, w := units.Cycle(l.Stats().SentPackets), l.Net.Window
	if packets == 0 {
		return 0
	}
	return w.Share(packets * closedform.ChipOf(w.Clock, c.Switch).Crossing(l.MeanLength()))
}
