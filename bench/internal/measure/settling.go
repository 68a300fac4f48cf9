package measure

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/batch"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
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

// Settling says whether a window's figures are those of a far longer run. docs/reference/settling.md gives the rules.
type Settling struct {
	Settled  bool
	Steady   bool    // nothing was still changing
	Creeping bool    // the window is long enough, but throughput or latency still moves within it
	Reason   string  // why it is not settled
	Longer   float64 // how many times as long the window should be, if that can be told; else 0
}

var settled = Settling{Settled: true, Steady: true}

func changing(format string, args ...any) *Settling {
	return &Settling{Reason: fmt.Sprintf(format, args...)}
}

func creeping(format string, args ...any) *Settling {
	return &Settling{Creeping: true, Reason: fmt.Sprintf(format, args...)}
}

// settling depends only on the window, and not on how the run came to choose it. So a result's scenario repeats it.
func settling(f *Figures) Settling {
	j := windowJudge{figures: f, window: f.Window, schedule: f.Plan.Schedule(), batches: &f.counts.Batches}
	switch {
	case f.Status == result.StatusInterrupted || f.Status == result.StatusDeadlock || f.hasJobEndedByFailure():
		return Settling{}
	case f.GaveUp || f.Unfinished() != nil || f.UnfinishedWorkload() != nil:
		return *changing("its finite work was not done")
	case f.Plan.Run.UntilDone:
		return markTooBrief(f)
	case j.coversAllWork():
		return settled
	}
	if j.schedule.HasEpisode { // the figures include it, and what follows must be steady
		j.first = j.batches.count() / 2
	}
	if s := j.fitsSchedule(); s != nil {
		return *s
	}
	lasting := slices.DeleteFunc(slices.Clone(f.Entries), func(e *Entry) bool { return !e.lasts() })
	deepQueues := j.deepQueues(lasting)
	wandering := func(*Entry) *Settling { return deepQueues }
	for _, rule := range []func(*Entry) *Settling{j.timers, j.length, j.rareEvents, j.drift, j.saturation, wandering, j.precision, j.standingQueues} {
		var worst *Settling
		for _, e := range lasting {
			if s := rule(e); s != nil && (worst == nil || s.Longer > worst.Longer) {
				worst = s
			}
		}
		if worst != nil {
			return *worst
		}
	}
	return settled
}

// markTooBrief judges a run until done. Its finite work is measured whole, but endless entries only while that lasts.
func markTooBrief(f *Figures) Settling {
	s := settled
	for _, e := range f.Entries {
		e.TooBrief = !e.Plan.Finite() && (f.Window.NS() < leastCrossings*e.transit || e.Packets+e.DroppedPackets < leastMessages && !e.Saturated)
		if e.TooBrief && s.Settled {
			s = *changing("the finite work ends after %s, too soon to measure %s, which is endless", text.Duration(f.Window.NS()), e.Name)
		}
	}
	return s
}

// windowJudge has the rules that a window of fixed length must pass. Each returns nil if it does.
type windowJudge struct {
	figures  *Figures
	window   Window
	schedule plan.Schedule
	batches  *Batches
	first    int // of the batches that must be steady
}

func (j *windowJudge) series(e *Entry, f figure) batch.Series {
	return j.batches.series(e, f)[j.first:]
}

// coversAllWork reports whether all work starts and ends within the window.
func (j *windowJudge) coversAllWork() bool {
	run, c := &j.figures.Plan.Run, &j.schedule
	stopped := c.Stop != 0 && c.Stop <= run.Warmup+run.Duration
	return run.Warmup <= c.FirstStart && (stopped || !slices.ContainsFunc(j.figures.Entries, func(e *Entry) bool { return !e.finished }))
}

func (j *windowJudge) fitsSchedule() *Settling {
	run, c, batches := &j.figures.Plan.Run, &j.schedule, j.batches.count()-j.first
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
	case c.Period != 0 && !j.window.holdsWholePeriods(j.window.Clock.Ticks(c.Period)):
		return changing("the window is not a whole number of the traffic's periods of %s", at(c.Period))
	case batches < batch.Fewest:
		return changing("the window is too short to show whether anything changes")
	}
	return nil
}

