package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// simulation is a network with its hosts, and the clock that drives them. It can measure one window after another.
type simulation struct {
	*cabling
	hosts   *hca.Set
	jobs    *collective.Set
	clock   *clock
	workers int

	// These are as they were at the start of the latest window, and zero before the first.
	start           units.Cycle
	warmupDrops     map[sim.DropKey]sim.DropCount
	warmupTransport []transport          // by entry
	warmupCounters  map[sim.End]Counters // of the ports with errors or marks

	allPorts  bool
	verdictOn string
	broken    error  // the invariant that the checker found broken
	stop      func() // ends the window under way
}

func newSimulation(s *Scenario, o Options) (*simulation, error) {
	net := s.Network()
	workers, split, err := splitFor(net, o.Workers, s.MostWorkers())
	if err != nil {
		return nil, err
	}
	run := &simulation{cabling: newCabling(net), workers: split.Workers, allPorts: o.AllPorts, verdictOn: o.VerdictOn}
	if o.Check {
		checker := asic.NewChecker(net, func(err error) {
			run.broken = fmt.Errorf("%w: %w", ErrCheck, err)
			run.stop()
		})
		if o.Probe == nil {
			o.Probe = checker
		} else {
			o.Probe = sim.Probes{checker, o.Probe}
		}
	}
	run.jobs = collective.NewSet(s.collectives.specs, s.collectives.plan, collective.Options{Groups: split.Host, Probed: o.Probe != nil})
	run.hosts, err = hca.New(s.resolved, run.hostLinks(), hca.Options{
		Jobs: run.jobs.Jobs, Groups: split.Host, NumberPSNs: o.Probe != nil, MayLoseOrReorder: net.MayLoseOrReorder(),
	})
	if err != nil {
		return nil, err
	}
	if o.Engine == nil {
		o.Engine = asic.NewEngine
	}
	engine, err := o.Engine(sim.Setup{Network: net, Endpoints: run.hosts.Endpoints(), Probe: o.Probe, WakeAll: o.WakeAll, Workers: workers})
	if err != nil {
		return nil, fmt.Errorf("building the network: %w", err)
	}
	run.clock = newClock(net, engine, run.hosts, run.jobs, o.Progress)
	return run, nil
}

// measure simulates up to the end of a scenario's window, which is not auto and does not start in the past.
func (run *simulation) measure(ctx context.Context, s *Scenario) (*measurement, error) {
	ctx, run.stop = context.WithCancel(ctx)
	defer run.stop()
	c := run.clock
	c.samplers = nil
	m := &measurement{simulation: run, scenario: s, resolved: s.resolved, described: s.collectives, schedule: s.resolved.Schedule()}
	if s.resolved.Run.UntilDone {
		m.runUntilDone(ctx, c)
	} else {
		m.runFor(ctx, c)
	}
	if c.deadlock != nil {
		m.interrupted, m.deadlock = false, c.deadlock
	} else {
		m.deadlock = deadlockCycle(c.engine.Blocked())
	}
	if run.broken != nil {
		return nil, run.broken
	}
	m.measureEntries(c.engine)
	m.settling = m.judge()
	return m, nil
}

// runFor simulates a warm-up and a window of fixed lengths.
func (m *measurement) runFor(ctx context.Context, c *clock) {
	warmup, duration := m.net.Clock.Cycles(m.resolved.Run.Warmup), m.net.Clock.Cycles(m.resolved.Run.Duration)
	c.total = warmup + duration
	if !m.warmUp(ctx, c, warmup) {
		return
	}
	m.startSlices(c, duration)
	m.batches = newBatches(m, duration)
	c.samplers = append(c.samplers, m.batches)
	m.interrupted = !c.runTo(ctx, c.total)
	m.end = c.now
}

// runUntilDone simulates until the finite work is done. The window leaves out the idle time before any work starts.
func (m *measurement) runUntilDone(ctx context.Context, c *clock) {
	if idle := m.net.Clock.Ticks(m.schedule.FirstStart).Cycle(); !m.warmUp(ctx, c, idle-idle%finiteEpoch) {
		return
	}
	m.startSlices(c, 0)
	if slices.ContainsFunc(m.resolved.Traffic, func(t plan.Traffic) bool { return !t.Finite() }) {
		m.runBesideEndless(ctx, c)
		return
	}
	m.interrupted = !c.runUntilQuiet(ctx)
	m.end = c.now
	// Stuck packets go on filling buffers, so their window cannot end in the past.
	if !m.interrupted && !stuck(c.engine, c.hosts) && !m.jobs.Unfinished() {
		_, _, last := m.jobs.Packets()
		m.end = max(m.start, last, c.hosts.Meter().LastDelivery, c.engine.Stats(c.now).LastDrop) + 1
	}
}

// warmUp simulates up to a cycle and starts the window there. It returns false if the run ends first.
func (m *measurement) warmUp(ctx context.Context, c *clock, until units.Cycle) bool {
	if until == 0 {
		return true
	}
	if !c.runTo(ctx, until) || ctx.Err() != nil {
		m.interrupted, m.inWarmup, m.end = true, true, c.now
		return false
	}
	m.start = until
	m.endWarmup(c.engine.Stats(until))
	m.warmupTransport = m.transports(c.engine, until)
	c.engine.StartWindow()
	c.hosts.StartWindow(until)
	return true
}

// stuck reports whether there are packets that will never move.
func stuck(engine sim.Engine, hosts *hca.Set) bool {
	if !engine.Quiet() {
		return false
	}
	for range engine.InFlight() {
		return true
	}
	return hosts.Offering() != 0
}
