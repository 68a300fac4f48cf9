package tables

import (
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// TierName labels the links from one tier to another.
func TierName(t *bench.TierLinks) string {
	return layout.Elide(t.From, 10) + " → " + layout.Elide(t.To, 10)
}

// endLabel names one end of a link, with so much room for the node's name.
func endLabel(node string, port units.Port, width int) string {
	return layout.Elide(node, width) + "/" + number(port)
}

// nodeWidth is the room for a node's name in a table of links.
const nodeWidth = 20

// LinkName labels a link.
func LinkName(l *bench.LinkResult) string {
	return endLabel(l.From, l.FromPort, nodeWidth) + " → " + endLabel(l.To, l.ToPort, nodeWidth)
}

func tiers(f *bench.FabricResult) (out layout.Section) {
	out.Title = "Tiers: links in each direction, their time without credit, and the input buffers behind them"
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
	out.Table(2, []string{"Tier", "Way", "Links", "Used", "max", "No credit", "max", "Input mean", "peak", "Wait"}, rows)
	return out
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

func hottestLinks(f *bench.FabricResult, most int) layout.Section {
	return layout.Titled("Hottest links: the verdict's root if any, then by time sending or without credit",
		1, linkHeader, linkRows(f.Links[:min(len(f.Links), most)]))
}

func victims(f *bench.FabricResult) (out layout.Section) {
	if f == nil || f.Congestion == nil {
		return out
	}
	c := f.Congestion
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
	return layout.Titled("Victims: senders held up by "+endLabel(c.Switch, c.Port, nodeWidth)+", through which they send nothing",
		2, []string{"Traffic", "Hosts", "Senders", "Offered", "Delivered"}, rows)
}

func deadlock(cycle []bench.DeadlockHop) layout.Section {
	var rows [][]string
	for _, hop := range cycle {
		rows = append(rows, []string{endLabel(hop.Switch, hop.Port, 36), endLabel(hop.Peer, hop.PeerPort, 36), number(hop.VL)})
	}
	return layout.Titled("Deadlock: the packets in each buffer wait for the next row's output, and the last for the first",
		2, []string{"Output without credit", "Full input buffer", "VL"}, rows)
}
