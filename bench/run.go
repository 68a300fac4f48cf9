package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/cputime"
	"github.com/ibchip/ibchip/internal/latency"
)

// Options says how to run a scenario. None of them changes a figure of the Result.
type Options struct {
	// Engine makes the model of the network. Nil is asic.NewEngine.
	Engine sim.NewEngine
	// Probe, if not nil, sees every event.
	Probe sim.Probe
	// Check asserts the model's invariants on every event. If one is broken, the run
	// stops with an error that matches ErrCheck and names the cycle, port and VL.
	Check bool
	// WakeAll visits every block on every cycle, to check the skipping of idle ones.
	WakeAll bool
	// Progress, if not nil, is called now and then with a fraction that rises to 1.
	// It runs on the goroutine of Run.
	Progress func(fraction float64)
	// VerdictOn names the traffic entry that the verdict is about. By default it is the one that fares worst.
	VerdictOn string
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
//
// To find a window that is auto may take several attempts, which a probe must not see.
// With a probe, Run therefore calls [Scenario.FindWindow] first.
func Run(ctx context.Context, s *Scenario, o Options) (*Result, error) {
	began, cpuBefore := time.Now(), cputime.Used()
	o.Progress = rising(o.Progress)
	m, err := measure(ctx, s, o)
	if err != nil {
		return nil, err
	}
	if !m.interrupted && o.Progress != nil {
		o.Progress(1)
	}
	r := m.result()
	if probe, ok := o.Probe.(sim.MessageProbe); ok {
		for i, e := range m.entries {
			probe.Messages(i, sim.Latencies{Arrived: m.meter.Flows[i].Message, WithPending: m.withPending(e, latency.New())})
		}
	}
	if r.Scenario, err = m.resolved.MarshalJSON(); err != nil {
		return nil, fmt.Errorf("writing out the scenario: %w", err)
	}
	r.Warnings = append(append([]string{}, s.Warnings()...), r.Warnings...)
	r.Perf = Perf{WallSeconds: time.Since(began).Seconds(), CPUSeconds: (cputime.Used() - cpuBefore).Seconds(), Workers: m.workers}
	return r, nil
}

// rising returns a function that passes progress on, but never less than before. It is nil if progress is.
func rising(progress func(float64)) func(float64) {
	if progress == nil {
		return nil
	}
	var most float64
	return func(fraction float64) {
		most = max(most, fraction)
		progress(most)
	}
}

// measure simulates the scenario's window, which it first finds if it is auto.
func measure(ctx context.Context, s *Scenario, o Options) (*measurement, error) {
	if s.resolved.Run.Auto() {
		fixed, m, err := findWindow(ctx, s, o)
		if err != nil || m != nil && (o.Probe == nil || m.interrupted) {
			return m, err
		}
		s = fixed
	}
	run, err := newSimulation(s, o)
	if err != nil {
		return nil, err
	}
	return run.measure(ctx, s)
}

// FindWindow returns the scenario with times in place of a run.warmup and a run.duration that are auto.
// It gives the same Result. To find them it runs the scenario, without o.Probe. If ctx ends first,
// it returns the window that it had come to, and a run with the same ctx is interrupted at once.
func (s *Scenario) FindWindow(ctx context.Context, o Options) (*Scenario, error) {
	if !s.resolved.Run.Auto() {
		return s, nil
	}
	o.Progress = rising(o.Progress)
	fixed, _, err := findWindow(ctx, s, o)
	return fixed, err
}
