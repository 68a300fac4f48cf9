package drive

import (
	"context"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// An epoch lasts from one look at the network to the next: any idle stretch,
	// then as many cycles as carry epochPackets at full load, within these bounds.
	epochPackets  = 1 << 18
	shortestEpoch = units.Cycle(16)
	fabricEpoch   = units.Cycle(2048) // the least for a fabric, whose engine pays for each stop
	longestEpoch  = units.Cycle(8192)

	// A slow engine takes an epoch in several strides, each of about strideTime.
	strideTime  = 25 * time.Millisecond
	firstStride = units.Cycle(64)
	// A fabric's strides are longer, and none is shorter than about a window of its engine.
	fabricStrideTime = 50 * time.Millisecond
	fabricStride     = units.Cycle(128)
	stridePackets    = 65536 // that a fabric carries in about fabricStrideTime

	// deadlockInterval is the cycles between two searches for a deadlock.
	deadlockInterval = units.Cycle(2048)

	progressStep     = 0.001
	progressInterval = 100 * time.Millisecond
)

// clock advances an engine. The ends of epochs follow from the simulation alone,
// and all decisions are taken there. Strides follow the wall clock, and only
// decide how soon a cancellation is seen.
type clock struct {
	engine sim.Engine
	hosts  *hca.Set
	jobs   *work
	now    units.Cycle // the next to be simulated
	total  units.Cycle // of the run; 0 if it lasts until done
	epoch  units.Cycle
	stride units.Cycle
	least  units.Cycle   // that a stride may be
	aim    time.Duration // that a stride should take

	// Strides grow long while a fabric is idle. One that reaches busyAt, where hosts start
	// to send again, goes on for busyStride at most, so that it cannot take very long.
	busyAt, busyStride units.Cycle

	coordinators coordinators
	samplers     []sampler

	searchAt units.Cycle // of the next search for a deadlock
	deadlock []sim.Lane  // the cycle that a search found, which stops the clock
	failure  error       // of a workload, which stops it too

	progress   func(float64)
	reported   float64
	reportedAt time.Time
}

func newClock(net *sim.Network, engine sim.Engine, hosts *hca.Set, jobs *work, progress func(float64)) *clock {
	epoch, rate := longestEpoch, hosts.PeakRate()
	if rate*float64(longestEpoch) > epochPackets {
		epoch = max(units.Cycle(epochPackets/rate), shortestEpoch)
	}
	c := &clock{
		engine: engine, hosts: hosts, jobs: jobs, coordinators: jobs.coordinators(), epoch: epoch, stride: firstStride, least: 1, searchAt: units.Never,
		aim: strideTime, busyStride: longestEpoch, progress: progress, reportedAt: time.Now(),
	}
	if trees := jobs.collectives.Recoveries; trees != nil {
		c.coordinators = append(c.coordinators, &treeKeeper{trees: trees, delay: jobs.retryDelay, starters: c.coordinators, engine: engine})
	}
	if relay := hosts.Relay(); relay != nil {
		c.coordinators = append(c.coordinators, &flowRelay{relay: relay, engine: engine, others: c.coordinators})
	}
	// One switch can be cabled to itself, so count links and not switches.
	if len(net.Links) > len(net.Hosts) {
		c.epoch, c.searchAt = max(epoch, fabricEpoch), deadlockInterval
		c.stride, c.least, c.aim = fabricStride, fabricStride, fabricStrideTime
		if rate*float64(c.epoch) > stridePackets {
			c.busyStride = max(units.Cycle(stridePackets/rate), fabricStride)
		}
	}
	return c
}

// runTo simulates the cycles before end. It returns false if ctx ended or a deadlock was found first.
func (c *clock) runTo(ctx context.Context, end units.Cycle) bool {
	for c.now < end {
		next := end
		if !c.quiet() {
			next = min(end, c.epochEnd(), c.searchAt) // a search stops the engine anyway
		}
		if !c.runEpoch(ctx, next) {
			return false
		}
	}
	return true
}

