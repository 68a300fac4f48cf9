package tables

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// errorCounts visits the counters that are not zero and count no ordinary traffic.
func errorCounts(c bench.Counters, yield func(counter string, n uint64)) {
	for field, v := range reflect.ValueOf(c).Fields() {
		if !v.IsZero() && !slices.Contains(trafficCounters, field.Name) && !strings.Contains(field.Name, "cast") {
			yield(field.Name, v.Uint())
		}
	}
}

// errorTotals gives the summary its line of counters.
func (p *page) errorTotals(e *bench.ErrorCounters) {
	if e == nil {
		return
	}
	var parts []string
	errorCounts(e.Totals, func(counter string, n uint64) { parts = append(parts, text.Count(n)+" "+counter) })
	words := strings.Join(parts, ", ")
	if ports := len(e.Ports) + e.PortsLeftOut; ports == 1 {
		words += "; errors at " + errorPort(&e.Ports[0])
	} else if ports > 1 {
		words += fmt.Sprintf("; errors at %s ports, most at %s", text.Count(ports), errorPort(&e.Ports[0]))
	}
	p.field("Counters", words)
}

func errorPort(port *bench.ErrorPort) string { return elide(port.Node, 24) + "/" + number(port.Port) }

// unlistedErrors prints the counters of the hosts' ports, and of any other that the tables by port lack.
func (p *page) unlistedErrors(r *bench.Result) {
	if r.Errors == nil {
		return
	}
	listed := map[bench.ErrorPort]bool{}
	for i := range r.Ports {
		listed[bench.ErrorPort{Node: r.Ports[i].Switch, Port: r.Ports[i].Port}] = true
	}
	var rows [][]string
	for i := range r.Errors.Ports {
		if port := &r.Errors.Ports[i]; !listed[bench.ErrorPort{Node: port.Node, Port: port.Port}] {
			errorCounts(port.Counters, func(counter string, n uint64) { rows = append(rows, []string{errorPort(port), counter, text.Count(n)}) })
		}
	}
	p.detail("Error counters of hosts, and of ports with no cable", 2, []string{"Port", "Counter", "Count"}, rows)
}

// dropRows lists each entry's drops in the window by reason.
func dropRows(r *bench.Result) (rows [][]string) {
	for _, t := range r.Traffic {
		for _, d := range t.Drops {
			rows = append(rows, []string{name(t.Name), d.Reason, text.Count(d.Packets), text.Percent(t.ShareOfPackets(d.Packets))})
		}
	}
	return rows
}

func (p *page) dropsByEntry(r *bench.Result) {
	p.detail("Drops in the window, by entry and reason", 2, []string{"Traffic", "Reason", "Packets", "Share"}, dropRows(r))
}
