package sim

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Each quantity has a type of its own, so that a count of cycles is never taken for a count of bytes.
type (
	// Cycle is a count of core clock cycles. Its method Tick gives the time at which it starts.
	Cycle = units.Cycle
	// Tick is a thousandth of a cycle. Its method Edge gives the first cycle that starts at or after it.
	Tick = units.Tick
	// Duration is a length of time in picoseconds.
	Duration = units.Duration
	// Frequency is a clock rate in hertz. Its methods Ticks and Cycles convert a Duration.
	Frequency = units.Frequency
	// Rate is an exact data rate: Bits every Seconds.
	Rate = units.Rate
	// Bytes is a size in bytes.
	Bytes = units.Bytes
	// Blocks is a count of flow-control blocks, whose size belongs to the link.
	Blocks = units.Blocks
	// Port is a port number. External ports count from 1.
	Port = units.Port
	// VL is a virtual lane.
	VL = units.VL
	// VLMask has bit n set for VL n.
	VLMask = units.VLMask
	// SL is a service level.
	SL = units.SL
	// LID is a local identifier: an address within the subnet.
	LID = units.LID
	// Packet is the descriptor that stands for a packet inside a run.
	Packet = packet.Packet
	// Histogram holds latencies in ticks.
	Histogram = latency.Histogram
	// LatencySeries holds latencies by the time at which they ended, and a LatencySlot those of a stretch of time.
	LatencySeries = latency.Series
	LatencySlot   = latency.Slot
)

const (
	// Never is later than any cycle of a run.
	Never = units.Never
	// VL15 carries subnet management. In an SL-to-VL table it means "drop".
	VL15 = units.VL15
	// NoPort is the entry of a forwarding table for a LID that has no route.
	NoPort = units.NoPort
)
