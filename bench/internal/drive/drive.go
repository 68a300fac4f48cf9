// Package drive runs a plan: it builds the network and its hosts, turns the clock, chooses the
// window to measure, and hands what was counted in it to package measure.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/hostcheck"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// Options is the part of bench.Options that says how to simulate.
type Options struct {
	Engine   sim.NewEngine
	Probe    sim.Probe
	Check    bool
	WakeAll  bool
	Workers  int
	Progress func(fraction float64) // the fraction may fall, when a run has to start again

	watch hca.Watch
}

// ErrCheck is the error of a run in which the model broke one of its invariants.
var ErrCheck = errors.New("check failed")

// Run simulates a plan's window, which it first finds if it is auto.
func Run(ctx context.Context, p *plan.Plan, o Options) (*measure.Figures, error) {
	if p.Run.Auto() {
		fixed, f, err := FindWindow(ctx, p, o)
		if err != nil || f != nil && (o.Probe == nil || f.Interrupted) {
			return f, err
		}
		p = fixed
	}
	s, err := newSimulation(p, o)
	if err != nil {
		return nil, err
	}
	return s.measure(ctx, p)
}

// Slowest simulates a plan's window, which is not auto, and returns the slowest messages of one traffic entry.
func Slowest(ctx context.Context, p *plan.Plan, o Options, watch hca.Watch) ([]hca.SlowMessage, error) {
	o.Probe, o.watch = nil, watch
	s, err := newSimulation(p, o)
	if err != nil {
		return nil, err
	}
	f, err := s.measure(ctx, p)
	if err != nil {
		return nil, err
	}
	return s.hosts.Slowest(f.Window.End, s.engine.InFlight()), nil
}

// simulation is a network with its hosts, and the clock that drives them. It can measure one window after another.
type simulation struct {
	net     *sim.Network
	engine  sim.Engine
	hosts   *hca.Set
	jobs    *work
	clock   *clock
	loads   *loadSampler // nil without workloads
	workers int

	start  units.Cycle // of the latest window
	warmup measure.Baseline

	broken error  // from the checker, or from a user's node
	stop   func() // ends the window under way
}

func newSimulation(p *plan.Plan, o Options) (*simulation, error) {
	net := p.Network()
	workers, split, err := splitFor(net, o.Workers, p.Footprint.MostWorkers())
	if err != nil {
		return nil, err
	}
	s := &simulation{net: net, workers: split.Workers}
	probe := s.probe(p, o)
	s.jobs = newWork(p, collective.Options{Groups: split.Host, Probed: probe != nil})
	_, overTime := o.Probe.(sim.MessageProbe)
	s.hosts, err = hca.New(p, hostLinks(net), hca.Options{
		Jobs: s.jobs.forAdapters(), Groups: split.Host, NumberPSNs: probe != nil, MayLoseOrReorder: net.MayLoseOrReorder(), KeepsOrder: !net.MayReorder(),
		OverTime: overTime,
		Watch:    o.watch,
	})
	if err != nil {
		return nil, err
	}
	if o.Engine == nil {
		o.Engine = asic.NewEngine
	}
	s.engine, err = o.Engine(sim.Setup{Network: net, Endpoints: s.hosts.Endpoints(), Probe: probe, WakeAll: o.WakeAll, Workers: workers, Fail: s.fail})
	if err != nil {
		return nil, fmt.Errorf("building the network: %w", err)
	}
	s.clock = newClock(net, s.engine, s.hosts, s.jobs, o.Progress)
	if len(s.jobs.workloads) > 0 {
		s.loads = newLoadSampler(net, s.clock, s.jobs.workloads)
	}
	return s, nil
}

// probe joins all that watches the run's events. It is nil if nothing does.
func (s *simulation) probe(p *plan.Plan, o Options) sim.Probe {
	var probes sim.Probes
	if o.Check {
		report := func(err error) { s.fail(fmt.Errorf("%w: %w", ErrCheck, err)) }
		probes = append(probes, asic.NewChecker(s.net, report), hostcheck.New(p, s.net, report))
	}
	if o.Probe != nil {
		probes = append(probes, o.Probe)
	}
	switch len(probes) {
	case 0:
		return nil
	case 1:
		return probes[0]
	}
	return probes
}

// fail ends the run with an error.
func (s *simulation) fail(err error) {
	s.broken = cmp.Or(s.broken, err)
	s.stop()
}

// hostLinks returns the link of each host.
func hostLinks(net *sim.Network) []*sim.Link {
	links := make([]*sim.Link, len(net.Hosts))
	for i := range net.Links {
		for _, end := range net.Links[i].Ends {
			if !net.IsSwitch(end.Node) {
				links[end.Node-net.HostNode(0)] = &net.Links[i]
			}
		}
	}
	return links
}

// measure simulates up to the end of a plan's window, which is not auto and does not start in the past.
func (s *simulation) measure(ctx context.Context, p *plan.Plan) (*measure.Figures, error) {
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.clock.samplers = nil
	if s.loads != nil {
		s.clock.samplers = []sampler{s.loads}
	}
	w := &pass{simulation: s, plan: p}
	if p.Run.UntilDone {
		w.runUntilDone(ctx)
	} else {
		w.runFor(ctx)
	}
	if err := cmp.Or(s.broken, s.clock.failure); err != nil {
		return nil, err
	}
	return measure.New(w.counts()), nil
}

// stuck reports whether there are packets that will never move.
func (s *simulation) stuck() bool {
	return s.engine.Quiet() && (anyInFlight(s.engine) || s.hosts.Offering() != 0)
}

func anyInFlight(engine sim.Engine) bool {
	for range engine.InFlight() {
		return true
	}
	return false
}
