package tables

import (
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// details returns the tables of --ports: by sender, port and VL. They leave out what was idle.
func details(r *bench.Result) []layout.Section {
	all := []layout.Section{senders(r)}
	if r.Fabric != nil {
		all = append(all, victims(r.Fabric), layout.Titled("Links, the hottest first", 1, linkHeader, linkRows(r.Fabric.Links)))
	}
	busy := slices.DeleteFunc(slices.Clone(r.Ports), func(port bench.PortResult) bool { return port.Counters == bench.Counters{} })
	return append(all, portThroughput(r, busy), portBuffers(r), allCoreMemories(r), portPools(r), portWaits(r),
		trafficCounters(r, busy), otherCounters(r, busy), unlistedErrors(r), dropsByEntry(r))
}

// portLabel names the switch too, if there are several.
func portLabel(r *bench.Result, port *bench.PortResult) string {
	if r.Fabric != nil {
		return endLabel(port.Switch, port.Port, 14)
	}
	return number(port.Port)
}

func portThroughput(r *bench.Result, ports []bench.PortResult) layout.Section {
	var rows [][]string
	for _, port := range ports {
		var in, out int64
		for _, vl := range port.VLs {
			in, out = in+vl.RxPackets, out+vl.TxPackets
		}
		rows = append(rows, []string{
			portLabel(r, &port), name(port.Peer), text.Percent(port.RxUtilization), text.Percent(port.TxUtilization), text.Count(in), text.Count(out),
		})
	}
	return layout.Titled("Throughput by port: the share of the time for which each wire carried data",
		2, []string{"Port", "Peer", "In", "Out", "Packets in", "Packets out"}, rows)
}

func portBuffers(r *bench.Result) layout.Section {
	var rows [][]string
	for _, l := range lanes(r) {
		rows = append(rows, slices.Concat([]string{portLabel(r, l.port), number(l.VL)}, inputCells(l.Input), fillCells(l.Egress)))
	}
	return layout.Titled("Occupancy by port and VL",
		2, []string{"Port", "VL", "Input size", "mean", "p99", "peak", "   Egress size", "mean", "peak"}, rows)
}

func portPools(r *bench.Result) layout.Section {
	var rows [][]string
	for _, port := range portsWithPools(r) {
		if port.Pool.Peak > 0 {
			rows = append(rows, poolRow("port "+portLabel(r, &port), *port.Pool))
		}
	}
	return layout.Titled("Shared pools by port: bytes lent for packets and credit", 1, poolHeader, rows)
}

func portWaits(r *bench.Result) layout.Section {
	var rows [][]string
	for _, l := range lanes(r) {
		row := []string{portLabel(r, l.port), number(l.VL), text.Percent(l.TxUtilization)}
		for _, wait := range Waits(r, l.Wait) {
			row = append(row, text.Duration(wait))
		}
		rows = append(rows, append(row, text.Percent(l.CreditStall)))
	}
	stall := "Time without credit"
	if r.Fabric != nil || r.Wait.RowBlocking > 0 { // the switch's name, or another cause, needs the room
		stall = "Stalled"
	}
	causes := WaitCauses(r)
	if r.Wait.RowBlocking > 0 && r.Wait.HeadOfLine > 0 { // it has a column for each
		short := strings.NewReplacer("Head-of-line", "HOL", "Row blocking", "Row", "VL arbitration", "Other VLs")
		for i := range causes {
			causes[i] = short.Replace(causes[i])
		}
	}
	return layout.Titled("Waiting by port and VL, per packet out (head-of-line: per packet in)",
		2, slices.Concat([]string{"Port", "VL", "Out"}, causes, []string{stall}), rows)
}
