package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

const seedKey, organisationKey = "run.seed", "chip.organisation"

// Setting is a key in which the designs differ, with the value in each.
type Setting struct {
	Key string `json:"key"`
	// Values has "" where a scenario, with its defaults filled in, lacks the key.
	Values []string `json:"values"`

	meanings []string // the values, with a file's digest for its path
}

func (s *Setting) differsIn(design int) bool { return s.meanings[design] != s.meanings[0] }

// weight puts first the keys that others follow from.
func (s *Setting) weight() int {
	rising := []string{"host", "links", "link", "fabric", "chip", "fabric.topology", "link.speed", organisationKey, "chip.preset", "network"}
	section, _, _ := strings.Cut(s.Key, ".")
	return max(slices.Index(rising, section), slices.Index(rising, s.Key))
}

// differingSettings lists the settings that are not the same in all designs, the weightiest first.
// It leaves out those that only follow from the organisation.
func differingSettings(designs []*Design) ([]Setting, error) {
	settings, index, files := []Setting{}, map[string]int{}, runs.FileDigests{}
	var written []map[string]string // by design
	for i, d := range designs {
		values, err := valuesOf(d.Scenario)
		if err != nil {
			return nil, err
		}
		written = append(written, values)
		digests := map[string]string{}
		for _, path := range d.Scenario.Files() {
			if digests[path], err = files.Of(path); err != nil {
				return nil, err
			}
		}
		for key, value := range values {
			if _, known := index[key]; !known {
				index[key], settings = len(settings), append(settings, Setting{key, make([]string, len(designs)), make([]string, len(designs))})
			}
			s := &settings[index[key]]
			s.Values[i], s.meanings[i] = value, value
			if digest, isFile := digests[value]; isFile {
				s.meanings[i] = digest
			}
		}
	}
	defaults, err := organisationDefaults(written)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(settings, func(a, b Setting) int { return cmp.Or(b.weight()-a.weight(), strings.Compare(a.Key, b.Key)) })
	return slices.DeleteFunc(settings, func(s Setting) bool {
		follows := s.Key != organisationKey && slices.EqualFunc(s.Values, defaults, func(value string, of map[string]string) bool { return value == of[s.Key] })
		return follows || s.Key == seedKey || slices.Min(s.meanings) == slices.Max(s.meanings)
	}), nil
}

// valuesOf returns a filled-in scenario by key.
func valuesOf(s *bench.Scenario) (map[string]string, error) {
	document, err := s.MarshalJSON()
	values := map[string]string{organisationKey: "crossbar"} // the document leaves out an optional key that has its default
	flatten("", document, func(key, value string) { values[key] = value })
	return values, err
}

// organisationDefaults returns, for each design, the values that the first one's preset has in that design's organisation.
func organisationDefaults(designs []map[string]string) (defaults []map[string]string, err error) {
	for _, d := range designs {
		bare := fmt.Sprintf("{chip: {ports: 2, preset: %s, mtu: %s, organisation: %s}, traffic: [{}]}", designs[0]["chip.preset"], designs[0]["chip.mtu"], d[organisationKey])
		s, err := bench.Parse("defaults", []byte(bare))
		if err != nil {
			return nil, err
		}
		values, err := valuesOf(s)
		if err != nil {
			return nil, err
		}
		defaults = append(defaults, values)
	}
	return defaults, nil
}

// flatten yields each value of a JSON document under its key, as --set writes it.
func flatten(key string, document json.RawMessage, yield func(key, value string)) {
	var (
		section map[string]json.RawMessage
		named   []struct{ Name string }
		entries []json.RawMessage
		word    string
	)
	switch {
	case json.Unmarshal(document, &section) == nil:
		for _, name := range slices.Sorted(maps.Keys(section)) {
			if name != "name" {
				flatten(strings.TrimPrefix(key+"."+name, "."), section[name], yield)
			}
		}
	case json.Unmarshal(document, &named) == nil && !slices.Contains(named, struct{ Name string }{}) && json.Unmarshal(document, &entries) == nil:
		for i, entry := range entries {
			flatten(key+"."+named[i].Name, entry, yield)
		}
	case json.Unmarshal(document, &word) == nil:
		yield(key, word)
	default:
		yield(key, strings.ReplaceAll(string(document), `"`, ""))
	}
}

// asksForWork reports whether a key says what work is offered, and not how it is carried.
func asksForWork(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	carriage := []string{"sl", "down_sl", "algorithm", "when_locked", "results", "adaptive", "output"}
	return slices.Contains([]string{"traffic", "packets", "collectives", "workloads", "events"}, section) &&
		!slices.Contains(carriage, key[strings.LastIndexByte(key, '.')+1:])
}

// notePairing marks the designs that do not meet the first one's work, and notes whatever weakens the pairing.
func (c *Comparison) notePairing() {
	first := c.Designs[0]
	note := func(format string, args ...any) { c.Notes = append(c.Notes, fmt.Sprintf(format, args...)) }
	for i, d := range c.Designs[1:] {
		loaded := slices.ContainsFunc(d.samples[0].entries, func(entry string) bool {
			_, flows := d.Figures[Measure{entry, figure.FlowCompletion.Mean}]
			return !flows
		})
		switch at := slices.IndexFunc(c.Settings, func(s Setting) bool { return s.differsIn(i+1) && asksForWork(s.Key) }); {
		case at >= 0:
			d.OtherTraffic = true
			d.confounded = d.File != first.File && slices.ContainsFunc(c.Settings, func(s Setting) bool { return s.differsIn(i+1) && !asksForWork(s.Key) })
			note("%s has other traffic than %s, as in %s, so its differences are not those of the design alone. Entries are matched by name.",
				d.Name, first.Name, c.Settings[at].Key)
		case loaded && !slices.Equal(hostRates(d.Scenario), hostRates(first.Scenario)):
			d.OtherTraffic = true
			note("%s has other link rates than %s, and a load is a share of that rate, so it is offered other traffic.", d.Name, first.Name)
		}
		if d.asked.Seed != first.asked.Seed {
			note("%s ran on the seeds of %s, and not on its own run.seed.", d.Name, first.Name)
		}
		if !slices.Equal(d.Windows, first.Windows) && !d.broken() && !first.broken() {
			note("%s is measured in another window than %s, so they meet other messages, and counts do not compare. Give both the same run.warmup and run.duration.",
				d.Name, first.Name)
		}
	}
}

func (d *Design) broken() bool { return d.Has(Deadlock) || d.Has(Failed) }

// hostRates returns the rates of the hosts' links, with each run of equal ones once.
func hostRates(s *bench.Scenario) []units.Rate {
	net := s.Network()
	rates := make([]units.Rate, len(net.Hosts))
	for _, link := range net.Links {
		for _, end := range link.Ends {
			if !net.IsSwitch(end.Node) {
				rates[end.Node-net.HostNode(0)] = link.Rate
			}
		}
	}
	return slices.Compact(rates)
}