// length holds the window and the warm-up against the time that packets and messages take.
func (j *windowJudge) length(e *Entry) *Settling {
	window, stay := j.window.NS(), max(e.NetworkLatency.Max, j.oldestMoving(e))
	if !e.backlogGrows() {
		stay = max(stay, e.Latency.P99)
	}
	warmup := (j.figures.Plan.Run.Warmup - j.schedule.LastStart).Nanoseconds()
	var s *Settling
	switch need := max(leastCrossings*e.transit, leastStays*stay); {
	case window < need:
		s = changing("the window is short beside the %s that %s takes to get through", text.Duration(max(stay, e.transit)), e.Name)
		s.Longer = need / window
	case j.first == 0 && warmup < stay && window < ampleStays*stay:
		s = changing("the warm-up is shorter than the %s that %s takes to get through", text.Duration(stay), e.Name)
	}
	return s
}

// oldestMoving returns how long the oldest packet has been in the network, among the senders
// that got some through in the window's second half. Those of the others may stay for ever.
func (j *windowJudge) oldestMoving(e *Entry) float64 {
	before, after, sent := j.batches.Halfway[e.Index], j.batches.AtEnd[e.Index], j.window.End.Tick()
	for _, p := range e.counts.InFlight {
		if i, sends := slices.BinarySearch(e.Plan.From, p.Source); sends && after[i] > before[i] {
			sent = min(sent, p.Sent)
		}
	}
	return j.window.Age(sent)
}

// timers refuses a window in which nothing moves only because a long timer has yet to run out.
func (j *windowJudge) timers(e *Entry) *Settling {
	halfway := j.window.Halfway()
	var what string
	var timer units.Duration
	if e.Reliable != nil && e.WaitingSince < halfway {
		what, timer = "a connection of "+e.Name+" waits for reliable.timeout", j.figures.Plan.Reliable.Timeout
		if timer == 0 {
			return &Settling{Reason: "a connection of " + e.Name + " waits for a response, and reliable.timeout is never", Longer: leastStays}
		}
	} else if slices.ContainsFunc(e.counts.InFlight, func(p Flight) bool { return p.Sent < halfway }) {
		what, timer = "packets of "+e.Name+" wait for a lifetime", j.figures.Net.LongestLifetime()
	}
	if need := leastStays * timer.Nanoseconds(); need > j.window.NS() {
		return &Settling{Reason: what + " of " + text.Duration(timer.Nanoseconds()), Longer: need / j.window.NS()}
	}
	return nil
}

// rareEvents refuses a window that is too short to see what happens seldom, but moves the figures when it does.
func (j *windowJudge) rareEvents(e *Entry) *Settling {
	// A mix counts as fewer messages, by how much its large ones outweigh the rest.
	const skewed = 4
	pace, messages := e.Senders[0].Pace, float64(max(e.Latency.Samples+e.LostMessages, 1))
	if skew := pace.RMS * pace.RMS / (pace.Mean * pace.Mean); skew > skewed && e.Plan.List == nil && e.Packets > 0 && messages < leastMessages*skew {
		return &Settling{Reason: fmt.Sprintf("the window holds too few of the largest messages of %s", e.Name), Longer: leastMessages * skew / messages}
	}
	// With no later packet to draw a NAK, each loss costs a whole time-out.
	if r := j.figures.Plan.Reliable; e.Reliable != nil && (e.PingPong() || r.OutOfOrder) {
		errors := j.figures.ExpectedErrors()
		stalled := errors * cmp.Or(r.Timeout, scenario.MaxTime).Nanoseconds() / j.window.NS() / float64(len(e.Senders))
		if stalled > throughputDrift && errors < leastStays {
			return &Settling{Reason: fmt.Sprintf("the window holds too few bit errors, each of which costs %s a reliable.timeout", e.Name), Longer: leastStays / errors}
		}
	}
	return nil
}

