package bench

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/batch"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// A figure is precise if its 95% interval reaches no further than this share of it.
	throughputPrecision = 0.03
	latencyPrecision    = 0.06
	// linkPrecision is enough for any throughput, as a share of the link's rate.
	linkPrecision = 0.0024

	// A figure is steady if it changes over the window by no more than this share of it, or only by chance.
	throughputDrift = 0.01
	latencyDrift    = 0.02
	controlDrift    = 0.02

	// A window holds at least so many idle crossings of the network, slow messages, and messages of each entry.
	leastCrossings = 40
	leastStays     = 8
	leastMessages  = 100
	// If it holds this many slow messages, it does not matter that the warm-up held none.
	ampleStays = 100
)

// settling says whether a window's figures are those of a far longer run.
type settling struct {
	settled  bool
	steady   bool    // nothing was still changing
	creeping bool    // the window is long enough, but throughput or latency still moves within it
	reason   string  // why it is not settled
	longer   float64 // how many times as long the window should be, if that can be told; else 0
}

func changing(format string, args ...any) *settling {
	return &settling{reason: fmt.Sprintf(format, args...)}
}

func creeping(format string, args ...any) *settling {
	return &settling{creeping: true, reason: fmt.Sprintf(format, args...)}
}

// judge depends only on the window, and not on how the run came to choose it. So a result's scenario repeats it.
func (m *measurement) judge() settling {
	switch {
	case m.status == StatusInterrupted || m.status == StatusDeadlock:
		return settling{}
	case m.gaveUp || m.jobs.Unfinished():
		return *changing("its finite work was not done")
	case m.resolved.Run.UntilDone:
		return m.judgeBystanders()
	case m.coversAllWork():
		return settling{settled: true, steady: true}
	}
	j := windowJudge{measurement: m}
	if m.schedule.HasEpisode { // the figures include it, and what follows must be steady
		j.first = m.batches.count() / 2
	}
	if s := j.fitsSchedule(); s != nil {
		return *s
	}
	lasting := slices.DeleteFunc(slices.Clone(m.entries), func(e *entryFigures) bool { return !j.lasts(e) })
	for _, rule := range []func(*entryFigures) *settling{j.timers, j.length, j.rareEvents, j.drift, j.saturation, j.precision} {
		var worst *settling
		for _, e := range lasting {
			if s := rule(e); s != nil && (worst == nil || s.longer > worst.longer) {
				worst = s
			}
		}
		if worst != nil {
			return *worst
		}
	}
	return settling{settled: true, steady: true}
}

// judgeBystanders judges a run until done. Its finite work is measured whole, but endless entries only while that lasts.
func (m *measurement) judgeBystanders() settling {
	s := settling{settled: true, steady: true}
	for _, e := range m.entries {
		e.TooBrief = !e.plan.Finite() && (m.windowNS() < leastCrossings*e.transitNS || e.Packets+e.DroppedPackets < leastMessages && !e.Saturated)
		if e.TooBrief && s.settled {
			s = *changing("the finite work ends after %s, too soon to measure %s, which is endless", text.Duration(m.windowNS()), e.Name)
		}
	}
	return s
}

// coversAllWork reports whether all work starts and ends within the window.
func (m *measurement) coversAllWork() bool {
	run, c := &m.resolved.Run, &m.schedule
	stopped := c.Stop != 0 && c.Stop <= run.Warmup+run.Duration
	return run.Warmup <= c.FirstStart && (stopped || !slices.ContainsFunc(m.entries, func(e *entryFigures) bool { return !e.finished }))
}

// windowJudge has the rules that a window of fixed length must pass. Each returns nil if it does.
type windowJudge struct {
	*measurement
	first int // of the batches that must be steady
}

func (j *windowJudge) series(e *entryFigures, f figure) batch.Series {
	return j.batches.series(e.index, f)[j.first:]
}

// lasts reports whether an entry is at work up to the end of the window.
func (m *measurement) lasts(e *entryFigures) bool {
	return !e.finished || e.plan.Timeline.Stop >= m.end.Tick() && e.plan.Messages == 0
}

