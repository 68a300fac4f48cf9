package tables

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/explain"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// shownCulprits is how many culprits of one wait get a line. The JSON has them all.
const shownCulprits = 3

var causeWords = map[string]string{
	"no_credit": "no credit", "head_of_line": "head-of-line blocking", "crossbar": "crossbar contention",
	"vl_arbitration": "VL arbitration", "busy_wire": "busy wire", "backlog": "backlog", "no_slot": "no slot in the engine",
	"replay": "link-level retransmission", "pause": "a pause", "held_back": "held back",
	"row_blocking": "row blocking", "slow_write": "a slow write",
	"own_packets": "sending its earlier packets", "same_entry": "behind other messages of its entry", "reordering": "reordering",
	"host_bus": "the adapter's bus or message rate", "send_queue_full": "a full send queue", "handshake": "MPI's handshake",
	"busy_cpu": "the CPU posting other messages", "posting": "posting", "to_adapter": "the way to the adapter",
	"clock_edges": "rounding to clock edges", "transit": "wires and pipelines", "host_latency": "the host's latency",
}

var roleWords = map[string]string{
	"credit-loop":          "the credit loop: the next buffer was not the limit",
	"credit-update":        "a credit update held the wire",
	"allocator":            "the allocator left both ports unmatched",
	"no-table-entry":       "its VL has no entry in the arbitration tables",
	"earlier-messages":     "the sender's earlier messages, too long ago to trace",
	"full-branch":          "its branch's earlier segments held every slot",
	"bit-errors":           "bit errors made the link send it again",
	"paused-host":          "the receiver took nothing from its buffer",
	"transport":            "an acknowledgement, a timeout or congestion control",
	"pacing":               "congestion control paced it",
	"acknowledgement":      "its connection waited for an acknowledgement or a timeout",
	"late-packet":          "an earlier packet of its connection came later",
	"bus":                  "the host's earlier packets used it up",
	"software":             "posting, a handshake, or the transport",
	"banks":                "the memory's banks were busy",
	"kept-turn":            "another row buffer kept its turn at the tile",
	"filled-row-buffer":    "was first in the full row buffer",
	"filled-column-buffer": "was first in the full column buffer",
	"filled-crosspoint":    "was first in the full crosspoint",
	"held-tile":            "held the tile's bus to the column buffer",
	"held-row-buffer":      "was being read from the row buffer",
	"filled-buffer":        "filled the next buffer",
	"at-head":              "was at the head",
	"held-input":           "held the input",
	"held-output":          "held the output",
	"held-wire":            "held the wire",
}

var stepWords = map[explain.Step]string{
	explain.StepCreated: "message created", explain.StepSent: "first bit sent", explain.StepArrived: "first bit arrived",
	explain.StepRouted: "left the pipeline", explain.StepRequested: "reached the head of the FIFO",
	explain.StepGranted: "granted the crossbar", explain.StepQueued: "joined the egress queue",
	explain.StepReceived: "last bit arrived", explain.StepDelivered: "delivered", explain.StepDropped: "dropped",
	explain.StepRunEnded: "the run ended", explain.StepEmitted: "made by the aggregation engine",
	explain.StepAbsorbed: "taken by the aggregation engine", explain.StepDiscarded: "discarded",
	explain.StepInRow: "got into the row buffer", explain.StepInColumn: "got into the column buffer",
	explain.StepInCrosspoint: "got into the crosspoint buffer", explain.StepAdmitted: "got room in the shared memory",
	explain.StepPosted: "posted", explain.StepReady: "the adapter had it",
	explain.StepFirstSent: "first packet sent", explain.StepInOrder: "all its packets were in", explain.StepCompleted: "software had it",
}

// grantWords words a grant that follows one of the stages of a core that is no crossbar.
var grantWords = map[explain.Step]string{
	explain.StepInColumn: "granted the output's bus", explain.StepInCrosspoint: "granted the output's bus",
	explain.StepAdmitted: "began to be written",
}

func stageWords(stages []explain.Stage, i int) string {
	if stages[i].Step == explain.StepGranted {
		return cmp.Or(grantWords[stages[i-1].Step], stepWords[explain.StepGranted])
	}
	return stepWords[stages[i].Step]
}

// causeIn words a cause. As in the summary, contention is the datapath's unless every switch is a crossbar.
func causeIn(r explain.Report, cause string) string {
	if cause == "crossbar" && r.OtherCores {
		return "datapath contention"
	}
	return causeWords[cause]
}

// WriteJourneys prints the explanations of single packets and messages.
func WriteJourneys(w io.Writer, r explain.Report) error {
	var all []layout.Section
	if r.Worst != nil && len(r.Worst) == 0 {
		all = append(all, layout.Section{
			Title: "Slowest packets",
			Notes: []string{"No packet was delivered in the measured window. --follow explains one that was dropped or is stuck."},
		})
	}
	for i, j := range r.Worst {
		all = append(all, journey(r, fmt.Sprintf("Slowest packet %d of %d", i+1, len(r.Worst)), j))
	}
	all = append(all, slowestMessages(r)...)
	for _, j := range r.Followed {
		all = append(all, journey(r, "Followed packet", j))
	}
	if len(all) > 0 {
		fmt.Fprintln(w) // they follow the run's summary
	}
	return write(w, all...)
}

