package tables

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// trafficNames are the counters that every busy port has.
var trafficNames = []string{"PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts", "PortXmitWait"}

// otherCounts yields the counters that are not zero, but for trafficNames and those whose name holds the
// word without. It walks the struct, so that a new counter cannot be left out.
func otherCounts(c bench.Counters, without string) iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for field, v := range reflect.ValueOf(c).Fields() {
			if !v.IsZero() && !slices.Contains(trafficNames, field.Name) && !strings.Contains(field.Name, without) && !yield(field.Name, v.Uint()) {
				return
			}
		}
	}
}

// errorCounts leaves out the unicast and multicast counters.
func errorCounts(c bench.Counters) iter.Seq2[string, uint64] { return otherCounts(c, "cast") }

func errorPort(port *bench.ErrorPort) string { return endLabel(port.Node, port.Port, 24) }

// errorTotals returns the summary's line of counters.
func errorTotals(e *bench.ErrorCounters) string {
	var parts []string
	for counter, n := range errorCounts(e.Totals) {
		parts = append(parts, text.Count(n)+" "+counter)
	}
	line := strings.Join(parts, ", ")
	if ports := len(e.Ports) + e.PortsLeftOut; ports == 1 {
		line += "; errors at " + errorPort(&e.Ports[0])
	} else if ports > 1 {
		line += fmt.Sprintf("; errors at %s ports, most at %s", text.Count(ports), errorPort(&e.Ports[0]))
	}
	return line
}

func trafficCounters(r *bench.Result, ports []bench.PortResult) layout.Section {
	var rows [][]string
	for _, port := range ports {
		row := []string{portLabel(r, &port)}
		for _, counter := range trafficNames {
			row = append(row, text.Count(reflect.ValueOf(port.Counters).FieldByName(counter).Uint()))
		}
		rows = append(rows, row)
	}
	return layout.Titled("Counters over the whole run: data in 4-byte words, PortXmitWait in cycles", 1, append([]string{"Port"}, trafficNames...), rows)
}

var counterHeader = []string{"Port", "Counter", "Count"}

// otherCounters leaves out the unicast counters, which follow from the packet and multicast counters.
func otherCounters(r *bench.Result, ports []bench.PortResult) layout.Section {
	var rows [][]string
	for _, port := range ports {
		for counter, n := range otherCounts(port.Counters, "Unicast") {
			rows = append(rows, []string{portLabel(r, &port), counter, text.Count(n)})
		}
	}
	return layout.Titled("Error and multicast counters that are not zero", 2, counterHeader, rows)
}

// unlistedErrors shows the counters of the hosts' ports, and of any other that the tables by port lack.
func unlistedErrors(r *bench.Result) (out layout.Section) {
	if r.Errors == nil {
		return out
	}
	listed := map[bench.ErrorPort]bool{}
	for i := range r.Ports {
		listed[bench.ErrorPort{Node: r.Ports[i].Switch, Port: r.Ports[i].Port}] = true
	}
	var rows [][]string
	for i := range r.Errors.Ports {
		if port := &r.Errors.Ports[i]; !listed[bench.ErrorPort{Node: port.Node, Port: port.Port}] {
			for counter, n := range errorCounts(port.Counters) {
				rows = append(rows, []string{errorPort(port), counter, text.Count(n)})
			}
		}
	}
	return layout.Titled("Error counters of hosts, and of ports with no cable", 2, counterHeader, rows)
}
