package tables

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// scenario is the part of a result's scenario that the tables quote. Values stay
// as a user would type them, so that they can be copied into --set.
type scenario struct {
	Chip struct {
		Preset, Ports, Clock, Datapath  value
		Forwarding, Queueing, Allocator value
		Model                           value
		VLs, Iterations                 int
		ReadPorts                       int `json:"read_ports"`
	}
	Fabric  struct{ Topology, Routing, File, LFTs, OpenSM, Adaptive value }
	Link    link
	Links   []link
	Tiers   map[string]exception
	Chips   []exception
	Traffic []entry
	Run     struct{ Seed value }
}

// link is the common link, or with a name and hosts an exception to it.
type link struct{ Name, Hosts, Speed, Width, Length, Medium value }

// exception is a tier, or an entry of chips.
type exception struct{ Link value }

func (e exception) ofLinks() bool { return e.Link != "" }

func (l link) cable() string {
	return fmt.Sprintf("%s %s, %s of %s", l.Speed, l.Width, l.Length, l.Medium)
}

type entry struct{ Name, Pattern, SL, Size, Replay, Workload value }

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

func (s *scenario) entry(name string) entry {
	if i := slices.IndexFunc(s.Traffic, func(e entry) bool { return string(e.Name) == name }); i >= 0 {
		return s.Traffic[i]
	}
	return entry{}
}

// chip describes the chip in a line, which ends with its core unless that is "".
func (s *scenario) chip(core string) string {
	c := s.Chip
	if c.Model != "" {
		return fmt.Sprintf("the model %s: %s ports, %s, %s", c.Model, c.Ports, layout.Counted(c.VLs, "VL"), c.Clock)
	}
	line := fmt.Sprintf("%s: %s ports, %s, %s × %s, %s, %s", c.Preset, c.Ports, layout.Counted(c.VLs, "VL"),
		c.Datapath, c.Clock, c.Forwarding, c.Queueing)
	if core == "" {
		return line
	}
	return line + ", " + core
}

// crossbar describes the core of switches that are all flat crossbars.
func (s *scenario) crossbar() string {
	c := s.Chip
	if c.Allocator == "" { // the chip has another organisation, which each switch overrules
		return "crossbar"
	}
	line := string(c.Allocator)
	if c.Allocator == "islip" || c.Allocator == "pim" {
		line += " with " + layout.Counted(c.Iterations, "iteration")
	}
	if c.ReadPorts != 1 {
		line += ", " + layout.Counted(c.ReadPorts, "read port")
	}
	return line
}

// rateMix names the rates of all the links, with their counts if they differ.
func rateMix(rates []bench.LinkRate) string {
	words := make([]string, len(rates))
	for i, r := range rates {
		words[i] = fmt.Sprintf("%s %s", r.Speed, r.Lanes)
		if len(rates) > 1 {
			words[i] += " on " + text.Count(r.Links)
		}
	}
	return strings.Join(words, ", ")
}

// links describes the links of a single chip in a line. A result of the first release has no rates.
func (s *scenario) links(rates []bench.LinkRate) string {
	common := s.Link.cable()
	// The exceptions may leave no link at the common rate, and a file overrules it.
	isCommon := func(r bench.LinkRate) bool {
		return value(r.Speed) == s.Link.Speed && value(r.Lanes.String()) == s.Link.Width
	}
	if len(rates) > 0 && (!slices.ContainsFunc(rates, isCommon) || len(rates) > 1 && (len(s.Links) != 1 || s.Fabric.File != "")) {
		return rateMix(rates) + s.cables()
	}
	if len(s.Links) == 0 {
		return common
	}
	if len(s.Links) > 1 {
		return fmt.Sprintf("%s; %d groups of hosts have settings of their own", common, len(s.Links))
	}
	l, d := s.Links[0], s.Link // an exception may leave keys to the common link
	l.Speed, l.Width, l.Length, l.Medium = cmp.Or(l.Speed, d.Speed), cmp.Or(l.Width, d.Width), cmp.Or(l.Length, d.Length), cmp.Or(l.Medium, d.Medium)
	other, hosts := l.cable(), string(s.Links[0].Hosts)
	if other == common {
		other = "settings of its own"
	}
	if strings.ContainsAny(hosts, ",-") {
		hosts = "hosts " + layout.Elide(hosts, 16)
	} else {
		hosts = "host " + hosts
	}
	return fmt.Sprintf("%s; %s (%s) has %s", common, name(string(cmp.Or(l.Name, "links0"))), hosts, other)
}

// fabric describes a fabric in a line.
func (s *scenario) fabric(f *bench.FabricResult) string {
	tiers := make([]string, len(f.Tiers))
	for i, t := range f.Tiers {
		tiers[i] = text.Count(t.Switches) + " " + name(t.Name)
	}
	words := fmt.Sprintf("%s hosts, %s switches", text.Count(f.Hosts), text.Count(f.Switches))
	if len(tiers) > 1 {
		words += " (" + strings.Join(tiers, ", ") + ")"
	}
	words += ", " + text.Count(f.Cables) + " cables"
	if given := s.Fabric; given.File != "" {
		words = baseName(given.File) + ": " + words
	} else if given.Topology != "" {
		words = string(given.Topology) + ": " + words
	}
	routing := " routing"
	if s.Fabric.Adaptive == "true" {
		routing = " with adaptive routing"
	}
	switch given := s.Fabric; {
	case given.LFTs != "":
		words += "; tables from " + baseName(given.LFTs)
	case given.Routing == "opensm":
		words += "; " + cmp.Or(f.Routing, "file") + routing + ", from " + baseName(given.OpenSM)
	case given.Routing != "":
		words += "; " + string(given.Routing) + routing
	}
	return words
}

// baseName takes either separator, since a result may come from another system.
func baseName(path value) string {
	return layout.Elide(string(path[strings.LastIndexAny(string(path), `/\`)+1:]), 30)
}

// fabricLinks describes the links of a fabric in a line.
func (s *scenario) fabricLinks(f *bench.FabricResult, rates []bench.LinkRate) string {
	least, most := f.TierLinks[0].MinGbps, 0.0
	for _, t := range f.TierLinks {
		least, most = min(least, t.MinGbps), max(most, t.MaxGbps)
	}
	words := text.Rate(most)
	if least != most {
		words = text.Rate(least) + " to " + words
	}
	if len(rates) > 0 {
		words += ": " + rateMix(rates)
	}
	return words + s.cables()
}

// cables gives the default cable, and the sections that make exceptions.
func (s *scenario) cables() string {
	words := fmt.Sprintf("; by default %s of %s", s.Link.Length, s.Link.Medium)
	var own []string
	for _, tier := range slices.Sorted(maps.Keys(s.Tiers)) {
		if s.Tiers[tier].ofLinks() {
			own = append(own, "tiers."+tier)
		}
	}
	if slices.ContainsFunc(s.Chips, exception.ofLinks) {
		own = append(own, "chips")
	}
	if len(s.Links) > 0 {
		own = append(own, "links")
	}
	if len(own) > 0 {
		words += "; exceptions in " + strings.Join(own, ", ")
	}
	return words
}
