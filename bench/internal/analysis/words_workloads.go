package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/critical"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

// percentDone never rounds up to all.
func percentDone(share float64) string { return fmt.Sprintf("%.0f%%", math.Floor(100*share)) }

func (e unfinishedWorkload) words() string {
	if e.Run.Start >= e.window.End.Tick() {
		return fmt.Sprintf("Workload %s did not finish: the run ended before its start", e.Name)
	}
	return fmt.Sprintf("Workload %s did not finish: the run ended with %s of its operations done", e.Name, percentDone(e.Progress))
}

func (e haltedWorkload) words() string {
	const told = 3 // waits, from the end of the chain, where its cause is
	var first int
	if e.Failed() {
		first = slices.IndexFunc(e.Run.Ranks, func(r collective.Rank) bool { return r.Host == e.Reliable.Failures[0].Peer })
	}
	waits := e.Run.Waits(int32(first))
	if e.Failed() {
		waits = waits[:1] // the others only follow from that
	}
	var clauses []string
	for _, w := range waits[max(0, len(waits)-told):] {
		clauses = append(clauses, e.waitWords(w))
	}
	if e.onItsOwn() {
		clauses = append(clauses, e.reason(waits, waits[len(waits)-1])...)
	}
	words := fmt.Sprintf("Workload %s is stuck with %s of its operations done: %s", e.Name, percentDone(e.Progress), strings.Join(clauses, "; "))
	if e.why != nil {
		words += ". " + strings.ToUpper(e.why.words()[:1]) + e.why.words()[1:]
	}
	return words
}

// onItsOwn reports whether all that the workload sent has arrived, so that it has itself to blame.
func (e haltedWorkload) onItsOwn() bool { return e.Still && e.why == nil && !e.Failed() }

// reason says what is wrong with a chain of waits, if it can tell.
func (e haltedWorkload) reason(waits []critical.Wait, last critical.Wait) (clauses []string) {
	if i := slices.IndexFunc(waits, func(w critical.Wait) bool { return w.Rank == last.On }); i >= 0 {
		waits = waits[i:]
		clauses = append(clauses, when(len(waits) == 1, "so the rank waits for itself")+when(len(waits) > 1, fmt.Sprintf("so %d ranks wait for each other", len(waits))))
	} else {
		waits = waits[len(waits)-1:]
	}
	if i := slices.IndexFunc(waits, func(w critical.Wait) bool { return w.For == critical.Receiver }); i >= 0 {
		if eager := e.Run.Ranks[waits[i].Rank].Costs.Eager; e.Run.Op(waits[i].Ref).Size > eager {
			clauses = append(clauses, fmt.Sprintf("a send of more than host.adapter.eager, %s, ends only once it is received", text.ExactSize(eager)))
		}
	}
	return clauses
}

func (e haltedWorkload) waitWords(w critical.Wait) string {
	g, need := e.Run.Graph, "data that is held up or lost"
	switch {
	case w.For == critical.Message && (w.OnFinished || w.On == graph.Any) && e.onItsOwn():
		need = "a message, and none that matches is left"
	case w.For == critical.Message:
		need = "its message"
	case w.For == critical.Receiver:
		need = fmt.Sprintf("rank %d to receive it", w.On) + when(w.OnFinished, ", which has finished")
	case w.For == critical.Entry:
		need = fmt.Sprintf("rank %d to enter it", w.On)
	}
	return fmt.Sprintf("at %s, the %s waits for %s", g.Where(int(w.Rank), w.Op), g.Describe(e.Run.Op(w.Ref)), need)
}

var workloadTitles = map[result.Cause]string{
	result.CauseCompute: "Computing", result.CauseServerLink: "The link inside servers", result.CauseOutputContention: "Back-pressure",
	result.CauseRetransmission: "Waiting for time-outs",
}

func (e boundWorkload) words() string {
	title := cmp.Or(workloadTitles[e.cause], boundTitles[e.cause], "A fault")
	if _, stalled := e.evidence.(recovered); stalled {
		title = boundTitles[e.cause]
	}
	return fmt.Sprintf("%s bounds %s, which takes %s with %s of communication exposed: %s",
		title, e.Name, duration(e.TimeNS), duration(e.ExposedCommunicationNS), e.evidence.words())
}

func (e pathComputing) words() string { return "its critical path computes for " + duration(e.ns) }

func (e pathInServers) words() string {
	return fmt.Sprintf("its critical path spends %s on that link", duration(e.ns))
}

func (e pathUnresolved) words() string {
	return fmt.Sprintf("for %s of its critical path, transfers are too short to be told apart in slices of %s", duration(e.UnresolvedNS), duration(e.SliceNS))
}

func (e slackLinks) words() string {
	words := fmt.Sprintf("its critical path spends %s in the fabric while no link on its way is full", duration(e.LatencyNS))
	return words + when(e.SlackLoad >= paced, fmt.Sprintf("; the busiest is %s full, so hosts or switches set the pace", percent(e.SlackLoad)))
}

func (e timedOut) words() string {
	return fmt.Sprintf("it had %s, and sent %s again; %s", counted(e.Reliable.Timeouts, "time-out"), counted(e.RetransmittedPackets, "packet"), e.why.words())
}

func (e *heldBy) words() string {
	l, state := e.links[0], "is full"
	if e.cause == result.CauseHostBus {
		state = "runs at the rate of host.adapter.pcie"
	} else if e.cause != result.CauseSenderLink && e.cause != result.CauseSharedLink {
		state = fmt.Sprintf("lacks credit on VL %d", l.VL)
	}
	words := fmt.Sprintf("%s %s for %s of its critical path", linkName(l.Port), state, duration(e.first))
	words += when(len(e.links) > 1, fmt.Sprintf(", and %s for %s", counted(len(e.links)-1, "other link"), duration(e.ns-e.first)))
	if e.cause == result.CauseCreditLoop {
		words += "; " + bindingCredit(l)
	}
	return words
}
