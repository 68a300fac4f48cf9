// Package scenario declares the keys of a scenario, and reads them into typed values with their defaults.
// It opens no file but the scenario, and routes nothing. Package plan does that, and fills in what depends on it.
//
// Each file has a section's type and its table of keys. To add a key, give the type a field and the table
// a row (see package schema), and run "go test ./bench/internal/schema -update".
package scenario

import (
	"cmp"
	"strings"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/cost"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxTime is the latest time that a key may give.
const MaxTime = 60 * units.Second

// Words that stand for a value.
const (
	auto      = "auto"
	never     = "never"
	none      = "none"
	unlimited = "unlimited"
)

// anyTime is the kind of most times.
var anyTime = schema.Time(0, MaxTime)

// Settings is the sections of a scenario that apply to the whole network.
type Settings struct {
	Version int // of the format that it was written in

	Chip Chip
	Link Link
	Host Host
	Run  Run
	Cost cost.Model

	Probes []Probe

	// In a plan, these are nil unless the run uses them.
	Sharp      *sharp.Config // each switch's aggregation engine
	Reliable   *Reliable
	Congestion *Congestion
}

// Scenario is a document as typed values.
type Scenario struct {
	Settings
	Fabric Fabric

	Links []Exception
	Tiers [len(Tiers)]Override
	Chips []Override

	Traffic     []Traffic
	Packets     []Train
	Collectives []Collective
	Workloads   []Workload
	Events      []Event
	Managers    Managers

	Where schema.Value // the whole document, for messages

	used schema.Usage  // the optional keys that some port uses
	kept schema.Object // by dotted key: what the filled-in JSON has as it was written
}

// keys is the whole table. It serves for the format and for printing; Read takes the sections one by one.
func (s *Scenario) keys() schema.Keys {
	var tiers schema.Keys
	for i, tier := range Tiers {
		tiers = append(tiers, schema.Section(string(tier), "Keys for the "+string(tier)+" switches", s.Tiers[i].keys()))
	}
	hasEvents := func() bool { return len(s.Events) > 0 }
	return schema.Keys{
		versionKey(new(Version)),
		schema.Section("chip", "The switch. The preset gives the defaults of `chip` and `link`; those shown are for `ndr64`. "+
			"[Timing](../timing.md) says what each key does to a packet.", s.Chip.keys(), schema.Keys{
			schema.Section("sharp", "The aggregation engine", sharpKeys(cmp.Or(s.Sharp, &sharp.Config{}))).Shown(func() bool { return s.Sharp != nil }),
		}),
		schema.Section("link", "The cables, their PHYs and their flow control.", s.Link.keys()),
		schema.List("links", "Exceptions for the links of some hosts. An entry also takes every key of `link`; `host`; and, for the switch ports on those links, "+
			"`vls`, `mtu`, `sl2vl`, `vlarb`, `lifetimes`, and of `buffer` the keys `per_vl`, `egress`, `vl15` and those of `shared`.", &s.Links, func(e *Exception) schema.Keys { return e.keys(nil) }),
		s.Host.section(),
		schema.Section("fabric", "The switches, their cabling and their routes; see [Fabrics](scenario.md#fabrics).", s.Fabric.keys(nil)),
		schema.List("traffic", "What the hosts send; see [Traffic](scenario.md#traffic).", &s.Traffic,
			func(t *Traffic) schema.Keys { return t.keys(nil) }, Traffic{Pattern: FromFile}, Traffic{Pattern: Replayed}, Traffic{Pattern: Registered}),
		schema.List(PacketsName, "Packets with exact times and headers; see [Packets](scenario.md#packets).", &s.Packets, func(t *Train) schema.Keys { return t.keys(nil) }),
		schema.Section("reliable", "The [reliable connections](reliable.md) of collectives, workloads and the ops `send`, `rdma-write` and `rdma-read`.",
			cmp.Or(s.Reliable, &Reliable{}).keys()).Shown(func() bool { return s.Reliable != nil }),
		schema.List("collectives", "[Collective operations](aggregation.md), which run beside each other and the traffic.", &s.Collectives,
			func(c *Collective) schema.Keys { return c.keys(nil) }).Shown(func() bool { return len(s.Collectives) > 0 }),
		schema.List("workloads", "[Applications](workloads.md), whose operations wait for each other. An entry has one of `goal`, `chakra` and `llm`.", &s.Workloads,
			func(w *Workload) schema.Keys { return w.keys(nil) }).Shown(func() bool { return len(s.Workloads) > 0 }),
		schema.Section("congestion_control", "[Congestion control](congestion.md), for every switch and host.",
			cmp.Or(s.Congestion, &Congestion{}).keys(nil)).Shown(func() bool { return s.Congestion != nil }),
		schema.List("events", "[Failures and repairs](failures.md). An entry has `at` and one of the keys after it, which take names, patterns or lists.", &s.Events,
			func(e *Event) schema.Keys { return e.keys(nil) }).Shown(hasEvents),
		schema.Section("subnet_manager", "It reroutes after `events`. Its default delays are scaled down to fit a run.", s.Managers.keys(nil)).Shown(hasEvents),
		schema.Section("run", "The part of the simulation that is measured; see [Runs](scenario.md#runs).", s.Run.keys()),
		schema.Section("cost", "The coefficients of [area and power](cost.md). They change no timing.", costKeys(&s.Cost)).
			Shown(func() bool { return s.Cost != cost.New(cost.DefaultProcess) }),
		schema.List("probes", "[Registered probes](../guide/extending.md#a-probe) that watch the run, and add their figures to the result.", &s.Probes,
			(*Probe).keys).Shown(func() bool { return len(s.Probes) > 0 }),
		schema.Section("tiers", "`tiers.leaf`, `tiers.spine` and `tiers.core` each take the keys of `chip` except `preset`, `ports`, `clock` and `sharp`. "+
			"They also take `link`, for the cables whose higher end is in the tier.", tiers).Hidden(),
		schema.List("chips", "Exceptions for some switches and all their cables. An entry also takes the keys of a tier.", &s.Chips,
			func(o *Override) schema.Keys { return o.entryKeys(nil) }).Hidden(),
	}
}

// NoteUse makes the filled-in JSON print, for every port, the optional keys that this one uses.
func (s *Scenario) NoteUse(p *Port) { s.used.Note(p.keys()) }

// MarshalJSON writes a scenario that a plan has filled in. It reads back as the same scenario.
func (s *Scenario) MarshalJSON() ([]byte, error) {
	o := s.keys().Object(s.used)
	for _, m := range s.kept {
		o = o.With(m.Key, m.Value)
	}
	return o.MarshalJSON()
}

// alternatives joins words with "or".
func alternatives[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, " or ")
}
