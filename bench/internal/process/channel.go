package process

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Channel is how the packets of one collective or workload travel.
type Channel struct {
	Flow      uint16 // marks them, and is no traffic entry's
	MessageQP uint32
	MTU       units.Bytes
	SL        units.SL
	Partition packet.Partition
}
