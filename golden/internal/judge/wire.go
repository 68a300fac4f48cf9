package judge

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

const whatTiming, whyUntimed = "timing on the wire", "lines have no head= and tail="

// wire is one direction of a port's link.
type wire struct {
	busy   units.Tick  // until the last tail
	spaced units.Tick  // the earliest head of the next data packet
	ended  units.Cycle // the last data packet lasted at least until this cycle
}

// occupy judges the times of a packet or an update.
func (w *wire) occupy(port *portmap.Port, e *portEvent) *Violation {
	if e.Timed {
		if v := w.occupyTicks(port, e); v != nil {
			return v
		}
	}
	if e.Kind == sim.CreditOut {
		return nil
	}
	if start, _ := e.start(); has(e.text, trace.Start) && start < w.ended {
		return Violated(RuleWire, "it starts in cycle %d, and the packet before it lasts until cycle %d", start, w.ended)
	}
	w.ended = e.Cycle
	if e.Timed {
		w.ended = (e.Tail - 1).Cycle()
	}
	return nil
}

func (w *wire) occupyTicks(port *portmap.Port, e *portEvent) *Violation {
	length := e.Length
	if e.Kind == sim.CreditOut {
		length = portmap.UpdateLength
	}
	if e.Head < w.busy {
		return Violated(RuleWire, "it starts at tick %d, and the wire is busy until %d", e.Head, w.busy)
	}
	// Head and tail are rounded apart, which can cost a tick.
	if need := port.WireTime(length); e.Tail-e.Head < need-1 {
		return Violated(RuleWire, "it takes %d ticks, and %d bytes need %d on this link", e.Tail-e.Head, length, need)
	}
	w.busy = e.Tail
	if e.Kind == sim.CreditOut {
		return nil
	}
	if e.Head < w.spaced {
		return Violated(RuleWire, "it starts at tick %d, and the link's packet spacing of %d bytes lasts until %d", e.Head, port.Link.PacketSpacing, w.spaced+1)
	}
	w.spaced = e.Head + port.Wire.Time(port.Link.PacketSpacing) - 1
	return nil
}
