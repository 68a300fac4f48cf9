package sizing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
)

// The causes that a search finds for itself. Any other is a bench.Cause.
const (
	causeCreditLimit = "credit-limit"
	causeOtherBuffer = "other-buffer"
	causeOfferedLoad = "offered-load"
	causeIdleLatency = "idle-latency"
	causeUnmeasured  = "unmeasured"
	causeMax         = "max-too-small"
	causeUndecided   = "undecided"
	causeConflict    = "conflicting-targets"
)

// beyondClosedForm are the verdicts that say more than the closed form, which is for perfect links and hosts.
var beyondClosedForm = []bench.Cause{
	bench.CauseBitErrors, bench.CauseReplays, bench.CauseLostCredit, bench.CauseOutage, bench.CauseNoRoute, bench.CauseStalledHost,
	bench.CauseLifetime, bench.CauseReordering, bench.CauseRetransmission, bench.CauseConnectionFailed, bench.CauseCongestionControl,
	bench.CauseHostCPU, bench.CauseHostBus, bench.CauseHostMessageRate, bench.CauseHostHandshake, bench.CauseHostLatency, bench.CauseHostReduction,
}

// explainLoop answers for routes that can deadlock, which need no search.
func (a *Answer) explainLoop(loop []bench.DeadlockHop) {
	const named = 8
	var ports []string
	for _, hop := range loop[:min(len(loop), named)] {
		ports = append(ports, fmt.Sprintf("%s port %d", hop.Switch, hop.Port))
	}
	if len(loop) > named {
		ports = append(ports, fmt.Sprintf("%d more", len(loop)-named))
	}
	a.Status, a.Cause = Unreachable, string(bench.CauseDeadlockRisk)
	a.Reason = fmt.Sprintf("The routes have a credit loop that the traffic can close, on VL%d of %s. It can deadlock with any buffer; use a routing without one, such as updn.",
		loop[0].VL, strings.Join(ports, ", "))
}

// A miss is the evidence of a search that found no answer.
type miss struct {
	best, largest labelled
	tried         []point
}

// labelled is a point with its name in a sentence.
type labelled struct {
	point
	label string
}

func (x explainer) explainMiss(ctx context.Context, a *Answer, m miss) (err error) {
	best := m.best.point
	missed := x.judge.missed(best)
	neverMet := slices.IndexFunc(missed, func(check int) bool {
		return !slices.ContainsFunc(m.tried, func(p point) bool { return !slices.Contains(x.judge.missed(p), check) })
	})
	switch {
	case x.judge.decision(best) == undecided:
		remedy := "The seeds differ by too much; leave the targets more room."
		if x.budget.mayLengthen {
			remedy = "Raise run.max_packets for longer runs, or leave the targets more room."
		}
		a.Cause, a.Reason = causeUndecided, fmt.Sprintf("At %s the runs cannot tell whether the targets are met. %s", m.best.label, remedy)
	case neverMet >= 0:
		a.Cause, a.Reason, err = x.whyNeverMet(ctx, m, missed[neverMet])
	case len(x.judge.checks) > len(x.Targets):
		a.Cause, a.Reason = causeConflict, "Each target is met at some size, but no size meets them all without holding traffic back. A throughput target says how much an entry must carry."
	default:
		a.Cause, a.Reason = causeConflict, "Each target is met at some size, but no size meets them all."
	}
	if err == nil {
		a.Status, a.Warnings = Unreachable, best.trials[0].result.Warnings
		x.noteCaveats(a, best)
	}
	return err
}

// whyNeverMet names what more of the knob cannot cure, for the entry that misses a check.
func (x explainer) whyNeverMet(ctx context.Context, m miss, check int) (cause, sentence string, err error) {
	best := m.best.point
	t, e := x.judge.checks[check], x.judge.worst(best, check)[0]
	for d := range x.scenario.Demands() {
		if load, given := t.loadAsked(d.Load); given && d.Entry == e.entry && load > d.Load {
			return causeOfferedLoad, fmt.Sprintf("The senders of %s offer only %s; raise their load, or bound delivered_share instead.", d.Entry, figure.Share.Precise(d.Load)), nil
		}
	}
	// The largest size shows what is left when the knob is out of the way.
	at := m.best
	if x.judge.noWorse(m.largest.point, best) {
		at = m.largest
	}
	run := at.trials[0]
	if t.figure.Scope == figure.Traffic && len(run.result.Traffic) > 1 { // its verdict may be about another entry
		about := *x.tester
		about.options.VerdictOn = e.entry
		run, err = about.try(ctx, at.sets, run.window, run.seed)
		if err != nil {
			return "", "", err
		}
	}
	found, verdict := run.result.BottleneckCause, fmt.Sprintf("At %s: %s", at.label, run.result.Bottleneck)
	switch {
	case t.boundsTime() && e.unusable == "" && !t.holds(e.fastest):
		return causeIdleLatency, fmt.Sprintf("Even the fastest sample of %s takes %s. %s", e.entry, t.Unit.Precise(e.fastest), verdict), nil
	case slices.Contains(beyondClosedForm, found):
		return string(found), verdict, nil
	}
	cause, sentence = x.loops.tooLong(e.entry)
	switch {
	case cause != "":
		return cause, sentence, nil
	case e.unusable == "" && found == bench.CauseNone && t.Unit == figure.Nanoseconds:
		return string(found), "The time that is left is spent on wires, or behind messages that come at the same time, and no buffer shortens that. " + verdict, nil
	case e.unusable == "":
		return string(found), verdict, nil
	case t.figure.Scope != figure.Traffic || !at.trials[0].traffic(e.entry).Saturated:
		found = causeUnmeasured
	}
	return string(found), fmt.Sprintf("At every size %s. %s", x.describe(best, check), verdict), nil
}
