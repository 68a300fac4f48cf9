// Package sim is the contract between a simulation and its parts: the network
// to simulate, its nodes, the events that a probe sees, and the figures that come back.
// It holds no timing rule; docs/timing.md states those.
package sim

import (
	"encoding/json"
	"slices"

	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of the model.
const (
	MinPorts        = 2
	MaxPorts        = crossbar.MaxPorts
	MaxDataVLs      = 15
	MaxIterations   = crossbar.MaxIterations
	MaxReadPorts    = 16
	MaxPipeline     = units.Cycle(100_000)
	MaxDatapath     = 64 * units.KiB
	MaxBuffer       = 128 * units.MiB // per port and VL
	MinClock        = 10 * units.MHz
	MaxClock        = 20 * units.GHz
	MinCreditBlock  = units.Bytes(64) // a power of two, like MaxCreditBlock
	MaxCreditBlock  = 64 * units.KiB
	MinUpdateBlocks = units.Blocks(4)
	MaxFraming      = units.Bytes(256)
	MaxVLArbEntries = 64
	// CreditLimit is the most blocks that a receiver can have outstanding on a VL.
	CreditLimit = buffers.CreditLimit
	// MaxOverhead is the most that headers and CRCs can add to an MTU of payload.
	MaxOverhead = units.Bytes(126)
	// MaxPacket is the longest packet that PktLen can describe.
	MaxPacket = units.Bytes(4*2047 + 2)
)

// Network is switches and hosts joined by links. An engine never changes it.
type Network struct {
	Clock    units.Frequency
	Seed     uint64
	Switches []Switch
	Hosts    []Host
	Links    []Link
	Outages  []Outage // those of one link in order, with time between them
}

// NodeID numbers the switches from 0, and the hosts after them.
type NodeID int32

// HostNode returns the node of host h.
func (n *Network) HostNode(h int) NodeID { return NodeID(len(n.Switches) + h) }

// IsSwitch reports whether node is a switch.
func (n *Network) IsSwitch(node NodeID) bool { return int(node) < len(n.Switches) }

// Name returns the name of a node.
func (n *Network) Name(node NodeID) string {
	if n.IsSwitch(node) {
		return n.Switches[node].Name
	}
	return n.Hosts[int(node)-len(n.Switches)].Name
}

// Settings returns the settings of the port at one end of a link.
func (n *Network) Settings(e End) *PortSettings {
	if n.IsSwitch(e.Node) {
		return n.Switches[e.Node].Ports[e.Port-1]
	}
	return n.Hosts[int(e.Node)-len(n.Switches)].Port
}

// Switch is one chip.
type Switch struct {
	Name            string
	Tier            string          // such as "leaf"; for reports alone
	Model           string          // the name of a registered node that stands in for the built-in chip, or ""
	Params          json.RawMessage // for that node; nil if the scenario gives none
	StandIn         NewNode         // makes the node, if Model is no registered one
	Organisation    Organisation
	Datapath        units.Bytes // per crossbar port or bus, and cycle
	Pipeline        units.Cycle // from header to request
	StoreAndForward bool
	FIFO            bool // one queue per input and VL, not one per output

	// Of a FlatCrossbar.
	Allocator  Allocator
	Iterations int
	ReadPorts  int
	FanOut     bool // one read of a multicast packet feeds all its outputs that are free

	// Of the other organisations.
	Tiles      Tiles
	Crosspoint Sizes
	Memory     Pool        // what the egress queues borrow beyond their own size, which is then their reserve
	Banks      int         // of that memory
	Cell       units.Bytes // packets take whole cells of these memories

	Shared     Pool                       // for the input buffers of all ports
	Ports      []*PortSettings            // element 0 is port 1; ports may share settings
	Aggregator *Aggregator                // nil if no tree can use the switch
	LFT        []units.Port               // by DLID; beyond its end there is no route
	MFT        map[units.LID][]units.Port // each list in ascending order
	Adaptive   Adaptive
	Reroutes   []Reroute // in order; at most MaxReroutes
}

// PortSettings is the memory and the tables of one port. A size is 0 for a
// data VL that the port lacks. A host has no egress queues.
type PortSettings struct {
	Input  [16]units.Bytes // by VL, VL15 included
	Egress [16]units.Bytes // by VL, VL15 included
	Shared Pool            // for the data VLs' input buffers, which Input then reserves
	SL2VL  [16]units.VL    // for packets that leave by this port
	VLArb  VLArb
	PKeys  []uint16 // the partitions that a switch port lets pass, or that a host accepts; nil for any

	SL2VLFrom  map[units.Port][16]units.VL // in place of SL2VL, for packets from some inputs; 0 is the switch itself
	Unenforced Directions                  // in which a switch port ignores its PKeys

	Lifetimes Lifetimes // of a switch output
	Marking   Marking   // likewise

	Replay units.Bytes // the buffer of link-level retransmission: it counts as memory, and bounds nothing
}

// VL returns the VL on which data packets of an SL leave by this port, if they came in by another.
// VL15, like a VL that the link lacks, means that they are dropped.
func (s *PortSettings) VL(in units.Port, sl units.SL) units.VL {
	if s.SL2VLFrom != nil {
		if table, own := s.SL2VLFrom[in]; own {
			return table[sl&15]
		}
	}
	return s.SL2VL[sl&15]
}

// MapsByInput reports whether the VL at some output depends on a packet's input.
func (s *Switch) MapsByInput() bool {
	return slices.ContainsFunc(s.Ports, func(p *PortSettings) bool { return len(p.SL2VLFrom) != 0 })
}

// The settings of the blocks that a switch is made of.
type (
	// Pool is memory that data VLs borrow beyond their reserve. The zero value is no pool.
	Pool = buffers.SharedConfig
	// VLArb is a port's pair of VL arbitration tables.
	VLArb = crossbar.Tables
	// VLWeight is an entry of an arbitration table.
	VLWeight = crossbar.Entry
	// Allocator names a switch allocator.
	Allocator = crossbar.Algorithm
)

// The built-in allocators.
const (
	ISLIP       = crossbar.ISLIP
	PIM         = crossbar.PIM
	Wavefront   = crossbar.Wavefront
	OldestFirst = crossbar.OldestFirst
)

// Limits of a Pool.
const (
	AlphaOne = buffers.AlphaOne
	MaxAlpha = 1024 * AlphaOne
	MaxPool  = 4 * units.GiB
)

// Host is an adapter with one port, which is port 1 and is cabled to a switch.
type Host struct {
	Name     string
	LID      units.LID
	Port     *PortSettings
	Drain    units.Rate // at which it empties its receive buffer; the zero value keeps up with the link
	Withhold []Withhold
	Pauses   []Interval // in which it takes nothing from that buffer; in order, with time between them

	IgnoresCredit bool // with some of its packets, so that sending may bring a keep-alive forward. An OpenLoop endpoint must say so
}

// Withhold stops a host's credit updates for some VLs in cycles [From, Until).
type Withhold struct {
	VLs         units.VLMask
	From, Until units.Cycle
}

// End is one end of a link.
type End struct {
	Node NodeID
	Port units.Port
}

// Link is a cable with its two PHYs, the same in both directions.
type Link struct {
	Ends          [2]End
	Rate          units.Rate  // data rate, after line code and FEC
	Framing       units.Bytes // wire bytes that each packet takes beyond its length
	PacketSpacing units.Bytes // the least from one data packet's start to the next; 0 for none
	Cable         units.Duration
	PHY           units.Duration // transmit plus receive
	FEC           units.Duration // spent in the receiver
	VLs           int            // operational data VLs
	MTU           units.Bytes
	CreditBlock   units.Bytes
	UpdateBlocks  units.Blocks
	UpdateTimeout units.Duration
	Errors        Errors
}

// WireBytes returns what a data packet takes of the link's capacity: its length and framing, or the packet spacing if that is more.
func (l *Link) WireBytes(length units.Bytes) units.Bytes {
	return max(length+l.Framing, l.PacketSpacing)
}

// TransmitLatency is the time from the core to the transmitter's pins.
func (l *Link) TransmitLatency() units.Duration { return l.PHY / 2 }

// ReceiveLatency is the time from the receiver's pins to the core.
func (l *Link) ReceiveLatency() units.Duration { return l.PHY - l.PHY/2 + l.FEC }

// Delay is the time from one core to the other.
func (l *Link) Delay() units.Duration { return l.PHY + l.FEC + l.Cable }
