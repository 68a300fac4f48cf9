package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const fullMember = 0x8000

// exempt reports whether the port lets a packet pass whatever its P_Key.
func (p *port) exempt(pk *packet.Packet) bool {
	return p.settings.PKeys == nil || pk.VL == units.VL15 || pk.Flags&packet.NoBTH != 0
}

func (p *port) letsIn(pk *packet.Packet) bool {
	key, table := pk.Partition.PKey(), p.settings.PKeys
	return p.settings.Unenforced.In || p.exempt(pk) || slices.Contains(table, key) || slices.Contains(table, key|fullMember)
}

func (p *port) letsOut(pk *packet.Packet) bool { return p.settings.Unenforced.Out || p.mayReceive(pk) }

// foreign returns the reason for a host to drop a packet of a partition in which it cannot hear the sender.
func (h *host) foreign(pk *packet.Packet) packet.Drop {
	if h.mayReceive(pk) {
		return packet.NotDropped
	}
	return packet.DropPartitionIn
}

func (p *port) mayReceive(pk *packet.Packet) bool {
	key, table := pk.Partition.PKey(), p.settings.PKeys
	full, limited := slices.Contains(table, key|fullMember), slices.Contains(table, key&^fullMember)
	return p.exempt(pk) || full || limited && key&fullMember != 0
}
