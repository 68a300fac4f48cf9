package tables

import (
	"reflect"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

// ports prints the tables by sender, port and VL. They leave out what was idle.
func (p *page) ports(r *bench.Result) {
	p.senders(r)
	if r.Fabric != nil {
		p.victims(r.Fabric.Congestion)
		p.detail("Links, the hottest first", 1, linkHeader, linkRows(r.Fabric.Links))
	}
	busy := slices.DeleteFunc(slices.Clone(r.Ports), func(port bench.PortResult) bool {
		return port.Counters == bench.Counters{}
	})
	p.portThroughput(busy)
	used := lanes(r)
	p.portBuffers(used)
	p.portPools(r)
	p.portWaits(used)
	p.counters(busy)
	p.otherCounters(busy)
	p.unlistedErrors(r)
	p.dropsByEntry(r)
}

// detail prints a titled table, unless it would be empty.
func (p *page) detail(title string, labels int, header []string, rows [][]string) {
	if len(rows) > 0 {
		p.section(title)
		p.table(labels, header, rows)
		p.WriteByte('\n')
	}
}

func (p *page) senders(r *bench.Result) {
	var rows [][]string
	for _, t := range r.Traffic {
		for _, s := range t.Sources {
			rows = append(rows, []string{name(t.Name), number(s.Host), text.Percent(s.Offered), text.Percent(s.Throughput), text.Percent(s.CreditStall)})
		}
	}
	p.detail("Senders: wire bytes as a share of the link rate, and the share of the time without credit",
		1, []string{"Traffic", "Host", "Offered", "Delivered", "No credit"}, rows)
}

func (p *page) portThroughput(ports []bench.PortResult) {
	var rows [][]string
	for _, port := range ports {
		var in, out int64
		for _, vl := range port.VLs {
			in, out = in+vl.RxPackets, out+vl.TxPackets
		}
		rows = append(rows, []string{
			p.portLabel(&port), name(port.Peer), text.Percent(port.RxUtilization), text.Percent(port.TxUtilization), text.Count(in), text.Count(out),
		})
	}
	p.detail("Throughput by port: the share of the time for which each wire carried data",
		2, []string{"Port", "Peer", "In", "Out", "Packets in", "Packets out"}, rows)
}

func (p *page) portBuffers(used []lane) {
	var rows [][]string
	for _, l := range used {
		rows = append(rows, slices.Concat([]string{p.portLabel(l.port), number(l.VL)}, inputCells(l.Input), egressCells(l.Egress)))
	}
	p.detail("Occupancy by port and VL",
		2, []string{"Port", "VL", "Input size", "mean", "p99", "peak", "   Egress size", "mean", "peak"}, rows)
}

func (p *page) portWaits(used []lane) {
	var rows [][]string
	for _, l := range used {
		row := []string{p.portLabel(l.port), number(l.VL), text.Percent(l.TxUtilization)}
		for _, wait := range causes(l.Wait) {
			row = append(row, text.Duration(wait))
		}
		rows = append(rows, append(row, text.Percent(l.CreditStall)))
	}
	stall := "Time without credit"
	if p.onFabric { // the switch's name needs the room
		stall = "Stalled"
	}
	p.detail("Waiting by port and VL, per packet out (head-of-line: per packet in)",
		2, slices.Concat([]string{"Port", "VL", "Out"}, waitHeader, []string{stall}), rows)
}

var trafficCounters = []string{"PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts", "PortXmitWait"}

// unicastCounters follow from the packet and multicast counters.
var unicastCounters = []string{"PortUnicastXmitPkts", "PortUnicastRcvPkts"}

func (p *page) counters(ports []bench.PortResult) {
	var rows [][]string
	for _, port := range ports {
		row := []string{p.portLabel(&port)}
		for _, counter := range trafficCounters {
			row = append(row, text.Count(reflect.ValueOf(port.Counters).FieldByName(counter).Uint()))
		}
		rows = append(rows, row)
	}
	p.detail("Counters over the whole run: data in 4-byte words, PortXmitWait in cycles",
		1, append([]string{"Port"}, trafficCounters...), rows)
}

// otherCounters walks the struct, so that a new counter cannot be left out.
func (p *page) otherCounters(ports []bench.PortResult) {
	var rows [][]string
	for _, port := range ports {
		for field, v := range reflect.ValueOf(port.Counters).Fields() {
			if !v.IsZero() && !slices.Contains(trafficCounters, field.Name) && !slices.Contains(unicastCounters, field.Name) {
				rows = append(rows, []string{p.portLabel(&port), field.Name, text.Count(v.Uint())})
			}
		}
	}
	p.detail("Error and multicast counters that are not zero", 2, []string{"Port", "Counter", "Count"}, rows)
}
