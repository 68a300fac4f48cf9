package closedform

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// headerBytes is the length of the LRH, which a switch needs to route a packet.
const headerBytes = 8

// WireTime returns the time that n bytes take at a rate.
func WireTime(n units.Bytes, gbps float64) float64 { return 8 * float64(n) / gbps }

// Wire is what the idle latency of a link depends on.
type Wire struct {
	Gbps    float64
	Framing units.Bytes
	Delay   units.Duration // PHY, FEC and cable
}

// WireOf returns the Wire of a link.
func WireOf(l *sim.Link) Wire { return Wire{l.Rate.Gbps(), l.Framing, l.Delay()} }

// Packet returns the time for which a packet of some length holds the wire.
func (w Wire) Packet(length units.Bytes) float64 { return WireTime(length+w.Framing, w.Gbps) }

// Chip is what the idle latency of a switch depends on.
type Chip struct {
	Clock           units.Frequency
	Datapath        units.Bytes
	StoreAndForward bool

	pipeline, transfers units.Cycle
	cell                units.Bytes
	banks               int // 0 without a shared memory
}

// ChipOf returns the Chip of a switch.
func ChipOf(clock units.Frequency, s *sim.Switch) Chip {
	return Chip{clock, s.Datapath, s.StoreAndForward, s.HeaderToRequest(), s.Organisation.Transfers(), s.Cell, s.Banks}
}

// HeaderToGrant returns L of docs/timing.md, after which an idle chip starts to read a packet from its input buffer.
func (c Chip) HeaderToGrant() units.Cycle { return c.pipeline }

// Crossing returns the cycles for which a packet holds a port of the crossbar, or a bus.
func (c Chip) Crossing(length units.Bytes) units.Cycle {
	return units.Cycle(units.BlocksOf(length, c.Datapath))
}

// Reading returns the cycles that an idle chip takes to read a packet from its input buffer. A shared memory's banks may be slower than the bus.
func (c Chip) Reading(length units.Bytes) units.Cycle {
	if c.banks == 0 {
		return c.Crossing(length)
	}
	return max(c.Crossing(length), units.Cycle(units.BlocksOf(length, c.cell*units.Bytes(c.banks))))
}

func (c Chip) ns(cycles units.Cycle) float64 {
	return float64(cycles) * (float64(units.GHz) / float64(c.Clock))
}

// throughPipeline returns the least time from the arrival of a packet's first bit to the end of the
// pipeline. Under cut-through, that may be before its last bit arrives, by as much as ahead.
func (c Chip) throughPipeline(length units.Bytes, in Wire, ahead float64) float64 {
	if c.StoreAndForward {
		return in.Packet(length) + c.ns(c.HeaderToGrant())
	}
	return max(WireTime(headerBytes, in.Gbps)+c.ns(c.HeaderToGrant()), in.Packet(length)-ahead)
}

// Forwarding returns the least time from the arrival of a packet's first bit to its departure. Each of its transfers adds a cycle.
// Under cut-through, a packet from a slower link waits until it can leave at the faster rate.
// The packet may also wait for a clock edge, which this leaves out.
func (c Chip) Forwarding(length units.Bytes, in, out Wire) float64 {
	return c.throughPipeline(length, in, out.Packet(length)) + c.ns(c.transfers)
}

// ToEngine returns the least time from the arrival of a packet's first bit until the
// aggregation engine can take it, which is no sooner than a cycle after its last bit.
func (c Chip) ToEngine(length units.Bytes, in Wire) float64 {
	return c.throughPipeline(length, in, -c.ns(1))
}

// Path is the way from one host to another: the sender's link, and then each switch with the link that leaves it.
type Path struct {
	First Wire
	Legs  []Leg
	// Interval is the least time from the start of a full packet to that of the next, if the sender is slower than its link.
	Interval float64
	// DrainGbps is the rate at which the receiver takes packets, if that is limited.
	DrainGbps float64
}

// Leg is a switch on a Path, and the link by which the path leaves it.
type Leg struct {
	Chip Chip
	Out  Wire
}

// Message is some packets of equal length, and then a last one.
type Message struct {
	FullPackets            int64
	FullLength, LastLength units.Bytes
}

// Time returns how long a message takes from its first bit to the arrival of
// its last, if only the wires, the pipelines and the rates of its two hosts hold it up.
func (p Path) Time(m Message) units.Duration {
	// first and last are when those packets start on the link that they have come to, delays aside.
	// The full packets are spaced by the slowest link so far.
	in, delays, spacing := p.First, p.First.Delay, max(p.Interval, p.First.Packet(m.FullLength))
	first, last := 0.0, float64(m.FullPackets)*spacing
	for _, leg := range p.Legs {
		first += leg.Chip.Forwarding(m.FullLength, in, leg.Out)
		last += leg.Chip.Forwarding(m.LastLength, in, leg.Out)
		spacing = max(spacing, leg.Out.Packet(m.FullLength))
		if m.FullPackets > 0 {
			last = max(last, first+float64(m.FullPackets-1)*spacing+leg.Out.Packet(m.FullLength))
		}
		in, delays = leg.Out, delays+leg.Out.Delay
	}
	end := last + in.Packet(m.LastLength)
	if p.DrainGbps != 0 {
		if full := WireTime(m.FullLength+in.Framing, p.DrainGbps); m.FullPackets > 0 {
			last = max(last, first+float64(m.FullPackets-1)*max(spacing, full)+full)
		}
		end = max(end, last+WireTime(m.LastLength+in.Framing, p.DrainGbps))
	}
	return units.Duration(math.Round(end*float64(units.Nanosecond))) + delays
}