func (j *windowJudge) drift(e *Entry) *Settling {
	const seriesOfAnEntry = 4
	drifts := func(f figure, share, least float64) bool {
		s := j.series(e, f)
		return s.Drifts(max(share*s.Mean(), least), seriesOfAnEntry*len(j.figures.Entries))
	}
	// The age of the oldest message shows one sender that falls behind, which a mean over many hides.
	const messagesBehind = 8
	pace := e.Senders[0].Pace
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
func (j *windowJudge) saturation(e *Entry) *Settling {
	switch lag := j.series(e, lagOf); {
	case e.borderline && e.Saturated:
		return changing("%s overloads a link, and the buffers before it were still filling", e.Name)
	case e.borderline:
		return &Settling{Steady: !e.openLoop(), Reason: fmt.Sprintf("a sender of %s is too near saturation to tell", e.Name)}
	case e.backlogGrows() && !risesThroughout(lag):
		return changing("the backlog of %s grew, but not steadily", e.Name)
	}
	return nil
}

// deepQueues refuses a window that is short beside the time in which a queue of a shared memory wanders. Behind a wire that is
// all but full, a queue takes n² message times to move by n messages. The batches can take a part of such a move for a steady level.
func (j *windowJudge) deepQueues(entries []*Entry) *Settling {
	const critical, leastMoves = 0.95, 3
	var step, swing float64 // nanoseconds
	for _, e := range entries {
		if e.CongestionControl != nil || j.schedule.Period != 0 || j.schedule.HasEpisode {
			return nil // something other than chance moves the queues
		}
		pace := e.Senders[0].Pace
		step = max(step, j.window.meanNS(Ratio(pace.RMS*pace.RMS, pace.Mean)*pace.TicksPerByte)*e.Plan.MeanBatch())
	}
	for p := range j.figures.Net.SwitchPorts {
		if p.Node.Switch.Organisation != sim.SharedMemory || p.Busy < critical {
			continue
		}
		for l := range p.Lanes {
			queue := &l.Stats().Egress
			swing = max(swing, p.WireTime(queue.Peak-units.Bytes(queue.Mean)))
		}
	}
	if need := leastMoves * Ratio(swing*swing, step); need > j.window.NS() {
		return &Settling{Reason: "the queues of a shared memory were still filling, or wander too slowly for the window", Longer: need / j.window.NS()}
	}
	return nil
}

// standingQueues doubts the latency of an all-to-all that keeps its wires full. They never work a queue off, so each worse meeting
// of senders raises the latency for good. Between those steps, only a crossbar's allocator stirs the queues enough to show a drift.
func (j *windowJudge) standingQueues(e *Entry) *Settling {
	const full, longer = 0.995, 4
	if e.Plan.Pattern != scenario.AllToAll || e.Plan.InStep || e.openLoop() || e.Throughput < full || len(e.Senders) < 3 {
		return nil
	}
	for p := range j.figures.Net.SwitchPorts {
		if p.Node.Switch.Organisation != sim.FlatCrossbar {
			return &Settling{Steady: true, Reason: "the wires of " + e.Name + " are never idle, so its latency may still rise in rare steps", Longer: longer}
		}
	}
	return nil
}

// risesThroughout reports whether each half of a series has a fair part of its rise.
func risesThroughout(s batch.Series) bool {
	const fair = 0.2
	first, middle, last := s[0].Sum, s[len(s)/2].Sum, s[len(s)-1].Sum
	return min(middle-first, last-middle) > fair*(last-first) && last > first
}

func (j *windowJudge) precision(e *Entry) *Settling {
	var worst *Settling
	need := func(longer float64, format string, args ...any) {
		if longer > 1 && (worst == nil || longer > worst.Longer) {
			worst = &Settling{Steady: true, Reason: fmt.Sprintf(format, args...), Longer: longer}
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
	stuck := e.Saturated && j.series(e, throughputOf).Mean() == 0 || e.PingPong() && e.LostMessages > 0
	if messages := e.Latency.Samples + e.LostMessages; !stuck {
		need(leastMessages/float64(max(messages, 1)), "only %d messages of %s ended in the window", messages, e.Name)
	}
	return worst
}
