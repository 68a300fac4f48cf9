package sweep

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// WriteCSV writes results.csv: a row for each point, and columns for each traffic entry and collective.
func (r *Results) WriteCSV(w io.Writer) error {
	var header, entries []string
	for _, axis := range r.Axes {
		header = append(header, asText(axis.Key))
	}
	header = append(header, "status", "settled", "seeds", "sram_bytes")
	for _, row := range r.Rows {
		for _, t := range row.Traffic {
			if !slices.Contains(entries, t.Name) {
				entries = append(entries, t.Name)
			}
		}
	}
	for _, entry := range entries {
		for _, c := range columns(&Traffic{}) {
			header = append(header, asText(entry+"."+c.name))
		}
	}
	jobs := r.CollectiveNames()
	for _, job := range jobs {
		for _, c := range new(Collective).columns() {
			header = append(header, asText(job+"."+c.name))
		}
	}
	out := csv.NewWriter(w)
	if err := out.Write(append(header, "bottleneck_cause", "note")); err != nil {
		return err
	}
	for i := range r.Rows {
		if err := out.Write(r.record(&r.Rows[i], entries, jobs)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func (r *Results) record(row *Row, entries, jobs []string) (cells []string) {
	for _, v := range row.Values {
		if v.Kind == vary.Text {
			cells = append(cells, asText(v.Text))
		} else {
			cells = append(cells, v.Base())
		}
	}
	sram := ""
	if row.Status != StatusInvalid {
		sram = strconv.FormatInt(int64(row.SRAMBytes), 10)
	}
	cells = append(cells, string(row.Status), strconv.FormatBool(row.Settled), strconv.Itoa(r.Seeds), sram)
	for _, entry := range entries {
		i := slices.IndexFunc(row.Traffic, func(t Traffic) bool { return t.Name == entry })
		if i < 0 {
			cells = append(cells, make([]string, len(columns(&Traffic{})))...)
			continue
		}
		for _, c := range columns(&row.Traffic[i]) {
			cells = append(cells, c.cell)
		}
	}
	for _, job := range jobs {
		for _, c := range row.Collective(job).columns() {
			cells = append(cells, c.cell)
		}
	}
	return append(cells, string(row.Cause), asText(row.Note))
}

type column struct{ name, cell string }

// columns lists the same names for any entry. A figure that was not measured is empty.
func columns(t *Traffic) (all []column) {
	add := func(name string, e Estimate, measured bool) {
		figure := &e
		if !measured {
			figure = nil
		}
		all = append(all, figure.columns(name)...)
	}
	addLatency := func(name string, l *Latency) {
		measured := l != nil
		if !measured {
			l = &Latency{}
		}
		add(name+".mean", l.Mean, measured)
		add(name+".p50", l.P50, measured)
		add(name+".p99", l.P99, measured)
		add(name+".p999", l.P999, measured)
		add(name+".max", l.Max, measured)
		all = append(all, column{name + ".too_few_samples", strings.Join(l.TooFewSamples, " ")})
	}
	add("offered", t.Offered, true)
	add("throughput", t.Throughput, true)
	add("min_throughput", t.MinThroughput, true)
	add("delivered_share", t.DeliveredShare, true)
	add("goodput_gbps", t.GoodputGbps, true)
	add("dropped_packets", t.DroppedPackets, true)
	add("retransmitted_packets", t.RetransmittedPackets, true)
	addLatency("latency_ns", t.Latency)
	addLatency("network_latency_ns", t.NetworkLatency)
	add("lost_messages", t.LostMessages, true)
	return all
}

// columns returns a mean and its interval, which for nil are empty.
func (e *Estimate) columns(name string) []column {
	var mean, interval string
	if e != nil {
		mean = number(e.Mean)
	}
	if e != nil && e.CI95 != nil {
		interval = number(*e.CI95)
	}
	return []column{{name, mean}, {name + "_ci95", interval}}
}

func number(f float64) string { return strconv.FormatFloat(f, 'g', 10, 64) }

// formula also looks behind semicolons, where some spreadsheets start a new cell.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@])`)

// asText puts an apostrophe before whatever a spreadsheet would take for a formula.
func asText(s string) string { return formula.ReplaceAllString(escape.Text(s), "$1'$2") }
