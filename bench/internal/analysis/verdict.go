// Package analysis says what limited a run. Figures and the network go in, and causes come out.
//
// The verdict is a list of rules, in rules.go. Each looks at the figures and may return a finding: a cause, and
// the evidence for it as a small struct. The files named words_*.go put that evidence into English, and decide no cause.
//
// The rules reach the inside of a switch through [core]. Each organisation has a file, and inputs.go and pools.go have what they share.
// docs/reference/verdict.md describes the rules and their thresholds for users.
package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// Verdict is what limited a run.
type Verdict struct {
	Cause    result.Cause
	Sentence string
	// These are nil unless the verdict names the port of a fabric at which back-pressure starts.
	Root       *measure.Port
	Congestion *result.Congestion
}

// evidence is the facts behind a finding.
type evidence interface {
	// words returns a sentence or a clause, with no full stop.
	words() string
}

// A finding is a cause, with the evidence for it.
type finding struct {
	cause    result.Cause
	evidence evidence
	notes    []evidence // further clauses of its sentence

	spread     *spread // of back-pressure from the port that it names, in a fabric
	coversLoss bool    // it needs no note on lost packets
}

func found(cause result.Cause, e evidence) *finding { return &finding{cause: cause, evidence: e} }

func (f *finding) note(e evidence) { f.notes = append(f.notes, e) }

// account is a verdict in the making.
type account struct {
	cause     result.Cause
	sentences []evidence
}

func (a *account) startWith(first ...evidence) { a.sentences = append(first, a.sentences...) }

// Explain returns the verdict on a traffic entry, or with "" on the one that fares worst.
func Explain(f *measure.Figures, entry string) (v Verdict) {
	a := account{cause: result.CauseNone}
	if len(f.Entries) > 0 || len(f.Jobs)+len(f.Workloads) == 0 || f.NetworkJammed && f.Status == result.StatusDeadlock || f.Status == result.StatusFailed {
		traffic := explainTraffic(f, entry)
		a = account{traffic.cause, []evidence{traffic}}
		if s := traffic.spread; s != nil {
			v.Root, v.Congestion = s.root.Port, &s.Congestion
		}
	}
	if len(f.Jobs) > 0 {
		a.addJobs(f)
	}
	if len(f.Workloads) > 0 {
		a.addWorkloads(f)
	}
	if f.Status != result.StatusDeadlock {
		a.addDeadlockRisk(f)
	}
	v.Cause, v.Sentence = a.cause, joined(a.sentences, ". ")+"."
	return v
}

// addJobs puts first a collective that is unfinished or wrong, then traffic that is held back, and then what bounded the slowest collective.
func (a *account) addJobs(f *measure.Figures) {
	if j := f.Unfinished(); j != nil {
		if j.Stopped() && j.Dropped > 0 && !f.NetworkJammed {
			a.cause = whyLost(f.Net, j.Connections.Dropped).cause
		}
		if a.cause == result.CauseNone {
			a.cause = result.CauseUnfinished
		}
		a.startWith(unfinishedJob{f})
		return
	}
	if a.cause == result.CauseNone {
		slowest := slices.MaxFunc(f.Jobs, func(a, b *measure.Job) int { return cmp.Compare(a.TimeNS, b.TimeNS) })
		if fault := worstFault(f, jobFault); fault != nil {
			*a = account{fault.cause, []evidence{jobTime{slowest}, fault}}
		} else {
			b := boundOf(f, slowest)
			a.cause = b.cause
			a.startWith(boundJob{slowest, b})
		}
	}
	if i := slices.IndexFunc(f.Jobs, (*measure.Job).Wrong); i >= 0 {
		a.startWith(wrongJob{f.Jobs[i]})
	}
}

// addDeadlockRisk puts a credit loop in the routes before all that the run saw.
// But if lifetimes are discarding packets or a connection has failed, that harm stays the cause.
func (a *account) addDeadlockRisk(f *measure.Figures) {
	loop := deadlock.Risk(f.Plan)
	switch {
	case loop == nil:
	case a.cause == result.CauseLifetime || a.cause == result.CauseConnectionFailed:
		a.sentences = append(a.sentences, deadlockRisk(loop))
	case a.cause == result.CauseNone:
		*a = account{result.CauseDeadlockRisk, []evidence{deadlockRisk(loop), notLocked{onlyLimit: true}}}
	default:
		a.cause = result.CauseDeadlockRisk
		a.startWith(deadlockRisk(loop), notLocked{lifetimes: f.Net.LongestLifetime() != 0})
	}
}
