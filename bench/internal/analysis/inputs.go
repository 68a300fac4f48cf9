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

// inputSide is what all built-in cores have: input buffers, their queues, and a datapath that reads them.
type inputSide struct{ *sim.Switch }

// addReading adds the datapath by which a lane's packets leave their input buffer, given the share
// of the window for which one read of each holds it. It also adds the FIFO in which they may wait.
func (c inputSide) addReading(v *survey, r resource, reading float64, in, worst measure.Lane, all *limits) {
	use := v.usage.of(in)
	var copies float64
	for _, out := range use.outputs() {
		copies += ratio(use.next[out].packets, use.packets)
	}
	w := queuesAt(use.outputs()...).wait
	inUse := func(reads float64) float64 {
		return v.whileHeld(in, reading*reads*v.passed(in)) * v.awaited(in, w.Crossbar, w)
	}
	if c.serial() {
		all.add(r, inUse(max(1, copies)), worst, in)
	} else {
		all.add(r, inUse(1), worst, in)
		if rereads := in.Far().Stats().Rereads; rereads.Count > 0 {
			// An input also rereads for outputs that are full. That holds nothing back, so only the wait while they have room counts.
			reads := 1 + ratio(float64(rereads.Bytes), float64(in.Stats().Sent))
			all.add(furtherReads, inUse(reads)*ratio(w.Crossbar, w.Total()), worst, in)
		}
	}
	if in.HeadOfLineWait() > in.PacketTime() {
		all.add(fifoHead, blockedUse, worst, in)
	}
}

// serial reports whether each copy of a multicast packet takes a read of its own.
func (c inputSide) serial() bool { return c.Organisation == sim.FlatCrossbar && !c.FanOut }

func (c inputSide) felt(out *laneUse, in *measure.Port) float64 {
	return c.missingTurns(out.felt(int(in.Number)))
}

// missingTurns returns what an input feels of an output, given what it would under fair turns.
func (c inputSide) missingTurns(fair float64) float64 {
	if c.FIFO { // only its head asks, so it misses turns at an output that does hold it back
		return (1 + fair) / 2
	}
	return fair
}

func (inputSide) buffer(in measure.Lane) units.Bytes {
	return in.Peer.Settings().Input[in.VL] + loanOf(in.Far()).available
}

// idleStay counts the time that a slow datapath adds as waiting, so that the datapath is blamed for it and not the credit loop.
func (inputSide) idleStay(in measure.Lane) float64 {
	idle := idleLoop(in)
	return idle.Stay - max(0, in.Net.Window.CyclesNS(in.Peer.Chip().Reading(idle.Length))-idle.PacketNS)
}

func (inputSide) deeperIn(*survey, measure.Lane) backlog { return backlog{} }

func (inputSide) tooSmall(limited) *finding { return nil }

func (inputSide) behind(measure.Lane) evidence { return nil }

// crossing returns the share of the window for which a lane's packets hold a port of the crossbar, or a bus.
func (c inputSide) crossing(l measure.Lane) float64 {
	packets, w := units.Cycle(l.Stats().SentPackets), l.Net.Window
	if packets == 0 {
		return 0
	}
	return w.Share(packets * closedform.ChipOf(w.Clock, c.Switch).Crossing(l.MeanLength()))
}

// crossingAll is the same for all VLs of a port.
func (c inputSide) crossingAll(p *measure.Port) (share float64) {
	for l := range p.Lanes {
		share += c.crossing(l)
	}
	return share
}

// addWriting adds the datapath by which packets reach an egress queue.
func (c inputSide) addWriting(v *survey, r resource, out measure.Lane, all *limits) {
	w := queuesAt(out).wait
	all.add(r, v.whileHeld(out, v.shared(out, c.crossing))*v.awaited(out, w.Crossbar, w), out, measure.Lane{})
}
