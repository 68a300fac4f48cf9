package engine

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const fullMember = 1 << 15

// letsIn keeps a sender to its partitions, and a limited member from claiming to be a full one.
func (g *gate) letsIn(t *packet.Packet) bool {
	key := t.Partition.PKey()
	return exempt(t) || slices.Contains(g.pKeys, key) || slices.Contains(g.pKeys, key|fullMember)
}

// letsOut keeps a packet to its partition, and two limited members apart.
func (g *gate) letsOut(t *packet.Packet) bool {
	key := t.Partition.PKey()
	return exempt(t) || slices.Contains(g.pKeys, key|fullMember) || key&fullMember != 0 && slices.Contains(g.pKeys, key&^fullMember)
}

func exempt(t *packet.Packet) bool { return t.VL == units.VL15 || t.Flags&packet.NoBTH != 0 }
