package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// pcie is what all send queues of a real adapter share on the way to its link: the bus, and the rate at which it takes messages.
type pcie struct {
	byteTime    process.ByteTime
	messageTime units.Tick
	free        units.Tick // no packet but an ACK or a notification starts before the cycle that holds this
	use         BusUse
}

// newPCIe returns nil if neither has a limit.
func newPCIe(a scenario.Adapter, clock units.Frequency) *pcie {
	b := &pcie{byteTime: process.ByteTimeAt(a.PCIe, clock)}
	if a.MessageRate != 0 {
		b.messageTime = units.Tick(float64(clock) * float64(units.TicksPerCycle) / a.MessageRate)
	}
	if *b == (pcie{}) {
		return nil
	}
	return b
}

// sent charges a packet. It may start up to a cycle early, so counting from the later of the two times keeps the rate exact.
func (b *pcie) sent(start units.Tick, p *packet.Packet) {
	if !usesBus(p) {
		return
	}
	busy, use := b.byteTime.Of(payloadOf(p)), &b.use.Bytes
	if (endsMessage(p) || packetfmt.Opcode(p.Opcode) == packetfmt.RCReadRequest) && b.messageTime > busy {
		busy, use = b.messageTime, &b.use.Messages
	}
	*use += busy
	b.free = max(b.free, start) + busy
}

func usesBus(p *packet.Packet) bool {
	op := packetfmt.Opcode(p.Opcode)
	return op != packetfmt.RCAcknowledge && op != packetfmt.CNP
}
