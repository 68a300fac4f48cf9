package shrink

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// shrinkGenerated cuts traffic in the form in which it was written, for a failure that no list has shown:
// the list may be too long, or the failure may need hosts that react. It reports whether there are fewer packets.
func (s *search) shrinkGenerated() bool {
	first := s.best.packets
	for before := noLimit; 2*s.best.packets <= before && s.best.packets > 1; {
		before = s.best.packets
		s.shortenRun()
		s.dropEntries()
		s.lowerCounts()
		s.dropSenders()
	}
	return s.best.packets < first
}

// roughly is the tolerance of a search for a time or a count.
const roughly = 0.125

// shortenRun ends the run sooner.
func (s *search) shortenRun() {
	doc := s.best.doc.untilDone().with(scalar("0ns"), "run", "warmup")
	lasting := func(ns int64) bool {
		return s.try(doc.with(scalar(quantity.FormatDuration(units.Duration(ns)*units.Nanosecond)), "run", "duration"))
	}
	if by := cluesOf(s.best.failure.Message, s.net).by; by < s.best.sent.end/2 {
		lasting(int64(by/units.Nanosecond) + 1)
	}
	bisect(int64(s.best.sent.end/units.Nanosecond), roughly, lasting)
}

func (s *search) dropEntries() {
	doc := s.best.doc
	entries := doc.find("traffic.*", "collectives.*", "workloads.*", "packets.*")
	reduce(entries, func(rest []*yaml.Node) bool {
		return s.try(doc.without(slices.DeleteFunc(slices.Clone(entries), func(n *yaml.Node) bool { return slices.Contains(rest, n) })...))
	})
}

// lowerCounts lowers the numbers of messages, packets and repeats, and the sizes of collectives.
func (s *search) lowerCounts() {
	for _, n := range s.best.doc.find("traffic.*.messages", "packets.*.count", "collectives.*.repeat") {
		doc := s.best.doc
		if count, err := quantity.ParseCount(n.Value); err == nil { // or it is "unlimited"
			bisect(count, roughly, func(count int64) bool { return s.try(doc.edited(edits{n: scalar(strconv.FormatInt(count, 10))})) })
		}
	}
	for _, n := range s.best.doc.find("traffic.*.size", "collectives.*.size") {
		doc := s.best.doc
		size, _, err := quantity.ParseSize(n.Value) // a mix of sizes stays
		for err == nil && size > s.net.Links[0].MTU && s.try(doc.edited(edits{n: scalar(quantity.FormatSize(size / 2))})) {
			size /= 2
		}
	}
}

// dropSenders takes hosts from each entry whose senders are given by number, or are all.
func (s *search) dropSenders() {
	for _, n := range s.best.doc.find("traffic.*") {
		doc, entry, from := s.best.doc, document{n}, "all"
		for _, given := range entry.find("from") {
			from = given.Value
		}
		if hosts, err := quantity.ParseHosts(from, len(s.net.Hosts)); err == nil {
			reduce(hosts, func(rest []int) bool {
				return s.try(doc.edited(edits{n: entry.with(scalar(quantity.FormatHosts(rest)), "from").root}))
			})
		}
	}
}
