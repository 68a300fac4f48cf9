package sim

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Stats is what an engine measured. Counters and drops cover the whole run, and
// the rest covers the window. docs/timing.md defines each figure.
type Stats struct {
	Switches    [][]PortStats // by switch; element 0 is port 1
	Hosts       []PortStats
	Pools       []Occupancy       // by switch: what the chip's pool has lent; P99 is not measured
	Memories    [][]MemoryStats   // by switch, in the order of its Memories; nil if no switch has any
	Aggregators []AggregatorStats // by switch; nil if none has an engine
	Hop         *latency.Histogram
	Drops       map[DropKey]DropCount
	LastDrop    units.Cycle
}

// Port returns the figures of the port at one end of a link.
func (s *Stats) Port(e End) *PortStats {
	if host := int(e.Node) - len(s.Switches); host >= 0 {
		return &s.Hosts[host]
	}
	return &s.Switches[e.Node][e.Port-1]
}

// Load implements [LoadMeter].
func (s *Stats) Load(port End, stalls []units.Cycle) (sent units.Bytes) {
	for i, lane := range s.Port(port).Lanes {
		sent += lane.Sent
		if i < len(stalls) {
			stalls[i] = lane.CreditStall
		}
	}
	return sent
}

// MemoryStats is the figures of one entry of a switch's Memories. All bytes are in whole cells.
type MemoryStats struct {
	Mean float64     // of the fullest: the first of those with the greatest mean
	Peak units.Bytes // the greatest of any
	// In and Out are the ports that the fullest serves: the first of them if it serves a row or a column of tiles. The CentralMemory has neither.
	In, Out units.Port
	// Written and Read are what the transfers that started in the window moved, in all of them. A packet that has outlived
	// its lifetime may leave unread. For the CentralMemory they are all that its banks did, in reserves too.
	Written, Read units.Bytes
}

// DropKey sorts dropped packets.
type DropKey struct {
	Flow   uint16
	Reason packet.Drop
}

// DropCount adds up dropped packets.
type DropCount struct {
	Packets int64
	Bytes   units.Bytes
}

// PortStats is one port's figures. A port with no link has no lanes.
type PortStats struct {
	Counters Counters
	Pool     Occupancy   // what the port's pool has lent; P99 is not measured
	Lanes    []LaneStats // the operational data VLs in order, then VL15
}

// Cause is a reason why a packet waits.
type Cause uint8

// The causes of waiting inside a switch.
const (
	NoCredit Cause = iota
	HeadOfLine
	Crossbar // for the core of any organisation, while the egress queue has room
	VLArbitration
	BusyWire
	InModel     // in a Node, whose causes cannot be seen: from the arrival of a packet's tail to its start
	RowBlocking // in a Tiled switch: behind a packet for another output, in a row buffer or on the way to it
	Causes      // how many there are
)

// LaneStats is the figures of one VL of a port. Hosts set only VL, Sent, Idles,
// SentPackets and CreditStall.
type LaneStats struct {
	VL          units.VL
	Input       Occupancy
	Egress      Occupancy   // P99 is not measured; in a SharedMemory switch, it is in whole cells
	Borrowed    float64     // the mean bytes that the input buffer had from the pools
	Sent        units.Bytes // wire bytes of the data packets that started in the window
	Idles       units.Bytes // the part of Sent by which the packet spacing exceeds their lengths and framing
	SentPackets int64
	CreditStall units.Cycle // for which the next packet to send lacked credit
	Rereads     Rereads
	// Wait adds up the cycles that packets waited. HeadOfLine belongs to the port
	// and VL on which they came in, and the rest to those on which they leave.
	Wait [Causes]units.Cycle
}

// Rereads is the transfers out of an input buffer that ended in the window, and left copies of their multicast packet unread.
type Rereads struct {
	Count int64
	Bytes units.Bytes
}

// Occupancy is how full a buffer was at the end of each cycle of the window.
type Occupancy struct {
	Mean      float64 // bytes
	P99, Peak units.Bytes
}

// Counters are a port's counters under perfquery's names. They are 64 bits
// wide and never saturate.
type Counters struct {
	PortXmitData          uint64 // in 4-byte words
	PortRcvData           uint64 // in 4-byte words
	PortXmitPkts          uint64
	PortRcvPkts           uint64
	PortUnicastXmitPkts   uint64
	PortUnicastRcvPkts    uint64
	PortMulticastXmitPkts uint64
	PortMulticastRcvPkts  uint64
	PortXmitWait          uint64 // in cycles

	PortRcvErrors               uint64
	PortRcvRemotePhysicalErrors uint64
	PortRcvSwitchRelayErrors    uint64
	PortXmitDiscards            uint64
	PortXmitConstraintErrors    uint64
	PortRcvConstraintErrors     uint64
	VL15Dropped                 uint64

	PortLocalPhysicalErrors uint64
	PortMalformedPktErrors  uint64
	PortBufferOverrunErrors uint64
	PortDLIDMappingErrors   uint64
	PortVLMappingErrors     uint64
	PortLoopingErrors       uint64
	PortInactiveDiscards    uint64
	PortNeighborMTUDiscards uint64

	// These stay out of JSON while they are 0.
	LinkDownedCounter              uint64 `json:",omitempty"`
	PortSwLifetimeLimitDiscards    uint64 `json:",omitempty"`
	PortSwHOQLifetimeLimitDiscards uint64 `json:",omitempty"`
	// The next are the model's own, and perfquery has no name for them.
	PortRcvBadLinkPkts    uint64 `json:",omitempty"` // damaged credit updates, which PortRcvErrors counts too
	PortRcvRepairedBlocks uint64 `json:",omitempty"` // credit that was lost with a packet, and that an update brought back
	PortXmitReplays       uint64 `json:",omitempty"` // link-level retransmissions
	PortXmitFECNMarks     uint64 `json:",omitempty"`
}
