package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// verdict names the bottleneck.
func (m *measurement) verdict(r *Result) (Cause, string) {
	cause, sentence := m.measuredVerdict(r)
	return m.withCreditLoop(r, cause, sentence)
}

// measuredVerdict goes by what the run saw. A job that is unfinished or wrong comes first, then
// traffic that is held back, and then what bounded the slowest job.
func (m *measurement) measuredVerdict(r *Result) (Cause, string) {
	if len(r.Collectives) == 0 {
		return m.trafficVerdict(r)
	}
	cause, sentence := CauseNone, ""
	if len(m.entries) > 0 || r.Status == StatusDeadlock {
		cause, sentence = m.trafficVerdict(r)
	}
	if i := slices.IndexFunc(r.Collectives, func(c CollectiveResult) bool { return !c.Finished }); i >= 0 {
		if cause == CauseNone {
			cause = CauseUnfinished
		}
		return cause, strings.TrimSpace(m.sayUnfinished(r, i) + " " + sentence)
	}
	if cause == CauseNone {
		slowest := 0
		for i, c := range r.Collectives {
			if c.TimeNS > r.Collectives[slowest].TimeNS {
				slowest = i
			}
		}
		traffic := sentence
		if f, found := m.worstFault(jobFault); found {
			return f.cause, m.ifWrong(r, fmt.Sprintf("Collective %s takes %s. %s", r.Collectives[slowest].Name, text.Duration(r.Collectives[slowest].TimeNS), f.sentence))
		}
		cause, sentence = m.diagnoseJob(&r.Collectives[slowest], m.jobs.Jobs[slowest])
		sentence = strings.TrimSpace(sentence + " " + traffic)
	}
	return cause, m.ifWrong(r, sentence)
}

func (m *measurement) ifWrong(r *Result, sentence string) string {
	if i := slices.IndexFunc(r.Collectives, CollectiveResult.Wrong); i >= 0 {
		return fmt.Sprintf("The result of %s is wrong. %s", r.Collectives[i].Name, sentence)
	}
	return sentence
}

func (m *measurement) sayUnfinished(r *Result, job int) string {
	j, why := m.jobs.Jobs[job], ""
	switch {
	case j.Start >= m.end.Tick():
		why = ", before its start"
	case j.Used == "":
		why = ", while it waited for a streaming tree"
	case r.Packets.Dropped > 0:
		why = fmt.Sprintf(" and %s dropped", counted(r.Packets.Dropped, "packet"))
	}
	return fmt.Sprintf("Collective %s did not finish: the run ended with %s of it done%s.", r.Collectives[job].Name, text.RoughPercent(j.Progress()), why)
}

// bound is the time of one repeat that a cause accounts for, and the words that say so.
type bound struct {
	cause    Cause
	ns       float64
	by, with string
}

func longest(bounds []bound) bound {
	return slices.MaxFunc(bounds, func(a, b bound) int { return cmp.Compare(a.ns, b.ns) })
}

// diagnoseJob splits a job's time into waiting for a tree, waiting for late hosts, and work.
func (m *measurement) diagnoseJob(c *CollectiveResult, j *collective.Job) (Cause, string) {
	waited := c.WaitedNS / float64(j.Repeat)
	late := m.lateness(j)
	work := max(c.TimeNS-waited-late.ns, 0)
	b := longest([]bound{
		{CauseTreeWait, waited, "Waiting for a streaming tree", fmt.Sprintf("other jobs held the locks for %s", text.Duration(c.WaitedNS))},
		late,
	})
	if b.ns < nearlyFull*work {
		b = m.workBound(c, j, work)
	}
	if b.cause == CauseUnknown {
		return b.cause, fmt.Sprintf("No single cause bounds %s, which takes %s: %s.", c.Name, text.Duration(c.TimeNS), b.with)
	}
	return b.cause, fmt.Sprintf("%s bounds %s, which takes %s: %s.", b.by, c.Name, text.Duration(c.TimeNS), b.with)
}

