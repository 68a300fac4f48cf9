package forward

import (
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// malformed applies an input's checks on the LRH, in the order in which they are reported.
func malformed(in *link.Port, t *link.Transit) packet.Drop {
	switch {
	case t.Flags&packet.BadLVer != 0:
		return packet.DropBadLVer
	case t.Flags&packet.BadLength != 0 || t.Length > in.Timing.Longest:
		return packet.DropBadLength
	case t.DLID == 0:
		return packet.DropBadDLID
	case !in.VLs.Has(t.VL):
		return packet.DropBadVL
	case t.VL == units.VL15 && t.Flags&(packet.GRH|packet.NoBTH) != 0:
		return packet.DropBadVL15
	}
	return packet.NotDropped
}

// Checks is what routing needs to know of a port: its SL-to-VL tables, its length limits and its
// partitions. Like ports share one, so to route a packet touches no memory of its own output.
type Checks struct {
	sl2vl       [16]units.VL    // VL15 where the port lacks the VL
	longestBySL [16]units.Bytes // the longest data packet that needs no further check; 0 where all do
	timing      *link.Timing
	longest     [16]units.Bytes // by VL: the packet that the MTU and the memories on its way allow

	keysIn, keysOut []uint16 // nil where any P_Key passes

	sl2vlFrom map[units.Port][16]units.VL // by input, in place of sl2vl
}

// NewChecks returns the checks of a port on a link. inCore is its switch's Longest.
func NewChecks(settings *sim.PortSettings, timing *link.Timing, inCore [16]units.Bytes) *Checks {
	c := &Checks{sl2vl: settings.SL2VL, timing: timing, sl2vlFrom: settings.SL2VLFrom}
	if !settings.Unenforced.In {
		c.keysIn = settings.PKeys
	}
	if !settings.Unenforced.Out {
		c.keysOut = settings.PKeys
	}
	for vl := range c.longest {
		c.longest[vl] = min(timing.Longest, settings.Egress[vl], inCore[vl])
	}
	c.longest[units.VL15] = min(sim.LongestVL15, settings.Egress[units.VL15])
	for sl, vl := range c.sl2vl {
		if int(vl) >= timing.VLs() {
			c.sl2vl[sl] = units.VL15
		} else if c.keysOut == nil {
			c.longestBySL[sl] = c.longest[vl]
		}
		for _, table := range c.sl2vlFrom {
			if table[sl] != vl {
				c.longestBySL[sl] = 0
			}
		}
	}
	return c
}

// vl returns the VL on which data packets of an SL from an input leave by the port, or VL15 if they cannot.
func (c *Checks) vl(in units.Port, sl units.SL) units.VL {
	if c.sl2vlFrom == nil {
		return c.sl2vl[sl&15]
	}
	table, own := c.sl2vlFrom[in]
	switch vl := table[sl&15]; {
	case !own:
		return c.sl2vl[sl&15]
	case int(vl) < c.timing.VLs():
		return vl
	}
	return units.VL15
}

// out returns the VL on which a packet leaves by the port, or why it cannot. c is nil if the port has no cable.
func (c *Checks) out(t *link.Transit) (units.VL, packet.Drop) {
	if c == nil {
		return 0, packet.DropInactive
	}
	vl := units.VL15
	if t.VL != units.VL15 {
		vl = c.vl(units.Port(t.In+1), t.SL)
		if vl == units.VL15 {
			return 0, packet.DropVLMapping
		}
	}
	if t.Length > c.longest[vl&15] {
		return 0, packet.DropNeighborMTU
	}
	if c.keysOut != nil && !c.letsOut(t) {
		return 0, packet.DropPartitionOut
	}
	return vl, packet.NotDropped
}

// wireCycles returns the cycles for which a packet holds the port's wire, rounded up.
func (c *Checks) wireCycles(t *link.Transit) int32 { return int32(c.timing.WireTime(t.Length).Edge()) }

const fullMember = 1 << 15

// letsIn keeps a sender to its partitions, and a limited member from claiming to be a full one.
func (c *Checks) letsIn(t *link.Transit) bool {
	key := t.Partition.PKey()
	return c.keysIn == nil || exempt(t) || slices.Contains(c.keysIn, key) || slices.Contains(c.keysIn, key|fullMember)
}

// letsOut keeps a packet to its partition, and two limited members apart.
func (c *Checks) letsOut(t *link.Transit) bool {
	key := t.Partition.PKey()
	return exempt(t) || slices.Contains(c.keysOut, key|fullMember) || key&fullMember != 0 && slices.Contains(c.keysOut, key&^fullMember)
}

func exempt(t *link.Transit) bool { return t.VL == units.VL15 || t.Flags&packet.NoBTH != 0 }
