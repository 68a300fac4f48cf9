package stimulus

import (
	"encoding/binary"
	"hash/fnv"
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/frame"
)

// Payloads makes the bytes of a scenario's packets, as a design is sent them.
// The zero value makes those of an export that has no stimulus line, whose payloads are constant
// and whose packets with a bad end have an inverted VCRC.
type Payloads struct {
	random draw.Stream
	seeded bool
}

// PayloadsOf returns payloads that are random bytes, which depend on run.seed and the packet's tag.
// Stored exports rely on these bytes, so they must never change.
func PayloadsOf(s *bench.Scenario) Payloads {
	return Payloads{draw.New(s.Network().Seed, 0, draw.Payload), true}
}

// Append appends a packet's bytes, from the LRH to the VCRC. It allocates nothing if dst has the room.
func (l Payloads) Append(dst []byte, p *packet.Packet) []byte {
	if !l.seeded {
		return frame.Append(dst, p)
	}
	// A bad end leaves the VCRC as it is, so that only the delimiter tells a design of it.
	sent := *p
	sent.Flags &^= packet.BadEnd
	return frame.AppendRandom(dst, &sent, l.random)
}

const vcrcSize = 2

// VCRC returns the last two bytes of a whole packet, as a trace writes them.
func VCRC(b []byte) uint16 { return binary.BigEndian.Uint16(b[len(b)-vcrcSize:]) }

// Sum is the bench's checksum of a whole packet: 63 bits of FNV-1a over all but the VCRC, with a VL of 0.
// A CRC-32 would not tell packets apart, since the ICRC cancels it.
func Sum(b []byte) int64 {
	sum := fnv.New64a()
	sum.Write([]byte{b[0] & 0xf})
	sum.Write(b[1 : len(b)-vcrcSize])
	return int64(sum.Sum64() & math.MaxInt64)
}