func journey(r explain.Report, title string, j explain.Journey) (out layout.Section) {
	out.Title = title + ": " + layout.Elide(j.Packet, 40)
	if j.Trip == nil {
		sent := "no packet"
		if j.SenderPackets > 0 {
			sent = fmt.Sprintf("only packets 0 to %d", j.SenderPackets-1)
		}
		out.Note(fmt.Sprintf("It was never sent: %s sent %s in this run.", name(j.Sender), sent))
		return out
	}
	kind := "Packet"
	if j.Multicast {
		kind = "Copy"
	} else if j.Handshake {
		kind = "Handshake"
	}
	out.Field(kind, fmt.Sprintf("%s from %s, %s bytes on SL %d, %s", name(j.Traffic), name(j.Sender), text.Count(j.Length), j.SL, fate(j.Trip, j.Outcome)))
	if path := switchesOf(j.Stages); len(path) > 1 { // in full, since the table cuts names short
		out.Field("Path", strings.Join(path, " → "))
	}
	out.Field("Time", fmt.Sprintf("%s in the network, after %s at the sender", text.Duration(j.NetworkNS), text.Duration(j.SenderNS)))
	out.Field("Waited", waitedInSwitches(r, j.Stages))
	out.Verbatim = stageTable(r, j.Stages, j.Capture, func(i int) string { return stageWords(j.Stages, i) })
	return out
}

// stageTable lists stages with their waits, and then the options that capture them.
func stageTable(r explain.Report, stages []explain.Stage, capture string, words func(stage int) string) string {
	var steps strings.Builder
	fmt.Fprintf(&steps, "\n%14s  %9s  %-26s %s\n", "At (ns)", "Took", "Where", "Stage, and what it waited for to get there")
	for i, s := range stages {
		took := text.Duration(s.TookNS)
		if i == 0 {
			took = ""
		}
		fmt.Fprintf(&steps, "%14s  %9s  %-26s %s\n", instant(s.AtNS), took, place(s), words(i))
		for _, w := range s.Waits {
			writeWait(&steps, causeIn(r, w.Cause), w)
		}
	}
	if capture == "" {
		return steps.String()
	}
	// The options stay whole, so that they can be pasted.
	options := escape.Text(capture)
	if len(options) > layout.ScreenWidth-2 {
		options = strings.Replace(options, " --record-from", " \\\n  --record-from", 1)
	}
	fmt.Fprintf(&steps, "\nTo capture it, run again with\n  %s\n", options)
	return steps.String()
}

// writeWait writes what a packet waited for, and who was in its way.
func writeWait(out *strings.Builder, cause string, w explain.Wait) {
	const margin = 27
	indent := strings.Repeat(" ", margin)
	fmt.Fprintf(out, "%s└ %s: %s\n", indent, cause, text.Duration(w.NS))
	if w.Cause == "own_packets" || w.Cause == "same_entry" {
		return // the cause names the culprit
	}
	line := func(ns float64, words string) {
		out.WriteString(layout.Wrap(fmt.Sprintf("%s  %9s  ", indent, text.Duration(ns)), words))
	}
	shown, rest := w.InTheWay, 0.0
	if len(shown) > shownCulprits+1 {
		shown = shown[:shownCulprits]
	}
	for _, c := range shown {
		line(c.NS, culprit(c))
	}
	for _, c := range w.InTheWay[len(shown):] {
		rest += c.NS
	}
	if others := len(w.InTheWay) - len(shown); others > 0 {
		line(rest, fmt.Sprintf("%d others", others))
	}
}

func culprit(c explain.Culprit) string {
	if c.Packet != "" {
		return roleWords[c.Role] + ": " + layout.Elide(c.Packet, 40)
	}
	if c.Sender == "" {
		return roleWords[c.Role]
	}
	return fmt.Sprintf("%s from %s %s", name(c.Traffic), name(c.Sender), roleWords[c.Role])
}

func fate(t *explain.Trip, o explain.Outcome) string {
	switch o {
	case explain.Delivered:
		return "delivered to " + name(t.Receiver)
	case explain.Absorbed:
		return "taken by the engine of " + name(t.Receiver)
	case explain.Dropped:
		return fmt.Sprintf("dropped at %s (%s)", name(t.Stages[len(t.Stages)-1].Node), t.DropReason)
	default:
		return "still in flight when the run ended"
	}
}

func switchesOf(stages []explain.Stage) (names []string) {
	for _, s := range stages {
		if s.Step == explain.StepArrived && s.Port != 0 {
			names = append(names, s.Node)
		}
	}
	return names
}

// waitedInSwitches sums up the waits after the sender, and names the cause that cost the most.
func waitedInSwitches(r explain.Report, stages []explain.Stage) string {
	byCause, most, total := map[string]float64{}, "", 0.0
	for _, s := range stages {
		for _, w := range s.Waits {
			if s.Port == 0 || w.Cause == "replay" || w.Cause == "slow_write" {
				continue
			}
			total += w.NS
			byCause[w.Cause] += w.NS
			if byCause[w.Cause] > byCause[most] {
				most = w.Cause
			}
		}
	}
	if total == 0 {
		return "in no queue of a switch"
	}
	return fmt.Sprintf("%s in queues, %s of it for %s", text.Duration(total), text.Percent(byCause[most]/total), causeIn(r, most))
}

func place(s explain.Stage) string {
	if s.Port == 0 {
		return fmt.Sprintf("%s VL %d", name(s.Node), s.VL)
	}
	return fmt.Sprintf("%s port %d VL %d", layout.Elide(s.Node, 11), s.Port, s.VL)
}

// instant gives a time since the start of the run to a tenth of a nanosecond.
func instant(ns float64) string {
	tenths := int64(math.Round(ns * 10))
	return fmt.Sprintf("%s.%d", text.Count(tenths/10), tenths%10)
}