func (m *measurement) lateness(j *collective.Job) bound {
	last := slices.MaxFunc(j.Ranks, func(a, b collective.Rank) int { return cmp.Compare(a.Delay, b.Delay) })
	n, delay, skew := float64(len(j.Ranks)), m.ticksNS(float64(last.Delay)), m.ticksNS(float64(j.Skew))
	// The latest of n even draws comes at n/(n+1) of their range, on average.
	return longest([]bound{
		{CauseStraggler, delay, "A straggler", fmt.Sprintf("%s starts %s late", m.net.Hosts[last.Host].Name, text.Duration(delay))},
		{CauseStraggler, skew * n / (n + 1), "Skew", fmt.Sprintf("its hosts start up to %s apart", text.Duration(skew))},
	})
}

// blockedByEngine reports whether a sender lacks credit because the buffer that
// it shares with a collective holds packets for which the engine has no slot.
func (m *measurement) blockedByEngine(s sender) (job int, blocked bool) {
	job = slices.IndexFunc(m.jobs.Jobs, func(j *collective.Job) bool {
		t := j.Trees[j.Used]
		return t != nil && !t.Windowed && m.takesPart(j, s) && j.VectorSize() > units.Bytes(t.Slots)*t.Payload &&
			m.net.Hosts[s.Host].Port.SL2VL[j.SL] == s.VL
	})
	if job < 0 || s.source().CreditStall < finiteStall || !m.waitingExplainsStall(s.output()) {
		return 0, false
	}
	// What the packets wait for outputs is measured, so the rest of their stay is for the engine.
	stay := m.inputWait(s.output())
	return job, stay > 2*m.queuesOf(s).wait.Total()*m.trafficShare(s)
}

// trafficShare returns the traffic entries' part of what the sender's VL sent.
func (m *measurement) trafficShare(s sender) float64 {
	return min(1, ratio(m.delivered(s.end), m.utilization(s.end, m.lane(s.end, s.VL).Sent)))
}

func (m *measurement) takesPart(j *collective.Job, s sender) bool {
	_, found := slices.BinarySearchFunc(j.Ranks, s.Host, func(r collective.Rank, host int) int { return cmp.Compare(r.Host, host) })
	return found
}

// engineVictim returns the sender that an engine holds back longest.
func (m *measurement) engineVictim() (sender, bool) {
	return m.most(func(s sender) float64 {
		if _, blocked := m.blockedByEngine(s); !blocked {
			return 0
		}
		return s.source().CreditStall
	})
}

func (m *measurement) sayEngineBlocks(s sender) (Cause, string) {
	job, _ := m.blockedByEngine(s)
	j, why := m.jobs.Jobs[job], ""
	if late := m.lateness(j); 2*late.ns*float64(j.Repeat) > s.source().CreditStall*m.windowNS() {
		why = ", as " + late.with
	}
	return CauseEngineBackPressure, fmt.Sprintf(
		"Packets of %s wait for the aggregation engine in the input buffer that %s shares: its %s per port fill up%s, and %s lacks credit on VL %d for %s of the time.",
		m.described.names[job], s.entry.Name, counted(int64(j.Trees[j.Used].Slots), "slot"), why,
		m.net.Name(s.end.Node), s.VL, text.RoughPercent(s.source().CreditStall))
}

// sharesLinkWithJob reports whether the sender's link is full, and a collective's packets take some of it.
func (m *measurement) sharesLinkWithJob(s sender) bool {
	busy := m.busy(s.end)
	return busy >= nearlyFull && m.delivered(s.end) < nearlyFull*busy &&
		slices.ContainsFunc(m.jobs.Jobs, func(j *collective.Job) bool { return m.takesPart(j, s) })
}

func (m *measurement) saySharedWithJob(s sender) (Cause, string) {
	return CauseSenderLink, fmt.Sprintf("The link of %s is %s full, and its traffic shares it with collectives: %s.",
		m.net.Name(s.end.Node), text.RoughPercent(m.busy(s.end)), gets(s.entry))
}