func (j *windowJudge) fitsSchedule() *settling {
	run, c, batches := &j.resolved.Run, &j.schedule, j.batches.count()-j.first
	at := func(t units.Duration) string { return text.Duration(t.Nanoseconds()) }
	switch {
	case c.HasEpisode && c.EpisodeEnd > run.Warmup+run.Duration/2:
		return changing("the scenario changes at %s, too late for the window to show what follows", at(c.EpisodeEnd))
	case !c.HasEpisode && c.LastStart > run.Warmup:
		return changing("some traffic starts at %s, after the warm-up", at(c.LastStart))
	case c.Stop != 0 && c.Stop < run.Warmup+run.Duration:
		return changing("the traffic stops at %s, before the window ends", at(c.Stop))
	case c.Period != 0 && batches < batch.Fewest:
		return changing("the window holds too few of the traffic's periods of %s", at(c.Period))
	case c.Period != 0 && !wholePeriods(j.end-j.start, j.net.Clock.Ticks(c.Period)):
		return changing("the window is not a whole number of the traffic's periods of %s", at(c.Period))
	case batches < batch.Fewest:
		return changing("the window is too short to show whether anything changes")
	}
	return nil
}

// length holds the window and the warm-up against the time that packets and messages take.
func (j *windowJudge) length(e *entryFigures) *settling {
	window, stay := j.windowNS(), max(e.NetworkLatency.Max, j.oldestMoving(e))
	if !e.backlogGrows() {
		stay = max(stay, e.Latency.P99)
	}
	warmup := (j.resolved.Run.Warmup - j.schedule.LastStart).Nanoseconds()
	var s *settling
	switch need := max(leastCrossings*e.transitNS, leastStays*stay); {
	case window < need:
		s = changing("the window is short beside the %s that %s takes to get through", text.Duration(max(stay, e.transitNS)), e.Name)
		s.longer = need / window
	case j.first == 0 && warmup < stay && window < ampleStays*stay:
		s = changing("the warm-up is shorter than the %s that %s takes to get through", text.Duration(stay), e.Name)
	}
	return s
}

// oldestMoving returns how long the oldest packet has been in the network, among the senders
// that got some through in the window's second half. Those of the others may stay for ever.
func (j *windowJudge) oldestMoving(e *entryFigures) float64 {
	before, after, sent := j.batches.halfway[e.index], j.hosts.ArrivedFrom(e.index), j.end.Tick()
	for _, p := range e.flying {
		if i, sends := slices.BinarySearch(e.plan.From, int(p.source)); sends && after[i] > before[i] {
			sent = min(sent, p.sent)
		}
	}
	return j.ticksNS(float64(j.end.Tick() - sent))
}

// timers refuses a window in which nothing moves only because a long timer has yet to run out.
func (j *windowJudge) timers(e *entryFigures) *settling {
	halfway := ((j.start + j.end) / 2).Tick()
	var what string
	var timer units.Duration
	if e.Reliable != nil && e.waitingSince < halfway {
		what, timer = "a connection of "+e.Name+" waits for reliable.timeout", j.resolved.Reliable.Timeout
	} else if slices.ContainsFunc(e.flying, func(p flight) bool { return p.sent < halfway }) {
		what, timer = "packets of "+e.Name+" wait for a lifetime", longestLifetime(j.net)
	}
	if need := leastStays * timer.Nanoseconds(); need > j.windowNS() {
		return &settling{reason: what + " of " + text.Duration(timer.Nanoseconds()), longer: need / j.windowNS()}
	}
	return nil
}

// rareEvents refuses a window that is too short to see what happens seldom, but moves the figures when it does.
func (j *windowJudge) rareEvents(e *entryFigures) *settling {
	// A mix counts as fewer messages, by how much its large ones outweigh the rest.
	const skewed = 4
	pace, messages := e.senders[0].Pace, float64(max(e.Latency.Samples+e.LostMessages, 1))
	if skew := pace.RMS * pace.RMS / (pace.Mean * pace.Mean); skew > skewed && e.plan.List == nil && e.Packets > 0 && messages < leastMessages*skew {
		return &settling{reason: fmt.Sprintf("the window holds too few of the largest messages of %s", e.Name), longer: leastMessages * skew / messages}
	}
	// With no later packet to draw a NAK, each loss costs a whole time-out.
	if r := j.resolved.Reliable; e.Reliable != nil && (e.plan.Pattern == scenario.PingPong || r.OutOfOrder) {
		var errors float64
		for _, kind := range j.linkErrors() {
			errors += kind.ExpectedPackets
		}
		stalled := errors * r.Timeout.Nanoseconds() / j.windowNS() / float64(len(e.senders))
		if stalled > throughputDrift && errors < leastStays {
			return &settling{reason: fmt.Sprintf("the window holds too few bit errors, each of which costs %s a reliable.timeout", e.Name), longer: leastStays / errors}
		}
	}
	return nil
}

