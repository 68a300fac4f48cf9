package tables

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// FabricInfo prints what a fabric is made of.
func FabricInfo(w io.Writer, title string, info fabric.Info) error {
	var p page
	p.section(elide(title, screenWidth-8))
	p.field("Switches", text.Count(info.Switches))
	p.field("Hosts", text.Count(info.Hosts))
	links := text.Count(info.Links)
	if info.AggregationNodes > 0 {
		links += fmt.Sprintf(", with %s to aggregation nodes inside the switches", text.Count(info.AggregationNodes))
	}
	p.field("Links", links)
	var rows [][]string
	for _, t := range info.Tiers {
		rows = append(rows, []string{name(t.Name), text.Count(t.Switches), text.Count(t.HostPorts), text.Count(t.SwitchPorts), text.Count(t.FreePorts)})
	}
	p.section("Tiers")
	p.table(1, []string{"Tier", "Switches", "Ports to hosts", "to switches", "free"}, rows)
	rows = nil
	for _, r := range info.Rates {
		rows = append(rows, []string{r.Rate, text.Count(r.Cables)})
	}
	p.section("Rates")
	p.table(1, []string{"Rate", "Cables"}, rows)
	return p.flush(w)
}

// FabricRoute prints the switches on a packet's way.
func FabricRoute(w io.Writer, route fabric.Route) error {
	var p page
	p.section("Route")
	p.field("From", address(route.Source))
	p.field("To", address(route.Destination))
	p.hops(route.Hops)
	var choices []string
	for _, h := range route.Hops {
		if h.Choices != nil {
			choices = append(choices, fmt.Sprintf("%s may take any of ports %s", h.Name, quantity.FormatHosts(h.Choices)))
		}
	}
	if choices != nil {
		p.field("Adaptive", "This is the tables' way, one of several: "+strings.Join(choices, "; ")+".")
	}
	return p.flush(w)
}

// FabricCheck prints the verdict on a fabric's routes, with the evidence for each fault.
func FabricCheck(w io.Writer, title string, check fabric.Check) error {
	var p page
	p.section(elide(title, screenWidth-8))
	if check.Adaptive {
		check.Routing += ", adaptive: every choice of port is checked"
	}
	p.field("Routing", check.Routing)
	p.field("Pairs", fmt.Sprintf("%s of hosts, %s unreachable", text.Count(check.Pairs), text.Count(check.Unreachable)))
	loops := "no credit loop"
	if check.CreditLoop {
		loops = "a credit loop, so traffic on one VL can deadlock"
	}
	if check.ForwardingLoops > 0 {
		loops += "; LIDs with a forwarding loop: " + text.Count(check.ForwardingLoops)
	}
	p.field("Loops", loops)
	if check.CreditLoop {
		p.section("Credit loop: each input buffer waits for the next, and the last for the first")
		p.hops(check.Cycle)
	}
	if check.Unreachable > 0 {
		p.section(fmt.Sprintf("Unreachable: %d of %s pairs", len(check.UnreachableSamples), text.Count(check.Unreachable)))
		for _, route := range check.UnreachableSamples {
			p.note(fmt.Sprintf("%s to %s: %s", route.Source.Name, route.Destination.Name, route.Problem))
		}
	}
	return p.flush(w)
}

func address(a fabric.Address) string { return fmt.Sprintf("%s, LID %d", a.Name, a.LID) }

// hops gives names in full, because they are what the user types next.
func (p *page) hops(hops []fabric.Hop) {
	var rows [][]string
	for _, h := range hops {
		rows = append(rows, []string{escape.Text(h.Name), h.GUID, strconv.Itoa(h.InPort), strconv.Itoa(h.OutPort)})
	}
	if rows != nil {
		p.table(2, []string{"Switch", "GUID", "In", "Out"}, rows)
	}
}
