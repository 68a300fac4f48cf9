package shrink

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// simplify takes from the best all that the failure does not need, so that what is left points to its cause.
func (s *search) simplify() {
	before := s.best.packets
	steps := []func(){s.simplifyHeaders, s.dropSettings, s.simplifyTimes, s.simplifySizes}
	for _, step := range steps {
		step()
	}
	if before <= fewEntries {
		reduce(s.best.list, s.tryPackets) // plain packets may fail sooner
	}
}

// fewEntries is the most entries or packets that are worth a run each.
const fewEntries = 16

// dropAll removes as many of some things as it can, and tries all of them first. without is given those to remove.
func dropAll[T comparable](things []T, without func(gone []T) bool) {
	if len(things) == 0 || without(things) {
		return
	}
	reduce(things, func(rest []T) bool {
		return without(slices.DeleteFunc(slices.Clone(things), func(t T) bool { return slices.Contains(rest, t) }))
	})
}

// simplifyHeaders gives keys their defaults.
func (s *search) simplifyHeaders() {
	const keyPSN = key(len(keyNames))
	list := s.best.list
	var given []key
	for _, k := range []key{keySL, keyVL, keyDamage, keyIgnoreCredit, keyHex, keyPKey, keyGRH, keySLID, keyOpcode, keyQP, keyPSN} {
		if slices.ContainsFunc(list, func(p packet) bool { return k == keyPSN && p.psn != 0 || k != keyPSN && p.keys[k] != "" }) {
			given = append(given, k)
		}
	}
	dropAll(given, func(gone []key) bool {
		return s.tryPackets(changed(list, func(p *packet) {
			for _, k := range gone {
				if k == keyPSN {
					p.psn = 0
				} else {
					p.keys[k] = ""
				}
			}
		}))
	})
}

// dropSettings removes settings: whole sections and entries first, and then keys of those that stay.
func (s *search) dropSettings() {
	s.dropValues(func(d document) []*yaml.Node {
		return d.find("chip.sl2vl", "chip.sl2vl_by_input", "chip.vlarb", "chip.lifetimes", "host.*", "links.*", "chips.*", "events.*",
			"fabric.groups.*", "fabric.routes.*", "fabric.partitions", "fabric.part_enforce",
			"congestion_control", "reliable", "subnet_manager", "probes", "cost", "run.seed")
	})
	s.dropValues(func(d document) []*yaml.Node {
		whole := d.find("links.*.hosts", "links.*.host")
		return slices.DeleteFunc(d.find("links.*.*", "links.*.host.*", "chip.sl2vl_by_input.*", "chip.vlarb.*", "fabric.partitions.*", "host.withhold.*"),
			func(n *yaml.Node) bool { return slices.Contains(whole, n) })
	})
}

// dropValues removes as many as it can of the values that pick finds.
func (s *search) dropValues(pick func(document) []*yaml.Node) {
	doc := s.best.doc
	// One that can never go would spoil every cut that has it.
	values := slices.DeleteFunc(pick(doc), func(n *yaml.Node) bool { return s.changesSilicon(doc.without(n)) })
	dropAll(values, func(gone []*yaml.Node) bool { return s.try(doc.without(gone...)) })
}

// simplifyTimes sends everything at once if it can, and otherwise starts at 0 and rounds the times.
func (s *search) simplifyTimes() {
	if s.tryList(hurried(s.best.doc, s.best.list)) {
		return
	}
	first := s.best.list[0].at
	s.tryList(shifted(s.best.doc, first), changed(s.best.list, func(p *packet) { p.at -= first }))
	for step := units.Microsecond; step >= units.Nanosecond; step /= 10 {
		if s.tryPackets(changed(s.best.list, func(p *packet) { p.at = (p.at + step/2) / step * step })) {
			return
		}
	}
}

// shifted moves events and withheld credit earlier, but not before 0.
func shifted(doc document, by units.Duration) document {
	e := edits{}
	for _, n := range doc.find("events.*.at", "host.withhold.*.from", "host.withhold.*.until", "links.*.host.withhold.*.from", "links.*.host.withhold.*.until") {
		if at, err := quantity.ParseDuration(n.Value); err == nil && by > 0 { // or it is "never"
			e[n] = scalar(quantity.FormatDuration(max(at-by, 0)))
		}
	}
	// A time of withholding that is over by then would not be valid.
	for _, w := range doc.find("host.withhold.*", "links.*.host.withhold.*") {
		for _, until := range (document{w}).find("until") {
			if at, err := quantity.ParseDuration(until.Value); err == nil && at <= by {
				e[w] = nil
			}
		}
	}
	return doc.edited(e)
}

// simplifySizes makes all payloads small, or else those of one flow at a time.
func (s *search) simplifySizes() {
	list := s.best.list
	flows := distinct(filtered(list, func(p packet) bool { return p.size > smallPayload && p.keys[keyHex] == "" }), packet.flow)
	if len(flows) > fewEntries {
		return
	}
	dropAll(flows, func(small []flow) bool {
		return s.tryPackets(changed(list, func(p *packet) {
			if slices.Contains(small, p.flow()) {
				p.size = smallPayload
			}
		}))
	})
}
