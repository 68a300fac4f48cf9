package tables

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// setup is the part of a result's scenario that the tables quote. Values stay
// as a user would type them, so that they can be copied into --set.
type setup struct {
	Chip struct {
		Preset, Ports, Clock, Datapath, VLs         value
		Forwarding, Queueing, Allocator, Iterations value
		ReadPorts                                   value `json:"read_ports"`
	}
	Fabric  struct{ Topology, Routing, File, LFTs value }
	Link    link
	Links   []link
	Tiers   map[string]value
	Chips   []value
	Traffic []entry
	Run     struct{ Seed value }
}

// link is the common link, or with a name and hosts an exception to it.
type link struct{ Name, Hosts, Speed, Width, Length, Medium value }

func (l link) cable() string {
	return fmt.Sprintf("%s %s, %s of %s", l.Speed, l.Width, l.Length, l.Medium)
}

type entry struct{ Name, Pattern, SL, Size, Replay value }

// value is a scalar of the scenario as text, or the JSON of anything else.
type value string

func (v *value) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	*v = value(compact.String())
	return err
}

func (v value) scalar() bool { return !strings.ContainsAny(string(v), "[{,") }

func (s *setup) entry(name string) entry {
	if i := slices.IndexFunc(s.Traffic, func(e entry) bool { return string(e.Name) == name }); i >= 0 {
		return s.Traffic[i]
	}
	return entry{}
}

func (p *page) setup(s *setup, r *bench.Result) {
	c := s.Chip
	chip := fmt.Sprintf("%s: %s ports, %s, %s × %s, %s, %s, %s", c.Preset, c.Ports, plural(c.VLs, "VL"),
		c.Datapath, c.Clock, c.Forwarding, c.Queueing, c.Allocator)
	if c.Allocator == "islip" || c.Allocator == "pim" {
		chip += " with " + plural(c.Iterations, "iteration")
	}
	if c.ReadPorts != "1" {
		chip += ", " + plural(c.ReadPorts, "read port")
	}
	sram := sramText(r.SRAMBytes, r.SRAM)
	if f := r.Fabric; f != nil {
		p.field("Fabric", fabricText(s, f))
		p.field("Chip", chip)
		p.field("Links", fabricLinks(s, f))
		p.field("SRAM", "largest chip "+sram)
	} else {
		p.field("Chip", chip)
		p.field("Links", s.links())
		p.field("SRAM", sram)
	}
	p.linkErrors(r.LinkErrors)
	p.field("Run", fmt.Sprintf("%s, seed %s; %s cycles in %.2f s", window(r), s.Run.Seed, text.Count(r.Cycles), r.Perf.WallSeconds))
	packets := fmt.Sprintf("%s injected, %s delivered, %s dropped, %s still in flight",
		text.Count(r.Packets.Injected), text.Count(r.Packets.Delivered), text.Count(r.Packets.Dropped), text.Count(r.Packets.InFlight))
	if len(r.Engines) > 0 {
		packets += fmt.Sprintf("; engines absorbed %s and emitted %s", text.Count(r.Packets.Absorbed), text.Count(r.Packets.Emitted))
	}
	p.field("Packets", packets)
	if len(r.Drops) > 0 {
		reasons := make([]string, len(r.Drops))
		for i, d := range r.Drops {
			reasons[i] = text.Count(d.Packets) + " " + d.Reason
		}
		p.field("Drops", strings.Join(reasons, ", "))
	}
	p.errorTotals(r.Errors)
}

func sramText(total units.Bytes, s bench.SRAM) string {
	words := fmt.Sprintf("%s: %s of input buffers%s, %s of egress queues, %s for VL15",
		text.Size(total), text.Size(s.Input), poolMemory(s), text.Size(s.Egress), text.Size(s.VL15))
	if s.Aggregation > 0 {
		words += ", " + text.Size(s.Aggregation) + " for aggregation"
	}
	if s.Replay > 0 {
		words += ", " + text.Size(s.Replay) + " of replay buffers"
	}
	return words
}

func (s *setup) links() string {
	common := s.Link.cable()
	if len(s.Links) == 0 {
		return common
	}
	if len(s.Links) > 1 {
		return fmt.Sprintf("%s; %d groups of hosts have settings of their own", common, len(s.Links))
	}
	l, d := s.Links[0], s.Link // an exception may be as it was written
	l.Speed, l.Width, l.Length, l.Medium = cmp.Or(l.Speed, d.Speed), cmp.Or(l.Width, d.Width), cmp.Or(l.Length, d.Length), cmp.Or(l.Medium, d.Medium)
	other, hosts := l.cable(), string(s.Links[0].Hosts)
	if other == common {
		other = "settings of its own"
	}
	if strings.ContainsAny(hosts, ",-") {
		hosts = "hosts " + elide(hosts, 16)
	} else {
		hosts = "host " + hosts
	}
	return fmt.Sprintf("%s; %s (%s) has %s", common, name(string(cmp.Or(l.Name, "links0"))), hosts, other)
}

func window(r *bench.Result) string {
	measured := text.Duration(r.Window.LengthNS)
	switch {
	case r.Window.InWarmup:
		return measured + " of the warm-up measured"
	case r.Window.StartNS == 0:
		return measured + " measured, with no warm-up"
	default:
		return measured + " measured after " + text.Duration(r.Window.StartNS) + " of warm-up"
	}
}

func plural(n value, noun string) string {
	if n != "1" {
		noun += "s"
	}
	return string(n) + " " + noun
}
