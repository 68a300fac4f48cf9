package tables

import (
	"fmt"
	"io"
	"strings"

	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// FabricInfo prints what a fabric is made of.
func FabricInfo(w io.Writer, title string, info fabric.Info) error {
	head := layout.Section{Title: layout.Elide(title, layout.ScreenWidth-8)}
	head.Field("Switches", text.Count(info.Switches))
	head.Field("Hosts", text.Count(info.Hosts))
	links := text.Count(info.Links)
	if info.AggregationNodes > 0 {
		links += fmt.Sprintf(", with %s to aggregation nodes inside the switches", text.Count(info.AggregationNodes))
	}
	head.Field("Links", links)
	var tiers, rates [][]string
	for _, t := range info.Tiers {
		tiers = append(tiers, []string{name(t.Name), text.Count(t.Switches), text.Count(t.HostPorts), text.Count(t.SwitchPorts), text.Count(t.FreePorts)})
	}
	for _, r := range info.Rates {
		rates = append(rates, []string{r.Rate, text.Count(r.Cables)})
	}
	return write(w, head,
		layout.Titled("Tiers", 1, []string{"Tier", "Switches", "Ports to hosts", "to switches", "free"}, tiers),
		layout.Titled("Rates", 1, []string{"Rate", "Cables"}, rates))
}

// FabricRoute prints the switches on a packet's way.
func FabricRoute(w io.Writer, route fabric.Route) error {
	way := hops("Route", route.Hops)
	way.Field("From", fmt.Sprintf("%s, LID %d", route.Source.Name, route.Source.LID))
	way.Field("To", fmt.Sprintf("%s, LID %d", route.Destination.Name, route.Destination.LID))
	var choices []string
	for _, h := range route.Hops {
		if h.Choices != nil {
			choices = append(choices, fmt.Sprintf("%s may take any of ports %s", h.Name, quantity.FormatHosts(h.Choices)))
		}
	}
	var adaptive layout.Section
	if choices != nil {
		adaptive.Field("Adaptive", "This is the tables' way, one of several: "+strings.Join(choices, "; ")+".")
	}
	return write(w, way, adaptive)
}

// FabricCheck prints the verdict on a fabric's routes, with the evidence for each fault.
func FabricCheck(w io.Writer, title string, check fabric.Check) error {
	head := layout.Section{Title: layout.Elide(title, layout.ScreenWidth-8)}
	if check.Adaptive {
		check.Routing += ", adaptive: every choice of port is checked"
	}
	head.Field("Routing", check.Routing)
	head.Field("Pairs", fmt.Sprintf("%s of hosts, %s unreachable", text.Count(check.Pairs), text.Count(check.Unreachable)))
	loops := "no credit loop"
	if check.CreditLoop {
		loops = "a credit loop, so traffic on one VL can deadlock"
	}
	if check.ForwardingLoops > 0 {
		loops += "; LIDs with a forwarding loop: " + text.Count(check.ForwardingLoops)
	}
	head.Field("Loops", loops)
	unreachable := layout.Section{Title: fmt.Sprintf("Unreachable: %d of %s pairs", len(check.UnreachableSamples), text.Count(check.Unreachable))}
	for _, route := range check.UnreachableSamples {
		unreachable.Note(fmt.Sprintf("%s to %s: %s", route.Source.Name, route.Destination.Name, route.Problem))
	}
	return write(w, head, hops("Credit loop: each input buffer waits for the next, and the last for the first", check.Cycle), unreachable)
}

// hops gives names in full, because they are what the user types next.
func hops(title string, hops []fabric.Hop) layout.Section {
	var rows [][]string
	for _, h := range hops {
		rows = append(rows, []string{escape.Text(h.Name), h.GUID, number(h.InPort), number(h.OutPort)})
	}
	return layout.Titled(title, 2, []string{"Switch", "GUID", "In", "Out"}, rows)
}
