package drive

import (
	"context"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// finiteEpoch is how often a run with endless traffic looks whether its finite work is done.
	finiteEpoch = units.Cycle(128)
	// abandonAfter is how long that work must stand still before the run asks whether it has lost a packet for good.
	abandonAfter = 50 * units.Microsecond
)

// A pass takes a simulation through one warm-up and one window.
type pass struct {
	*simulation
	plan    *plan.Plan
	end     units.Cycle // of the window
	ending  measure.Ending
	slicer  *slicer  // nil if the run ended in its warm-up
	batcher *batcher // nil too for a run until done
}

// runFor simulates a warm-up and a window of fixed lengths.
func (p *pass) runFor(ctx context.Context) {
	c, warmup, duration := p.clock, p.net.Clock.Cycles(p.plan.Run.Warmup), p.net.Clock.Cycles(p.plan.Run.Duration)
	c.total = warmup + duration
	if !p.warmUp(ctx, warmup) {
		return
	}
	p.slicer, p.batcher = newSlicer(p, duration), newBatcher(p, duration)
	c.samplers = append(c.samplers, p.slicer, p.batcher)
	p.ending.Interrupted = !c.runTo(ctx, c.total)
	p.end = c.now
}

// runUntilDone simulates until the finite work is done. The window leaves out the idle time before any work starts.
func (p *pass) runUntilDone(ctx context.Context) {
	c, idle := p.clock, p.net.Clock.Ticks(p.plan.Schedule().FirstStart).Cycle()
	if !p.warmUp(ctx, idle-idle%finiteEpoch) {
		return
	}
	p.slicer = newSlicer(p, 0)
	c.samplers = append(c.samplers, p.slicer)
	if p.plan.HasEndless() {
		p.runBesideEndless(ctx)
		return
	}
	p.ending.Interrupted = !c.runUntilQuiet(ctx)
	p.end = c.now
	// The window ends with the last packet. But stuck packets go on filling buffers, so theirs cannot end in the past.
	if last, done := p.jobs.finished(); done && !p.ending.Interrupted && !p.stuck() {
		c.runTo(ctx, last) // a host may finish after its last packet
		p.end = max(p.start, last, p.hosts.Meter().LastDelivery, p.engine.Stats(c.now).LastDrop) + 1
	}
}

// warmUp simulates up to a cycle and starts the window there. It returns false if the run ends first.
func (p *pass) warmUp(ctx context.Context, until units.Cycle) bool {
	if until == 0 {
		return true
	}
	if !p.clock.runTo(ctx, until) || ctx.Err() != nil {
		p.ending.Interrupted, p.ending.InWarmup, p.end = true, true, p.clock.now
		return false
	}
	p.start, p.warmup = until, measure.NewBaseline(p.engine.Stats(until), p.transports(until))
	if p.loads != nil {
		p.loads.startWindow()
	}
	p.engine.StartWindow()
	p.hosts.StartWindow(until)
	return true
}

// runBesideEndless simulates until the jobs and the entries that end by themselves are done, or never will be.
func (p *pass) runBesideEndless(ctx context.Context) {
	c, patience := p.clock, p.net.Clock.Cycles(measure.StarvedAfter)
	if r := p.plan.Reliable; r != nil && p.net.Clock.Cycles(r.Timeout) <= p.plan.TimerHorizon() { // a connection may go this long without progress before it fails
		patience += units.Cycle(r.Retries+1) * p.net.Clock.Cycles(r.Timeout)
	}
	finite := make([]bool, len(p.plan.Traffic))
	for i := range finite {
		finite[i] = p.plan.Traffic[i].Finite()
	}
	var delivered int64
	waitingSince, stillSince := c.now, units.Cycle(0)
	for {
		p.ending.Interrupted = !c.runTo(ctx, c.now+finiteEpoch)
		p.end = c.now
		if p.ending.Interrupted || p.stuck() && !p.clock.coordinators.hopeful(c.now) {
			return
		}
		work := p.finiteWork(finite)
		if work.delivered != delivered {
			delivered, waitingSince, stillSince = work.delivered, c.now, c.now
		} else if !work.waiting {
			waitingSince = c.now
		}
		p.ending.GaveUp = c.now-waitingSince > patience
		if work.done || p.ending.GaveUp {
			return
		}
		if c.now-stillSince >= p.net.Clock.Cycles(abandonAfter) && p.jobs.unfinished() && !p.clock.coordinators.hopeful(c.now) {
			if work.entriesSent && (work.still || p.allJobsLostPackets()) {
				return
			}
			stillSince = c.now
		}
	}
}

// finiteWork is the state of the jobs and the finite entries.
type finiteWork struct {
	delivered   int64 // a count that rises whenever the work gets on
	entriesSent bool  // the entries have nothing left to send
	waiting     bool  // something is ready to be sent, or in the network
	still       bool  // the jobs have nothing on its way, and nothing to come
	done        bool
}

// finiteWork takes a flag for each traffic entry that says whether it is finite.
func (p *pass) finiteWork(finite []bool) finiteWork {
	now := p.clock.now
	p.hosts.Settle(now)
	last, jobsDone := p.jobs.finished()
	activity := p.hosts.JobActivity(now)
	w := finiteWork{delivered: p.hosts.JobArrivals() + p.hosts.Flushed(finite), entriesSent: true, waiting: activity == now}
	for i, created := range p.hosts.Oldest() {
		if finite[i] {
			if p.hosts.Dormant(i) { // only a packet on its way can bring more work
				created = traffic.Never
			}
			w.entriesSent, w.waiting = w.entriesSent && created == traffic.Never, w.waiting || created <= now.Tick()
			w.delivered += p.hosts.Arrived(i)
		}
	}
	w.done = w.entriesSent && jobsDone && last < now
	if w.done || !w.waiting {
		for packet := range p.engine.InFlight() {
			if int(packet.Flow) >= len(finite) || finite[packet.Flow] {
				w.done, w.waiting = false, true
				break
			}
		}
	}
	w.still = !w.waiting && activity == units.Never
	return w
}

// allJobsLostPackets reports whether the only jobs left are collectives that have lost a segment for good.
// One that has not begun waits for the tree of one that has.
func (p *pass) allJobsLostPackets() bool {
	lost := map[uint16]bool{}
	for key := range p.engine.Drops() {
		lost[key.Flow] = true
	}
	return !slices.ContainsFunc(p.jobs.jobs, func(j job) bool {
		_, done := j.Finished()
		c, isCollective := j.(*collective.Job)
		if done || !isCollective || c.Used == "" {
			return !done && !isCollective
		}
		if r := c.Recoveries[c.Used]; r != nil {
			return !r.Stopped()
		}
		return !lost[c.Flow] || !c.Unreliable
	})
}
