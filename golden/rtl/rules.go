package rtl

import (
	"cmp"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

const damage = packet.BadCRC | packet.BadEnd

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
	cabled   []*portmap.Port // by port; nil without a cable
	memories []sim.Memories
}

func newChip(s *sim.Switch, cabled []*portmap.Port) *chip { return &chip{s, cabled, s.Memories()} }

func (c *chip) settings(p units.Port) *sim.PortSettings { return c.Ports[p-1] }

// blocks is a count of credit blocks that does not wrap.
type blocks = int64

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
	f.drop = c.cabled[in].Malformed(p)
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
		if vl, reason := c.cabled[out].Admits(in, p); reason == packet.NotDropped {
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
