package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

// Figures are written as in the tables, so that a reader finds them there.
var percent, duration = text.RoughPercent, text.Duration

func (f *finding) words() string { return joined(append([]evidence{f.evidence}, f.notes...), "; ") }

func joined(all []evidence, separator string) string {
	var words []string
	for _, e := range all {
		words = append(words, e.words())
	}
	return strings.Join(words, separator)
}

func counted[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// when returns a clause only if a condition holds.
func when(holds bool, clause string) string {
	if holds {
		return clause
	}
	return ""
}

func portName(p *measure.Port) string {
	if p.Node.Host != nil {
		return p.Node.Name
	}
	return fmt.Sprintf("port %d (to %s)", p.Number, p.Peer.Node.Name) + when(p.Net.IsFabric(), " of "+p.Node.Name)
}

// endName is short, since a link takes two.
func endName(p *measure.Port) string {
	return p.Node.Name + when(p.Node.Switch != nil, fmt.Sprintf("/%d", p.Number))
}

func linkName(from *measure.Port) string {
	return fmt.Sprintf("the link from %s to %s", endName(from), endName(from.Peer))
}

// gets says how an entry fares.
func gets(e *measure.Entry) string {
	if e.Saturated {
		return fmt.Sprintf("%s gets %s of what it offers", e.Name, percent(e.DeliveredShare))
	}
	return fmt.Sprintf("%s runs at %s of its senders' rate", e.Name, percent(e.Throughput))
}

// waitedFor completes "packets wait for".
var waitedFor = [sim.Causes]string{
	sim.NoCredit: "credit", sim.HeadOfLine: "the packet ahead of them", sim.Crossbar: "the crossbar",
	sim.VLArbitration: "other VLs", sim.BusyWire: "a busy wire", sim.InModel: "causes inside the model",
	sim.RowBlocking: "the packet ahead of them in their row of tiles",
}

func byCause(w result.Wait) []float64 {
	return []float64{
		sim.NoCredit: w.NoCredit, sim.HeadOfLine: w.HeadOfLine, sim.Crossbar: w.Crossbar, sim.VLArbitration: w.VLArbitration, sim.BusyWire: w.BusyWire,
		sim.InModel: w.InModel, sim.RowBlocking: w.RowBlocking,
	}
}

func mainCause(w result.Wait) sim.Cause {
	return sim.Cause(slices.Index(byCause(w), slices.Max(byCause(w))))
}

// longestFor completes "packets wait for" with the main cause in all switches.
func longestFor(net *measure.Network) string {
	cause := mainCause(net.Wait)
	if cause == sim.Crossbar && slices.ContainsFunc(net.Switches, func(n measure.Node) bool { return len(n.Memories) > 0 }) {
		return "the datapath"
	}
	return waitedFor[cause]
}

func waits(who string, w result.Wait) string {
	if w.Total() < text.LeastDuration {
		return who + " do not wait in the chip"
	}
	return fmt.Sprintf("%s wait %s in the chip", who, duration(w.Total()))
}

// quoted returns the waits to quote for the packets that a lane brings, and whose they are.
// Those of all packets are in the tables, so they are preferred where they tell the same story.
func quoted(in measure.Lane, q queues) (string, result.Wait) {
	const alike = 0.25
	all, own := in.Net.Wait, q.wait.Total()
	if math.Abs(all.Total()-own) <= max(1, alike*own) && (own < 1 || mainCause(all) == mainCause(q.wait)) {
		return "packets", all
	}
	return "packets on the paths of " + in.Node.Name, q.wait
}

// mostlyIdle is the active share of the window under which a link's figures leave its idle time out.
const mostlyIdle = 0.25

// shareOfTime words a share of the window for a link that is active for another.
func shareOfTime(share, active float64) string {
	if active < mostlyIdle {
		return percent(ratio(share, active)) + " of the time spent active"
	}
	return percent(share) + " of the time"
}

// lacksCredit says how long a lane stalls.
func lacksCredit(l measure.Lane) string {
	return fmt.Sprintf("lacks credit on VL %d for %s", l.VL, shareOfTime(l.Stall(), active(l)))
}

// meanwhile words a mean over the window for the same time as lacksCredit.
func meanwhile(l measure.Lane, mean float64) string {
	if active(l) < mostlyIdle {
		mean = min(1, ratio(mean, active(l)))
	}
	return percent(mean)
}
