package stimulus

import (
	"hash/fnv"
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/frame"
)

// Payloads makes the bytes of a scenario's packets, as a design is sent them.
type Payloads struct{}

// PayloadsOf returns the payloads of a scenario.
func PayloadsOf(*bench.Scenario) Payloads { return Payloads{} }

// Append appends a packet's bytes, from the LRH to the VCRC.
func (Payloads) Append(dst []byte, p *packet.Packet) []byte { return frame.Append(dst, p) }

const vcrcSize = 2

// Sum is the bench's checksum of a whole packet: 63 bits of FNV-1a over all but the VCRC, with a VL of 0.
// A CRC-32 would not tell packets apart, since the ICRC cancels it.
func Sum(b []byte) int64 {
	sum := fnv.New64a()
	sum.Write([]byte{b[0] & 0xf})
	sum.Write(b[1 : len(b)-vcrcSize])
	return int64(sum.Sum64() & math.MaxInt64)
}
