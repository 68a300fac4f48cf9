package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/document"
)

// A schema is the keys that may stand at one place in a scenario.
type schema struct {
	keys    map[string]*schema // none for a value
	entries bool               // a list of named entries, each with these keys
	missing bool               // a feature that the model does not have
}

var (
	trafficKeys = []string{
		"name", "pattern", "from", "to", "offset", "hot", "hot_share", "load", "size", "qps", "sl", "op",
		"arrivals", "burst_messages", "in_step", "messages", "start", "stop", "period", "burst",
		"replay", "timing", "lids", "flows", "partition", "adaptive",
	}
	coreKeys    = []string{"datapath", "forwarding", "queueing", "allocator", "iterations", "read_ports", "pipeline"}
	missingKeys = []string{}
)

var rootSchema = newSchema()

func newSchema() *schema {
	s := &schema{}
	s.add("version")
	s.add("chip").addAll([]string{"preset", "ports", "clock"}, coreKeys, namesOf(laneKeys), namesOf(chipPoolKeys))
	s.add("chip.sharp").addAll(sharpKeys)
	s.add("link").addAll(namesOf(linkKeys))
	s.add("links").addAll([]string{"name", "hosts"}, namesOf(linkKeys), namesOf(laneKeys), namesOf(hostKeys))
	s.addAll(namesOf(hostKeys))
	s.add("fabric").addAll(fabricKeys())
	s.add("chips").addAll([]string{"name", "switches"})
	s.add("chips").entries = true
	for _, section := range switchSections() {
		s.add(section).addAll(coreKeys, namesOf(laneKeys), namesOf(chipPoolKeys))
		s.add(section + ".link").addAll(namesOf(linkKeys))
	}
	s.add("traffic").addAll(trafficKeys)
	s.add(directedName).addAll(directedKeys)
	s.add(collectivesName).addAll(collectiveKeys)
	s.add(collectivesName).entries = true
	s.add(reliableName).addAll(reliableKeys)
	s.add(congestionName).addAll(congestionKeys)
	s.add(eventsName).addAll(eventKeys)
	s.add(eventsName).entries = true
	s.add(managerName).addAll(managerKeys)
	s.add("run").addAll([]string{"warmup", "duration", "interval", "max_packets", "seed"})
	s.add("links").entries = true
	s.add("traffic").entries = true
	s.add(directedName).entries = true
	for _, key := range missingKeys {
		s.add(key).missing = true
	}
	return s
}

// switchSections lists the sections that override chip and link for some switches.
func switchSections() []string {
	sections := []string{"chips"}
	for _, tier := range tiers {
		sections = append(sections, "tiers."+string(tier))
	}
	return sections
}

// add returns the schema of a dotted key, which it makes if need be.
func (s *schema) add(path string) *schema {
	for key := range strings.SplitSeq(path, ".") {
		if s.keys == nil {
			s.keys = map[string]*schema{}
		}
		if s.keys[key] == nil {
			s.keys[key] = &schema{}
		}
		s = s.keys[key]
	}
	return s
}

func (s *schema) addAll(lists ...[]string) {
	for _, path := range slices.Concat(lists...) {
		s.add(path)
	}
}

// names lists the keys that work at this place.
func (s *schema) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.keys)), func(key string) bool { return s.keys[key].missing })
}

// paths lists the dotted key of every value. entries names the entries of a list.
func (s *schema) paths(prefix string, entries func(list string) []string) []string {
	if s.keys == nil {
		return []string{prefix}
	}
	prefixes := []string{prefix}
	if s.entries {
		prefixes = nil
		for _, name := range entries(prefix) {
			prefixes = append(prefixes, document.Join(prefix, name))
		}
	}
	var paths []string
	for _, p := range prefixes {
		for _, key := range s.names() {
			paths = append(paths, s.keys[key].paths(document.Join(p, key), entries)...)
		}
	}
	return paths
}

// allKeys lists every key, with NAME for the name of a list's entry.
func allKeys() []string {
	return rootSchema.paths("", func(string) []string { return []string{"NAME"} })
}

// checkKeys refuses unknown keys, and sections of the wrong shape, at and under v.
func (s *schema) checkKeys(v value) {
	switch {
	case s.missing:
		v.fail("this version of ibchip does not model it", "remove the key")
	case s.keys == nil || !v.given():
	case !s.entries:
		s.checkSection(v)
	case v.node.Kind != document.List && v.node.Kind != document.Blank:
		v.fail("it must be a list of entries", `start each entry with "- ", or write [{...}, {...}]`)
	case len(v.node.Children) > maxEntries:
		v.fail(fmt.Sprintf("it has %d entries, and the limit is %d", len(v.node.Children), maxEntries), "combine entries by giving each a set of hosts, or in packets a count")
	default:
		for _, entry := range v.entries() {
			if entry.node.Kind == document.Blank || entry.node.Kind == document.Null {
				entry.fail("the entry is empty", "give it keys, or remove it")
			}
			s.checkSection(entry)
		}
	}
}

func (s *schema) checkSection(v value) {
	if v.node.Kind == document.Scalar || v.node.Kind == document.List {
		v.fail("expected keys with values, but found "+describe(v.node),
			"write key: value, with a space after the colon; the keys here are "+strings.Join(s.names(), ", "))
	}
	for _, child := range v.node.Children {
		if v.report.err != nil {
			return
		}
		item := v.child(child, document.Printable(child.Key))
		if known := s.keys[child.Key]; known != nil {
			known.checkKeys(item)
		} else {
			item.fail("unknown key", s.suggest(child.Key))
		}
	}
}