func longestLifetime(net *sim.Network) (longest units.Duration) {
	for i := range net.Switches {
		for _, p := range net.Switches[i].Ports {
			longest = max(longest, p.Lifetimes.Switch, p.Lifetimes.HeadOfQueue)
		}
	}
	return longest
}

func (j *windowJudge) drift(e *entryFigures) *settling {
	const seriesOfAnEntry = 4
	drifts := func(f figure, share, least float64) bool {
		s := j.series(e, f)
		return s.Drifts(max(share*s.Mean(), least), seriesOfAnEntry*len(j.entries))
	}
	// The age of the oldest message shows one sender that falls behind, which a mean over many hides.
	const messagesBehind = 8
	pace := e.senders[0].Pace
	behind := messagesBehind * float64(pace.Largest) * pace.TicksPerByte
	switch {
	case drifts(controlIndexOf, controlDrift, 1):
		return changing("congestion control was still adjusting %s", e.Name)
	case drifts(throughputOf, throughputDrift, 0):
		return creeping("the throughput of %s was still changing", e.Name)
	case drifts(networkLatencyOf, latencyDrift, 0):
		return creeping("the time that packets of %s spend in buffers was still changing", e.Name)
	case !e.backlogGrows() && (drifts(latencyOf, latencyDrift, 0) || e.openLoop() && drifts(lagOf, latencyDrift, behind)):
		return creeping("the latency of %s was still changing", e.Name)
	}
	return nil
}

// saturation refuses a window that does not tell whether an entry is saturated.
func (j *windowJudge) saturation(e *entryFigures) *settling {
	switch lag := j.series(e, lagOf); {
	case e.borderline && e.Saturated:
		return changing("%s overloads a link, and the buffers before it were still filling", e.Name)
	case e.borderline:
		return &settling{steady: !e.openLoop(), reason: fmt.Sprintf("a sender of %s is too near saturation to tell", e.Name)}
	case e.backlogGrows() && !risesThroughout(lag):
		return changing("the backlog of %s grew, but not steadily", e.Name)
	}
	return nil
}

// risesThroughout reports whether each half of a series has a fair part of its rise.
func risesThroughout(s batch.Series) bool {
	const fair = 0.2
	first, middle, last := s[0].Sum, s[len(s)/2].Sum, s[len(s)-1].Sum
	return min(middle-first, last-middle) > fair*(last-first) && last > first
}

func (j *windowJudge) precision(e *entryFigures) *settling {
	var worst *settling
	need := func(longer float64, format string, args ...any) {
		if longer > 1 && (worst == nil || longer > worst.longer) {
			worst = &settling{steady: true, reason: fmt.Sprintf(format, args...), longer: longer}
		}
	}
	within := func(name string, f figure, share, least float64) {
		s := j.series(e, f)
		if interval, mean := intervalOf(s), s.Mean(); interval > 0 {
			times := interval / max(share*mean, least)
			need(times*times, "the %s of %s is known only to within %.2g%%", name, e.Name, 100*interval/mean)
		}
	}
	within("throughput", throughputOf, throughputPrecision, linkPrecision)
	within("mean time in the network", networkLatencyOf, latencyPrecision, 0)
	if !e.backlogGrows() {
		within("mean latency", latencyOf, latencyPrecision, 0)
	}
	// An entry that is stuck, or loses all that it sends, has no more messages however long the window is.
	stuck := e.Saturated && j.series(e, throughputOf).Mean() == 0 || e.plan.Pattern == scenario.PingPong && e.LostMessages > 0
	if messages := e.Latency.Samples + e.LostMessages; !stuck {
		need(leastMessages/float64(max(messages, 1)), "only %d messages of %s ended in the window", messages, e.Name)
	}
	return worst
}
