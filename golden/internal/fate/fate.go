// Package fate says what must become of a packet in a switch, whatever its pipeline.
package fate

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// Damage is the flags of a packet whose last bytes say that it is bad.
	Damage = packet.BadCRC | packet.BadEnd
	// Spoilt is the faults that may show only at the tail. A switch may drop such a packet, or forward it with a bad end.
	Spoilt = Damage | packet.BadLength
)

// Refusal is an output that a packet must not take.
type Refusal struct {
	Port   units.Port
	Reason packet.Drop
}

// Fate is what the rules demand for a packet that finds room in its buffer.
type Fate struct {
	Outputs  []Lane
	Refusals []Refusal   // of a multicast packet's members, if some other member takes it
	Drop     packet.Drop // why there is no output
}

// FateOf applies the table of drops in docs/timing.md, but for the rows that depend on time.
// A packet that is Spoilt and has no other fault has its outputs.
func (c *Chip) FateOf(in units.Port, p *packet.Packet) Fate {
	header := *p
	header.Flags &^= Spoilt
	f := Fate{Drop: c.Cabled[in].Malformed(&header)}
	if f.Drop == packet.NotDropped {
		f = c.route(in, p)
	}
	if f.Drop != packet.NotDropped {
		f.Drop = cmp.Or(DamageOf(p.Flags&Damage), c.Cabled[in].Malformed(p), f.Drop)
	}
	return f
}

// DamageOf returns the reason to drop a packet that is Spoilt, or NotDropped.
func DamageOf(flags packet.Flags) packet.Drop {
	switch {
	case flags&packet.BadEnd != 0:
		return packet.DropBadEnd
	case flags&packet.BadCRC != 0:
		return packet.DropBadCRC
	case flags&packet.BadLength != 0:
		return packet.DropBadLength
	}
	return packet.NotDropped
}

// NoRoom returns the reason to drop a packet that finds its buffer full.
func NoRoom(vl units.VL) packet.Drop {
	if vl == units.VL15 {
		return packet.DropVL15Full
	}
	return packet.DropOverrun
}

func (c *Chip) route(in units.Port, p *packet.Packet) Fate {
	if !c.Settings(in).PassesIn(p) {
		return Fate{Drop: packet.DropPartitionIn}
	}
	members := c.MFT[p.DLID]
	if !p.DLID.Multicast() {
		out := units.NoPort
		if int(p.DLID) < len(c.LFT) {
			out = c.LFT[p.DLID]
		}
		switch {
		case p.DLID == units.PermissiveLID || out == units.ManagementPort:
			return Fate{Drop: packet.DropManagement}
		case int(out) > len(c.Ports):
			return Fate{Drop: packet.DropNoRoute}
		case out == in:
			return Fate{Drop: packet.DropLoop}
		}
		members = []units.Port{out}
	}
	var f Fate
	for _, out := range members {
		if out == in {
			continue
		}
		if vl, reason := c.Cabled[out].Admits(in, p); reason == packet.NotDropped {
			f.Outputs = append(f.Outputs, Lane{out, vl})
		} else {
			f.Refusals = append(f.Refusals, Refusal{out, reason})
		}
	}
	switch {
	case f.Outputs != nil:
		return f
	case f.Refusals != nil:
		return Fate{Drop: f.Refusals[0].Reason}
	}
	return Fate{Drop: packet.DropNoRoute}
}
