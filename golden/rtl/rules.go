package rtl

import (
	"cmp"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	vl15Block   = units.Bytes(64)
	longestVL15 = 256 + sim.MaxOverhead
	damage      = packet.BadCRC | packet.BadEnd
)

// withoutRules names the first thing in a network that the rules here cannot judge, or returns "".
func withoutRules(n *sim.Network) string {
	if n.Aggregates() {
		return "aggregation engines, which the sharp algorithms need"
	}
	if hazards := n.Hazards(); hazards != nil {
		return fmt.Sprintf("%s, under which a packet's fate depends on timing", hazards[0])
	}
	for i := range n.Switches {
		if model := n.Switches[i].Model; model != "" {
			return fmt.Sprintf("the switch model %q, whose buffers and drops are its own", model)
		}
	}
	return ""
}

// chip is the part of a switch that is the same for any pipeline: its tables and its links.
type chip struct {
	*sim.Switch
	links   []*sim.Link         // by port; nil without a cable
	partner []*sim.PortSettings // by port
}

func newChip(n *sim.Network, node sim.NodeID) *chip {
	c := &chip{Switch: &n.Switches[node]}
	c.links, c.partner = make([]*sim.Link, len(c.Ports)+1), make([]*sim.PortSettings, len(c.Ports)+1)
	for i := range n.Links {
		l := &n.Links[i]
		for side, end := range l.Ends {
			if end.Node == node {
				c.links[end.Port], c.partner[end.Port] = l, n.Settings(l.Ends[1-side])
			}
		}
	}
	return c
}

func (c *chip) settings(p units.Port) *sim.PortSettings { return c.Ports[p-1] }

func (c *chip) operational(p units.Port, vl units.VL) bool {
	return vl == units.VL15 || int(vl) < c.links[p].VLs
}

func (c *chip) block(p units.Port, vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return vl15Block
	}
	return c.links[p].CreditBlock
}

// blocks is a count of credit blocks that does not wrap.
type blocks int64

func (c *chip) blocksOf(p units.Port, vl units.VL, length units.Bytes) blocks {
	return blocks(units.BlocksOf(length, c.block(p, vl)))
}

// reserve is the room that a VL has whatever the others do.
func (c *chip) reserve(p units.Port, vl units.VL) blocks {
	return blocks(c.settings(p).Input[vl] / c.block(p, vl))
}

// firstCredits returns the FCCL of a data VL at cycle 0: from the switch, and to it.
func (c *chip) firstCredits(p units.Port, vl units.VL) (given, held blocks) {
	const limit = blocks(sim.CreditLimit)
	return min(c.reserve(p, vl), limit), min(blocks(c.partner[p].Input[vl]/c.block(p, vl)), limit)
}

// lane is one VL of one port.
type lane struct {
	port units.Port
	vl   units.VL
}

// refusal is an output that a packet must not take.
type refusal struct {
	port   units.Port
	reason packet.Drop
}

// fate is what the rules demand for a packet that finds room in its buffer.
type fate struct {
	outputs  []lane
	refusals []refusal   // of a multicast packet's members, if some other member takes it
	drop     packet.Drop // why there is no output
}

// fateOf applies the table of drops in docs/timing.md, but for the rows that depend on time.
func (c *chip) fateOf(in units.Port, p *packet.Packet) fate {
	var f fate
	f.drop = c.malformed(in, p)
	if f.drop == packet.NotDropped {
		f = c.route(in, p)
	}
	if f.drop != packet.NotDropped {
		f.drop = cmp.Or(damageOf(p), f.drop)
	}
	return f
}

func damageOf(p *packet.Packet) packet.Drop {
	switch {
	case p.Flags&packet.BadEnd != 0:
		return packet.DropBadEnd
	case p.Flags&packet.BadCRC != 0:
		return packet.DropBadCRC
	}
	return packet.NotDropped
}

func noRoom(vl units.VL) packet.Drop {
	if vl == units.VL15 {
		return packet.DropVL15Full
	}
	return packet.DropOverrun
}

func (c *chip) malformed(in units.Port, p *packet.Packet) packet.Drop {
	switch {
	case p.Flags&packet.BadLVer != 0:
		return packet.DropBadLVer
	case p.Flags&packet.BadLength != 0 || p.Length > c.links[in].MTU+sim.MaxOverhead:
		return packet.DropBadLength
	case p.DLID == 0:
		return packet.DropBadDLID
	case !c.operational(in, p.VL):
		return packet.DropBadVL
	case p.VL == units.VL15 && p.Flags&(packet.GRH|packet.NoBTH) != 0:
		return packet.DropBadVL15
	}
	return packet.NotDropped
}

func (c *chip) route(in units.Port, p *packet.Packet) fate {
	if !c.settings(in).PassesIn(p) {
		return fate{drop: packet.DropPartitionIn}
	}
	members := c.MFT[p.DLID]
	if !p.DLID.Multicast() {
		out := units.NoPort
		if int(p.DLID) < len(c.LFT) {
			out = c.LFT[p.DLID]
		}
		switch {
		case p.DLID == units.PermissiveLID || out == units.ManagementPort:
			return fate{drop: packet.DropManagement}
		case int(out) > len(c.Ports):
			return fate{drop: packet.DropNoRoute}
		case out == in:
			return fate{drop: packet.DropLoop}
		}
		members = []units.Port{out}
	}
	var f fate
	for _, out := range members {
		if out == in {
			continue
		}
		if vl, reason := c.admits(out, p); reason == packet.NotDropped {
			f.outputs = append(f.outputs, lane{out, vl})
		} else {
			f.refusals = append(f.refusals, refusal{out, reason})
		}
	}
	switch {
	case f.outputs != nil:
		return f
	case f.refusals != nil:
		return fate{drop: f.refusals[0].reason}
	}
	return fate{drop: packet.DropNoRoute}
}

func (c *chip) admits(out units.Port, p *packet.Packet) (units.VL, packet.Drop) {
	if c.links[out] == nil {
		return 0, packet.DropInactive
	}
	vl, longest := units.VL15, longestVL15
	if p.VL != units.VL15 {
		vl, longest = c.settings(out).SL2VL[p.SL&15], c.links[out].MTU+sim.MaxOverhead
		if vl == units.VL15 || !c.operational(out, vl) {
			return 0, packet.DropVLMapping
		}
	}
	if p.Length > min(longest, c.settings(out).Egress[vl]) {
		return 0, packet.DropNeighborMTU
	}
	if !c.settings(out).PassesOut(p) {
		return 0, packet.DropPartitionOut
	}
	return vl, packet.NotDropped
}

// served reports whether an output ever picks a VL.
func (c *chip) served(out lane) bool {
	tables := c.settings(out.port).VLArb
	for _, table := range [][]sim.VLWeight{tables.High, tables.Low} {
		for _, entry := range table {
			if entry.VL == out.vl && entry.Weight != 0 {
				return true
			}
		}
	}
	return out.vl == units.VL15
}
