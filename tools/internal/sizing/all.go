package sizing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
)

// AllMemories is the knob that stands for every memory of the switches, by VL, entry of links and tier.
const AllMemories = "all"

// maxKeys limits the keys that AllMemories may stand for.
const maxKeys = 500

// everyMemory returns the settings that AllMemories stands for, and a note on those that it leaves as they are.
func everyMemory(s *bench.Scenario, net *sim.Network, q Question) (all []*setting, notes []string, err error) {
	entries, err := entriesOf(s)
	if err != nil {
		return nil, nil, err
	}
	present := slices.DeleteFunc(slices.Clone(chipMemories), func(k *kind) bool { return !has(net, k) })
	keys := slices.DeleteFunc(s.Keys(), func(key string) bool { return !slices.Contains(present, kindOf(key)) })
	if len(keys) > maxKeys {
		return nil, nil, fmt.Errorf("--knob %s stands for %d keys here, and the limit is %d; join entries of links or chips that are alike", AllMemories, len(keys), maxKeys)
	}
	for _, key := range keys {
		if first, _ := kindOf(key).samples(); accepts(s, key+"="+first) { // the section's tier and organisation must exist
			all = append(all, &setting{key: key, kind: kindOf(key)})
		}
	}
	slices.SortStableFunc(all, func(a, b *setting) int {
		return slices.Index(chipMemories, a.kind) - slices.Index(chipMemories, b.kind)
	})
	if err := locate(s, all); err != nil {
		return nil, nil, err
	}
	all = slices.DeleteFunc(all, func(one *setting) bool {
		if !one.counts(net) {
			return true
		}
		note := whyKept(one, q, entries)
		if note != "" && !slices.Contains(notes, note) && !slices.Contains(q.Knobs, one.key) {
			notes = append(notes, note)
		}
		return note != ""
	})
	return all, notes, nil
}

// has reports whether some switch has a kind of memory.
func has(net *sim.Network, k *kind) bool {
	return (&setting{kind: k, places: slices.Collect(k.places(net))}).counts(net)
}

// counts reports whether the setting sizes any of a network's SRAM. An empty pool does not count, unless it is a shared memory.
func (s *setting) counts(net *sim.Network) bool {
	return slices.ContainsFunc(s.places, func(at sim.End) bool {
		chip := &net.Switches[at.Node]
		switch s.kind {
		case centralMemory:
			return chip.Organisation == sim.SharedMemory
		case egressQueue:
			return chip.Model == ""
		}
		return s.kind.read(net, at, 0) > 0
	})
}

// whyKept says why a memory keeps the scenario's size, or returns "".
func whyKept(s *setting, q Question, entries map[figure.Scope][]entry) string {
	for _, given := range q.Given {
		// A value for the chip holds for its tiers too, unless they give their own.
		if given == s.key || given == "chip."+s.kind.suffix && !strings.HasPrefix(s.key, "links.") {
			return fmt.Sprintf("%s keeps the value that the command line gives it.", given)
		}
	}
	switch s.kind {
	case vl15Buffer:
		if slices.ContainsFunc(entries[figure.Traffic], entry.mayUseVL15) {
			return "VL15 keeps its size: it has no credits, so less could lose packets. Name it in a --knob of its own, with a target on dropped_packets."
		}
	case engineMemory:
		for _, scope := range []figure.Scope{figure.Traffic, figure.Collective, figure.Workload} {
			for _, e := range entries[scope] {
				if !slices.ContainsFunc(q.Targets, func(t Target) bool { return t.figure.Scope == scope && t.covers(e.Name) }) {
					return fmt.Sprintf("%s keeps its size: less could hold up %s, which has no target. Give it one, or name that memory in a --knob of its own.", s.key, e.Name)
				}
			}
		}
	}
	return ""
}
