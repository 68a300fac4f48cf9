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
	return p.exempt(pk) || slices.Contains(table, key) || slices.Contains(table, key|fullMember)
}

func (p *port) letsOut(pk *packet.Packet) bool {
	key, table := pk.Partition.PKey(), p.settings.PKeys
	full, limited := slices.Contains(table, key|fullMember), slices.Contains(table, key&^fullMember)
	return p.exempt(pk) || full || limited && key&fullMember != 0
}
