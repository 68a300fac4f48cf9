// Package units gives each quantity of the model a type of its own, so that a
// count of cycles is never taken for a count of bytes.
package units

import (
	"math"
	"math/bits"
)

// Bytes is a size in bytes.
type Bytes int64

// Binary multiples of a byte.
const (
	KiB Bytes = 1 << 10
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
)

// Blocks is a count of flow-control blocks, whose size belongs to the link.
type Blocks int32

// BlocksOf returns the blocks of the given size that n bytes take.
func BlocksOf(n, block Bytes) Blocks { return Blocks((n + block - 1) / block) }

// Port is a port number. External ports count from 1.
type Port uint8

// Port numbers with a meaning of their own in a forwarding table.
const (
	ManagementPort Port = 0
	NoPort         Port = 255
)

// VL is a virtual lane.
type VL uint8

// VL15 carries subnet management. In an SL-to-VL table it means "drop".
const VL15 VL = 15

// VLMask has bit n set for VL n.
type VLMask uint16

// Mask returns the mask that holds v alone.
func (v VL) Mask() VLMask { return 1 << (v & 15) }

// Has reports whether v is in the mask.
func (m VLMask) Has(v VL) bool { return uint32(m)&(1<<(v&15)) != 0 }

// First returns the lowest VL of a mask that is not empty.
func (m VLMask) First() VL { return VL(bits.TrailingZeros64(uint64(m)|1<<15)) & 15 }

// All yields the VLs in ascending order.
func (m VLMask) All(yield func(VL) bool) {
	for ; m != 0 && yield(m.First()); m &= m - 1 {
	}
}

// SL is a service level.
type SL uint8

// LID is a local identifier: an address within the subnet.
type LID uint16

// The ranges of the LID space. LID 0 is invalid.
const (
	MaxUnicastLID     LID = 0xBFFF
	FirstMulticastLID LID = 0xC000
	PermissiveLID     LID = 0xFFFF
)

// Multicast reports whether l names a multicast group.
func (l LID) Multicast() bool { return l >= FirstMulticastLID && l != PermissiveLID }

// Length is a cable length in millimetres.
type Length int64

// Metre is one metre.
const Metre Length = 1000

// Rate is an exact data rate: Bits every Seconds. FDR 4x is 600e9 every 11.
type Rate struct{ Bits, Seconds int64 }

// Gbps returns the rate in Gb/s.
func (r Rate) Gbps() float64 { return float64(r.Bits) / float64(r.Seconds) / 1e9 }

// Cycle is a count of core clock cycles, or the edge that starts that cycle.
type Cycle int64

// Never is later than any cycle of a run, with room left to turn it into ticks.
const Never Cycle = math.MaxInt64 / (2 * Cycle(TicksPerCycle))

// Tick is a thousandth of a cycle: a picosecond at 1 GHz. Wires keep time in ticks.
type Tick int64

// TicksPerCycle is the number of ticks in a cycle.
const TicksPerCycle Tick = 1000

// Tick returns the time of the edge that starts c.
func (c Cycle) Tick() Tick { return Tick(c) * TicksPerCycle }

// Edge returns the first clock edge at or after t, which is not negative.
func (t Tick) Edge() Cycle { return Cycle(uint64(t+TicksPerCycle-1) / uint64(TicksPerCycle)) }

// Cycle returns the cycle that holds t, which is not negative.
func (t Tick) Cycle() Cycle { return Cycle(uint64(t) / uint64(TicksPerCycle)) }
