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
	Aggregators []AggregatorStats // by switch; nil if none has an engine
	Hop         *latency.Histogram
	Drops       map[DropKey]DropCount
	LastDrop    units.Cycle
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
	Crossbar
	VLArbitration
	BusyWire
	InModel // in a Node, whose causes cannot be seen: from the arrival of a packet's tail to its start
	Causes  // how many there are
)

// LaneStats is the figures of one VL of a port. Hosts set only VL, Sent, Idles,
// SentPackets and CreditStall.
type LaneStats struct {
	VL          units.VL
	Input       Occupancy
	Egress      Occupancy   // P99 is not measured
	Borrowed    float64     // the mean bytes that the input buffer had from the pools
	Sent        units.Bytes // wire bytes of the data packets that started in the window
	Idles       units.Bytes // the part of Sent by which the packet spacing exceeds their lengths and framing
	SentPackets int64
	CreditStall units.Cycle // for which the next packet to send lacked credit
	// Wait adds up the cycles that packets waited. HeadOfLine belongs to the port
	// and VL on which they came in, and the rest to those on which they leave.
	Wait [Causes]units.Cycle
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
