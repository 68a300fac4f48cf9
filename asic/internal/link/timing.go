package link

import (
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	lrhBytes     = units.Bytes(8)
	controlBytes = units.Bytes(6)
)

// Timing is a link's settings in the clock's units. Ports on like links share one, and nobody changes it.
type Timing struct {
	Delay   units.Tick // from one core to the other
	Header  units.Tick // for the LRH to arrive
	Framing units.Bytes
	Longest units.Bytes // the longest packet that the MTU allows

	unspaced units.Bytes // the shortest packet that no idles follow

	ReceiveLatency, TransmitLatency units.Tick // between the pins and the core

	idle          serdes.Wire
	updateTimeout units.Cycle
	config        sim.Link
}

// NewTiming converts a link's settings.
func NewTiming(l sim.Link, clock units.Frequency) *Timing {
	wire := serdes.NewWire(l.Rate, clock)
	return &Timing{
		Delay: clock.Ticks(l.Delay()), Header: wire.Time(lrhBytes), Framing: l.Framing, Longest: l.MTU + sim.MaxOverhead,
		ReceiveLatency: clock.Ticks(l.ReceiveLatency()), TransmitLatency: clock.Ticks(l.TransmitLatency()),
		unspaced: l.PacketSpacing - l.Framing, idle: wire, updateTimeout: clock.Cycles(l.UpdateTimeout), config: l,
	}
}

// VLs returns the number of operational data VLs.
func (t *Timing) VLs() int { return t.config.VLs }

// WireTime returns the time for which a packet holds the wire.
func (t *Timing) WireTime(length units.Bytes) units.Tick { return t.idle.Time(length + t.Framing) }

// RoundTrip returns the cycles in which the credit for a packet comes back, if the far end lets the packet go at once.
func (t *Timing) RoundTrip() units.Cycle {
	return 2*t.Delay.Edge() + t.WireTime(t.Longest).Edge() + t.updateTimeout
}

// LookAhead returns a bound: what is sent in one cycle is seen no fewer cycles later. On a long
// cable it is less than the delay. More would gain nothing, and put packets beyond the calendar's horizon.
func (t *Timing) LookAhead() units.Cycle { return min(t.Delay.Cycle()+1, kernel.Horizon/4) }

// TimersWithinHorizon reports whether a port's flow-control timers are short enough for the calendar to keep exactly.
func (t *Timing) TimersWithinHorizon() bool {
	errors := &t.config.Errors // a switch sends no keep-alives without them
	return t.updateTimeout < kernel.Horizon && (errors.Unit == 0 || errors.KeepAlive < kernel.Horizon)
}
