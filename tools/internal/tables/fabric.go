package tables

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// How many of the hottest links the summary has room for, on a screen and elsewhere.
const (
	screenLinks = 3
	roomyLinks  = 20
)

// nodeWidth is the room for a node's name in a table of links.
const nodeWidth = 20

func fabricText(s *setup, f *bench.FabricResult) string {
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
	if given := s.Fabric; given.LFTs != "" {
		words += "; tables from " + baseName(given.LFTs)
	} else if given.Routing != "" {
		words += "; " + string(given.Routing) + " routing"
	}
	return words
}

// baseName takes either separator, since a result may come from another system.
func baseName(path value) string {
	return elide(string(path[strings.LastIndexAny(string(path), `/\`)+1:]), 30)
}

// fabricLinks quotes the rates that the links have, since a file gives each its own.
func fabricLinks(s *setup, f *bench.FabricResult) string {
	least, most := f.TierLinks[0].MinGbps, 0.0
	for _, t := range f.TierLinks {
		least, most = min(least, t.MinGbps), max(most, t.MaxGbps)
	}
	rates := text.Rate(most)
	if least != most {
		rates = text.Rate(least) + " to " + rates
	}
	words := fmt.Sprintf("%s; by default %s", rates, s.Link.cable())
	if s.Fabric.File != "" {
		words = fmt.Sprintf("%s; by default %s of %s", rates, s.Link.Length, s.Link.Medium)
	}
	var own []string
	for _, tier := range slices.Sorted(maps.Keys(s.Tiers)) {
		own = append(own, "tiers."+tier)
	}
	if len(s.Chips) > 0 {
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

// TierName labels the links from one tier to another.
func TierName(t *bench.TierLinks) string { return elide(t.From, 10) + " → " + elide(t.To, 10) }

func end(node string, port units.Port) string { return elide(node, nodeWidth) + "/" + number(port) }

// LinkName labels a link.
func LinkName(l *bench.LinkResult) string {
	return end(l.From, l.FromPort) + " → " + end(l.To, l.ToPort)
}

func (p *page) tiers(f *bench.FabricResult) {
	p.section("Tiers: links in each direction, their time without credit, and the input buffers behind them")
	var rows [][]string
	for i := range f.TierLinks {
		t := &f.TierLinks[i]
		mean, peak := text.Size(t.Input.Mean), text.Size(t.Input.Peak)
		if t.To == "host" {
			mean, peak = none, none
		}
		rows = append(rows, []string{
			TierName(t), string(t.Direction), text.Count(t.Links), text.Percent(t.Utilization), text.Percent(t.MaxUtilization),
			text.Percent(t.CreditStall), text.Percent(t.MaxCreditStall), mean, peak, text.Duration(t.Wait.Total()),
		})
	}
	p.table(2, []string{"Tier", "Way", "Links", "Used", "max", "No credit", "max", "Input mean", "peak", "Wait"}, rows)
}

var linkHeader = []string{"Link", "Used", "No credit", "Input mean", "peak", "Wait"}

func linkRows(links []bench.LinkResult) (rows [][]string) {
	for i := range links {
		l := &links[i]
		if l.Packets == 0 && l.CreditStall == 0 {
			continue
		}
		mean, peak := text.Size(l.Input.Mean), text.Size(l.Input.Peak)
		if l.Input.Peak == 0 { // a host's buffer
			mean, peak = none, none
		}
		rows = append(rows, []string{LinkName(l), text.Percent(l.Utilization), text.Percent(l.CreditStall), mean, peak, text.Duration(l.Wait.Total())})
	}
	return rows
}

func (p *page) hottestLinks(f *bench.FabricResult, roomy bool) {
	most := screenLinks
	if roomy {
		most = roomyLinks
	}
	if rows := linkRows(f.Links[:min(len(f.Links), most)]); len(rows) > 0 {
		p.section("Hottest links: the verdict's root if any, then by time sending or without credit")
		p.table(1, linkHeader, rows)
	}
}

func (p *page) victims(c *bench.Congestion) {
	if c == nil || len(c.Victims) == 0 {
		return
	}
	var rows [][]string
	for _, v := range c.Victims {
		var hosts []string
		for _, h := range v.Hosts[:min(len(v.Hosts), 8)] {
			hosts = append(hosts, number(h))
		}
		if len(hosts) < len(v.Hosts) {
			hosts = append(hosts, "…")
		}
		rows = append(rows, []string{name(v.Name), strings.Join(hosts, ","), text.Count(len(v.Hosts)), text.Percent(v.Offered), text.Percent(v.Throughput)})
	}
	p.detail("Victims: senders held up by "+end(c.Switch, c.Port)+", through which they send nothing",
		2, []string{"Traffic", "Hosts", "Senders", "Offered", "Delivered"}, rows)
}

func (p *page) deadlock(cycle []bench.DeadlockHop) {
	if len(cycle) == 0 {
		return
	}
	p.section("Deadlock: the packets in each buffer wait for the next row's output, and the last for the first")
	var rows [][]string
	for _, hop := range cycle {
		rows = append(rows, []string{
			elide(hop.Switch, 36) + "/" + number(hop.Port), elide(hop.Peer, 36) + "/" + number(hop.PeerPort), number(hop.VL),
		})
	}
	p.table(2, []string{"Output without credit", "Full input buffer", "VL"}, rows)
}

// portLabel names the switch too, if there are several.
func (p *page) portLabel(port *bench.PortResult) string {
	if p.onFabric {
		return elide(port.Switch, 14) + "/" + number(port.Port)
	}
	return number(port.Port)
}

// fullestChip returns the one chip pool that the summary of a fabric has room for.
func fullestChip(pools []bench.ChipPool) []bench.ChipPool {
	if len(pools) == 0 {
		return nil
	}
	return []bench.ChipPool{slices.MaxFunc(pools, func(a, b bench.ChipPool) int { return byLoan(a.Pool, b.Pool) })}
}
