package validation

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
)

const seed = 1

// source says where an expected value is from. The page explains each.
type source string

const (
	karolExact        source = "Karol, exact"
	karolSimulated    source = "Karol, simulated"
	pimFormula        source = "PIM's formula"
	slottedSimulation source = "Slotted simulation"
	slottedCores      source = "Slotted cores"
	thresholdFormula  source = "Dynamic threshold"
	lineRate          source = "Line rate"
	md1Formula        source = "M/D/1"
	md1Difference     source = "M/D/1, less a sender's"
	bookSimShort      source = "BookSim, short run"
	bookSimLong       source = "BookSim, long run"
	creditFormula     source = "Closed form"
	errorFormula      source = "Binomial"
	perftestThread    source = "perftest thread"
	azureLog          source = "Azure log"
	connectX7Log      source = "NDR log"
)

// reason is the heading under which the page explains a miss.
type reason string

const (
	noSelfTraffic  reason = "Self-traffic"
	wholePackets   reason = "Whole packets"
	shortRun       reason = "Short runs"
	nearSaturation reason = "Near saturation"
)

// row is one comparison. Its tolerance is fixed before it is measured: a row that
// falls outside gets a reason, not a wider tolerance.
type row struct {
	name      string
	expected  float64
	source    source
	tolerance float64 // in percent
	miss      reason  // empty if the row must agree
	sampled   bool    // measured again by a plain go test
	measure   func(*testing.T) float64
}

type group struct {
	title string
	rows  []row
}

type table struct {
	heading string
	groups  []group
}

// evidence has the tables by what agreement in them shows. The page has its series of hardware before them.
type evidence struct{ goodput, independent, allocator, ownRules, calibration table }

func (e evidence) tables() []table {
	return []table{e.goodput, e.independent, e.allocator, e.ownRules, e.calibration}
}

func newEvidence(th theory) evidence {
	const columns = " | Model | Error | Tolerance | Verdict |"
	fullLoad, stableLoad := nonUniformRows(th)
	return evidence{
		goodput: table{"| Link | Measured | Source" + columns, []group{{"Goodput of one flow, in Gb/s", goodputRows()}}},
		independent: table{"| Case | Expected | Source" + columns, []group{
			{"Chip: throughput with one FIFO per input", headOfLineRows(th)},
			{"Chip: mean wait for one output, in packet times", md1Rows()},
			{"Chip: saturation beside BookSim", bookSimSaturationRows()},
			{"Chip: mean wait beside BookSim, in cycles", bookSimWaitRows()},
			{"Core: saturation of a slotted switch", slottedCoreRows()},
			{"Chip: saturation of tiles and crosspoints", wholeChipRows()},
			{"Chip: mean wait in a shared memory, in packet times", outputQueueRows()},
		}},
		allocator: table{"| Allocator | Expected | Source" + columns, []group{
			{"Allocator: throughput with one FIFO per input", karolRows(th)},
			{"Allocator: throughput with every queue backlogged", backloggedRows(th)},
			{"Allocator: mean wait under uniform load, in slots", waitRows(th)},
			{"Allocator: throughput of non-uniform traffic at load 1", fullLoad},
			{"Allocator: highest stable load of non-uniform traffic", stableLoad},
		}},
		ownRules: table{"| Case | By our own rule | Source" + columns, []group{
			{"Chip: what each of S saturated queues borrows, in packets", thresholdRows()},
			{"Chip: multicast from one sender, at the slowest of 63 receivers", fanOutRows()},
			{"Chip: throughput over a credit loop", creditRows()},
			{"Link: packet error rate", packetErrorRows()},
			{"Link: throughput with retransmission", retransmissionRows()},
		}},
		calibration: table{"| Preset | Set to | Basis" + columns, []group{{"Idle hop latency, in ns", calibrationRows()}}},
	}
}

// render writes out a table, given the model's value for each row.
func (tb table) render(model func(group, row) float64) string {
	lines := []string{tb.heading, "|---|--:|---|--:|--:|--:|---|"}
	for _, g := range tb.groups {
		lines = append(lines, "| **"+g.title+"** | | | | | | |")
		for _, r := range g.rows {
			lines = append(lines, r.line(model(g, r)))
		}
	}
	return strings.Join(lines, "\n")
}

func verdict(agrees bool, miss reason) string {
	switch why := strings.ToLower(string(miss)); {
	case agrees:
		return "agrees"
	case why != "":
		return fmt.Sprintf("**miss**: [%s](#%s)", why, strings.ReplaceAll(why, " ", "-"))
	}
	return "**miss**"
}

func (r row) line(model float64) string {
	return fmt.Sprintf("| %s | %s | %s | %s | %+.2f%% | %g%% | %s |",
		r.name, figure(r.expected), r.source, figure(model), r.errorOf(model), r.tolerance, verdict(r.agrees(model), r.miss))
}

// errorOf is in percent. It uses the figures as printed, so that a reader can check it.
func (r row) errorOf(model float64) float64 { return 100 * (printed(model)/printed(r.expected) - 1) }

func (r row) agrees(model float64) bool { return math.Abs(r.errorOf(model)) <= r.tolerance }

// figure has four significant digits.
func figure(x float64) string { return fmt.Sprintf("%#.4g", x) }

func printed(x float64) float64 {
	rounded, _ := strconv.ParseFloat(figure(x), 64) // every float is printed in a form that parses
	return rounded
}