// runUntilQuiet simulates one epoch at least. It returns false if ctx ended or a deadlock was found first.
func (c *clock) runUntilQuiet(ctx context.Context) bool {
	for c.runEpoch(ctx, c.epochEnd()) {
		if c.quiet() || c.now == units.Never {
			// Engines may differ in how soon they know that all is quiet, but not in when a deadlock ends the run.
			return deadlock.Cycle(c.engine.Blocked()) == nil || c.runEpoch(ctx, c.searchAt)
		}
	}
	return false
}

// quiet reports that nothing more will happen.
func (c *clock) quiet() bool { return c.engine.Quiet() && !c.coordinators.hopeful(c.now) }

// nextActivity returns the first cycle, from now on, in which a host may send.
func (c *clock) nextActivity() units.Cycle {
	return min(c.hosts.NextActivity(c.now), c.coordinators.nextWork(c.now))
}

// epochEnd returns the end of the epoch that starts now.
func (c *clock) epochEnd() units.Cycle {
	busy := c.nextActivity()
	if busy == units.Never {
		busy = c.now
	}
	// Hosts that lack credit may wait hours for a timer. The epochs in which nothing happens then pass as one.
	if sleeper, knows := c.engine.(sim.Sleeper); knows && busy == c.now && sleeper.NextWake() != units.Never {
		busy += max(0, min(sleeper.NextWake(), c.coordinators.nextDecision())-c.now-1) / c.epoch * c.epoch
	}
	c.busyAt = busy
	return min(busy+c.epoch, units.Never)
}

// runEpoch simulates up to end in strides, whose length it adapts. It returns false if ctx ended or a deadlock was found first.
func (c *clock) runEpoch(ctx context.Context, end units.Cycle) bool {
	for c.now < end {
		if ctx.Err() != nil {
			return false
		}
		c.coordinators.decide(c.now, c.engine.WakeHost)
		length, began := min(c.stride, end-c.now, c.searchAt-c.now, c.coordinators.nextDecision()-c.now, c.nextSample()-c.now), time.Now()
		waking := c.busyStride < c.epoch && c.now < c.busyAt && c.now+length >= c.busyAt
		if waking {
			length = min(length, c.busyAt+c.busyStride-c.now)
		}
		c.now += length
		c.engine.RunTo(c.now)
		c.failure = c.hosts.RunWorkloads(c.now)
		if c.failure != nil {
			return false
		}
		switch took := time.Since(began); {
		case waking:
			c.stride = min(c.stride, c.busyStride)
		case took > 2*c.aim:
			c.stride = max(length/4, c.least)
		case took < c.aim/2:
			c.stride = max(c.stride, 2*length)
		}
		for _, s := range c.samplers {
			if c.now == s.due() && c.now != units.Never {
				s.take()
			}
		}
		if c.progress != nil {
			c.report(began)
		}
		if c.now == c.searchAt && c.now != units.Never && c.search() {
			return false
		}
	}
	return true
}

func (c *clock) nextSample() units.Cycle {
	next := units.Never
	for _, s := range c.samplers {
		next = min(next, s.due())
	}
	return next
}

func (c *clock) report(wall time.Time) {
	var fraction float64
	if c.total != 0 {
		fraction = float64(c.now) / float64(c.total)
	} else {
		fraction = min(c.hosts.Progress(c.now), c.jobs.progress())
	}
	due := fraction >= c.reported+progressStep || wall.Sub(c.reportedAt) >= progressInterval
	if due && fraction < 1 {
		c.reported, c.reportedAt = max(c.reported, fraction), wall
		c.progress(c.reported)
	}
}

// search looks for a deadlock, and sets the time of the next search that could find one.
func (c *clock) search() bool {
	c.deadlock = deadlock.Cycle(c.engine.Blocked())
	if c.deadlock != nil {
		return true
	}
	from := c.nextActivity()
	if from > c.now && anyInFlight(c.engine) {
		from = c.now
	}
	if sleeper, knows := c.engine.(sim.Sleeper); knows {
		from = max(from, min(sleeper.NextWake(), c.coordinators.nextDecision()))
	}
	if c.quiet() {
		from = units.Never
	}
	c.searchAt = min((from/deadlockInterval+1)*deadlockInterval, units.Never)
	return false
}
