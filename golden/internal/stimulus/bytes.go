package stimulus

import (
	"hash/crc32"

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

// Sum is the bench's checksum of a whole packet: the CRC-32 of all but the VCRC, with a VL of 0.
func Sum(b []byte) uint32 {
	first := ^crc32.IEEETable[0xff^b[0]&0xf] ^ 0x00ffffff // the CRC of the first byte alone
	return crc32.Update(first, crc32.IEEETable, b[1:len(b)-vcrcSize])
}
