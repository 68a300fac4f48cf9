package sim

import (
	"iter"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Offer is what a host has ready to send.
type Offer struct {
	Ready  units.VLMask // VLs with a packet
	Forced units.VLMask // those of them whose packet has the IgnoreCredit flag
	// OpenLoop says, once and for all, that Deliver changes nothing that the host sends.
	// An engine may then call it early, but still in order and for no cycle beyond the end of RunTo.
	OpenLoop bool
	Next     units.Cycle     // time alone changes nothing before this cycle, which may be units.Never
	Length   [16]units.Bytes // of the next packet on each ready VL
}

// Endpoint is a host above its link layer. It keeps its Offer current in each
// call. What it offers in a cycle depends on the cycle and on the calls of Take
// and Deliver, never on when or how often Advance was called. Advance may also
// change or withdraw a packet that is on offer.
type Endpoint interface {
	// Offer returns the same pointer every time.
	Offer() *Offer
	// Advance brings the offer up to cycle now, and leaves Offer.Next after now.
	// An engine calls it before it reads the offer in a cycle at or after Offer.Next.
	Advance(now units.Cycle)
	// Take sets every field of p to the packet offered on vl, whose first bit
	// leaves at start, within cycle now. Offer.Next is after now when it returns.
	Take(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet)
	// Deliver hands over a good packet whose last byte left the receive buffer
	// at time at; now is at.Edge(). It may only lower Offer.Next, to now at the
	// earliest. p is valid during the call.
	Deliver(now units.Cycle, at units.Tick, p *packet.Packet)
}

// Prefetcher is an Endpoint that can load its state into the processor's cache.
// An engine may call it before it runs the hosts of a switch, one after another.
type Prefetcher interface{ Prefetch() }

// Setup is all that an engine needs for a run.
type Setup struct {
	Network   *Network
	Endpoints []Endpoint // by host
	Probe     Probe      // nil for none
	// WakeAll makes an engine that skips idle cycles visit every block on every
	// cycle. No result may change.
	WakeAll bool
	// Workers is given to Network.Split. An engine may call the endpoints of
	// different workers at the same time. No result may change.
	Workers int
	// Fail is told when a Node has failed. RunTo then returns as usual, but the figures mean nothing. Without it, RunTo panics.
	Fail func(error)
}

// NewEngine makes an engine at cycle 0, with every link up and its credit advertised.
type NewEngine func(Setup) (Engine, error)

// Lane is one VL of a port.
type Lane struct {
	End
	VL units.VL
}

// Blockage is a switch output that cannot send again until one of some outputs of the next switch does.
type Blockage struct {
	Output   Lane
	WaitsFor []Lane // in order of port and VL; never empty
}

// Sleeper is an Engine that knows a cycle before which nothing will change, unless a host is woken.
type Sleeper interface{ NextWake() units.Cycle }

// LoadMeter is an Engine that can tell a port's load at far less cost than Stats.
type LoadMeter interface {
	// Load returns the Sent of all lanes of a cabled port, and sets stalls to the CreditStall of its first data VLs.
	Load(port End, stalls []units.Cycle) units.Bytes
}

// Engine clocks a network.
type Engine interface {
	// RunTo simulates every cycle before end that has not been simulated.
	RunTo(end units.Cycle)
	// WakeHost says that a host's offer has changed since the last call of RunTo.
	WakeHost(host int)
	// ResetTree has every aggregation engine of a tree forget its segments in the next
	// cycle to be simulated, and expect the number first on each branch.
	ResetTree(tree uint16, first int64)
	// LostSegments returns those of the trees since the last call, in any order.
	LostSegments() []LostSegment
	// Quiet reports that nothing more will happen, however long the run goes on.
	// Packets may still be in flight: they are then stuck.
	Quiet() bool
	// StartWindow starts the measured window at the next cycle to be simulated.
	// Until it is called the window starts at cycle 0.
	StartWindow()
	// Stats returns the figures so far, without changing the run. The window is
	// taken to end before cycle end, which may lie in the past if no packet has
	// been in the network since.
	Stats(end units.Cycle) *Stats
	// Drops returns the Drops of Stats, at far less cost.
	Drops() map[DropKey]DropCount
	// Blocked returns the blocked outputs, as docs/timing.md defines them, in order
	// of node, port and VL. It does not change the run.
	Blocked() []Blockage
	// InFlight yields each packet that was sent and is not yet delivered or
	// dropped. A multicast packet is yielded once for each copy made so far.
	InFlight() iter.Seq[*packet.Packet]
}
