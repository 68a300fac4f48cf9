package analysis

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

func (e contention) words() string {
	from, fares, behind := e.from, gets(e.sender.Entry), queuesBehind(e.figures, e.from)
	title, cause, what := "Contention for outputs", sim.BusyWire, "for their wires"
	switch e.resource {
	case fifoHead:
		title, cause, what = "Head-of-line blocking", sim.HeadOfLine, "behind one bound for another output"
	case crossbarPort:
		title, cause, what = "Crossbar contention", sim.Crossbar, "for the crossbar"
	default:
	}
	waited := func(w result.Wait) string {
		if cause == sim.BusyWire {
			return duration(w.BusyWire + w.VLArbitration + w.NoCredit + w.InModel)
		}
		return duration(byCause(w)[cause])
	}
	who, wait := quoted(from, behind)
	switch busiest := busiestBetweenSwitches(from.Net); {
	case e.figures.Adaptive() && busiest != nil: // nothing records the ways that packets took, so these are the waits of all switches
		return fmt.Sprintf("%s under adaptive routing: packets wait %s a hop for %s, the busiest link between switches is %s full (%s), and %s",
			title, duration(byCause(from.Net.Wait)[cause]), waitedFor[cause], percent(busiest.Busy), endName(busiest), fares)
	case from.Net.IsFabric():
		return fmt.Sprintf("%s: packets from %s wait %s %s while their outputs are %s full, and %s; the root is %s",
			title, from.Node.Name, waited(behind.wait), what, percent(behind.busy), fares, portName(e.at.Port))
	case cause == sim.HeadOfLine:
		return fmt.Sprintf("%s: %s spend %s of their %s in the chip's queues %s, and %s", title, who, waited(wait), duration(wait.Total()), what, fares)
	case cause == sim.Crossbar:
		return fmt.Sprintf("%s: %s wait %s %s%s while their outputs are %s full, and %s",
			title, who, waited(wait), what, whyDatapathIsSlow(e.sender, from), percent(behind.busy), fares)
	}
	return fmt.Sprintf("%s: %s wait %s for wires that are %s full on average, which holds back their senders, and %s",
		title, who, waited(wait), percent(behind.busy), fares)
}

func busiestBetweenSwitches(net *measure.Network) (busiest *measure.Port) {
	for p := range net.SwitchPorts {
		if p.Peer.Node.Switch != nil && (busiest == nil || p.Busy > busiest.Busy) {
			busiest = p
		}
	}
	return busiest
}

// whyDatapathIsSlow says what makes a crossbar or a bus slower than the lane that brings a sender's packets, if anything does.
func whyDatapathIsSlow(s *measure.Sender, in measure.Lane) string {
	w, chip := in.Net.Window, in.Peer.Chip()
	if speedUp := in.WireTime(chip.Datapath) / w.CyclesNS(1); speedUp < fullWire {
		return fmt.Sprintf(", whose datapath has %s of the link's rate,", percent(speedUp))
	}
	if copies := s.Entry.Plan.FanOut(s.Host); copies > 1 && (inputSide{in.Peer.Node.Switch}).serial() {
		return fmt.Sprintf(", which each of their %d copies crosses,", copies)
	}
	if in.Stats().SentPackets == 0 {
		return ""
	}
	length := in.MeanLength()
	crossing, sending := w.CyclesNS(chip.Crossing(length)), in.WireTime(in.Link.WireBytes(length))
	return when(crossing*fullWire > sending,
		fmt.Sprintf(", where a packet of %d B takes whole cycles, %s against %s on the wire,", length, duration(crossing), duration(sending)))
}

// bindingPool says how the shared pools bound the credit that a lane gets, or nothing if they do not.
func bindingPool(l measure.Lane) string {
	input, buffer, limit := l.Far(), farBuffer(l), creditLimit(l)
	reserve, most := input.Settings().Input[l.VL], input.MostInput()
	if most == reserve || reserve >= limit {
		return ""
	}
	switch loan := loanOf(input); {
	case 2*(reserve+units.Bytes(input.Stats().Borrowed)) < min(buffer, limit):
		return fmt.Sprintf("the %s reserve binds, since a VL borrows only for credit that it has lately used", text.ExactSize(reserve))
	case buffer >= limit:
		return ""
	case loan.strands(buffer):
		return fmt.Sprintf("stranded credit binds: other VLs, most of all VL %d of %s, keep %s of the pool as credit that they do not use "+
			"and cannot give back, which leaves it %s to borrow", loan.idlest.VL, portName(loan.idlest.Port), text.RoughSize(loan.stranded), text.RoughSize(loan.available))
	case buffer == most:
		return fmt.Sprintf("the %s reserve and the %s that one VL may borrow bind", text.ExactSize(reserve), text.RoughSize(most-reserve))
	}
	return fmt.Sprintf("the %s reserve binds, with about %s that other VLs leave it to borrow", text.ExactSize(reserve), text.RoughSize(buffer-reserve))
}
