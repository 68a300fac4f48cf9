package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/cputime"
	"github.com/ibchip/ibchip/bench/internal/host"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Options says how to run a scenario. None of them changes a figure of the Result.
type Options struct {
	// Engine makes the model of the network. Nil is asic.NewEngine.
	Engine model.NewEngine
	// Probe, if not nil, sees every event.
	Probe model.Probe
	// Check asserts the model's invariants on every event. If one is broken, the run
	// stops with an error that matches ErrCheck and names the cycle, port and VL.
	Check bool
	// WakeAll visits every block on every cycle, to check the skipping of idle ones.
	WakeAll bool
	// Progress, if not nil, is called now and then with a fraction that rises to 1.
	// It runs on the goroutine of Run.
	Progress func(fraction float64)
	// AllPorts puts every port and link of a large fabric in the Result, not only the busiest.
	AllPorts bool
	// Workers is the most goroutines over which a fabric is split, up to MaxWorkers. 0 picks
	// what is fastest for a run that has the cores to itself; give 1 to runs that share them.
	// Probe is still called in order, on the goroutine of Run.
	Workers int
}

// ErrCheck is the error of a run in which the model broke one of its invariants.
var ErrCheck = errors.New("check failed")

// Run simulates a scenario and returns what it measured. If ctx ends first, Run
// returns the figures so far with StatusInterrupted, and no error. Runs share
// nothing mutable, so one Scenario may be run by several goroutines at once.
func Run(ctx context.Context, s *Scenario, o Options) (*Result, error) {
	began, cpuBefore := time.Now(), cputime.Used()
	document, err := s.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("writing out the scenario: %w", err)
	}
	net := s.Network()
	workers, split, err := splitFor(net, o.Workers)
	if err != nil {
		return nil, err
	}
	var broken error
	if o.Check || model.CheckEveryRun {
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		defer stop()
		checker := asic.NewChecker(net, func(err error) {
			broken = fmt.Errorf("%w: %w", ErrCheck, err)
			stop()
		})
		if o.Probe == nil {
			o.Probe = checker
		} else {
			o.Probe = model.Probes{checker, o.Probe}
		}
	}
	cables := newCabling(net)
	hosts, err := host.New(s.resolved, cables.hostLinks(), host.Options{Groups: split.Host, NumberPSNs: o.Probe != nil, Unsure: net.Unsure()})
	if err != nil {
		return nil, err
	}
	if o.Engine == nil {
		o.Engine = asic.NewEngine
	}
	endpoints := hosts.Endpoints()
	jobs := collective.NewSet(s.collectives.specs, s.collectives.plan, net, endpoints, collective.Options{Groups: split.Host, Probed: o.Probe != nil})
	engine, err := o.Engine(model.Setup{Network: net, Endpoints: endpoints, Probe: o.Probe, WakeAll: o.WakeAll, Workers: workers})
	if err != nil {
		return nil, fmt.Errorf("building the network: %w", err)
	}

	m := &measurement{cabling: cables, resolved: s.resolved, hosts: hosts, jobs: jobs, described: s.collectives, allPorts: o.AllPorts}
	c := newClock(net, engine, hosts, jobs, o.Progress)
	finite := make([]bool, len(s.resolved.Traffic))
	for i := range finite {
		finite[i] = s.resolved.Traffic[i].Finite()
	}
	switch run := s.resolved.Run; {
	case !run.UntilDone:
		m.runFor(ctx, c, net.Clock.Cycles(run.Warmup), net.Clock.Cycles(run.Duration))
	case slices.Contains(finite, false):
		m.runBesideEndless(ctx, c, finite)
	default:
		m.runUntilDone(ctx, c)
	}
	if c.deadlock != nil {
		m.interrupted, m.deadlock = false, c.deadlock
	} else {
		m.deadlock = deadlockCycle(engine.Blocked())
	}
	if broken != nil {
		return nil, broken
	}
	if !m.interrupted && o.Progress != nil {
		o.Progress(1)
	}

	r := m.result(engine)
	if probe, ok := o.Probe.(model.MessageProbe); ok {
		flows := hosts.Meter().Flows
		for i := range flows {
			probe.Messages(i, flows[i].Message)
		}
	}
	r.Scenario = document
	r.Warnings = append(append([]string{}, s.Warnings()...), r.Warnings...)
	r.Perf = Perf{WallSeconds: time.Since(began).Seconds(), CPUSeconds: (cputime.Used() - cpuBefore).Seconds(), Workers: split.Workers}
	return r, nil
}

// runFor simulates a warm-up and a window of fixed lengths.
func (m *measurement) runFor(ctx context.Context, c *clock, warmup, duration units.Cycle) {
	c.total = warmup + duration
	if warmup > 0 {
		if !c.runTo(ctx, warmup) || ctx.Err() != nil {
			m.interrupted, m.inWarmup, m.end = true, true, c.now
			return
		}
		m.start = warmup
		m.endWarmup(c.engine.Stats(warmup))
		m.warmupTransport = m.transports(c.engine, warmup)
		c.engine.StartWindow()
		c.hosts.StartWindow(warmup)
	}
	m.startSlices(c, duration)
	m.interrupted = !c.runTo(ctx, c.total)
	m.end = c.now
}

// runUntilDone simulates until nothing more can happen.
func (m *measurement) runUntilDone(ctx context.Context, c *clock) {
	m.startSlices(c, 0)
	m.interrupted = !c.runUntilQuiet(ctx)
	m.end = c.now
	// Stuck packets go on filling buffers, so their window cannot end in the past.
	if !m.interrupted && !stuck(c.engine, c.hosts) && !m.jobs.Unfinished() {
		_, _, last := m.jobs.Packets()
		m.end = max(last, c.hosts.Meter().LastDelivery, c.engine.Stats(c.now).LastDrop) + 1
	}
}

// stuck reports whether there are packets that will never move.
func stuck(engine model.Engine, hosts *host.Set) bool {
	if !engine.Quiet() {
		return false
	}
	for range engine.InFlight() {
		return true
	}
	return hosts.Offering() != 0
}
