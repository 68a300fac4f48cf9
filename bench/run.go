package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/analysis"
	"github.com/ibchip/ibchip/bench/internal/cputime"
	"github.com/ibchip/ibchip/bench/internal/drive"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Options says how to run a scenario. None of them changes a figure of the Result.
type Options struct {
	// Engine makes the model of the network. Nil is asic.NewEngine.
	Engine sim.NewEngine
	// Probe, if not nil, sees every event.
	Probe sim.Probe
	// Messages, if not nil, is told the latencies of each traffic entry when the run ends. Unlike a Probe, it does not slow the run.
	Messages sim.MessageProbe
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
	// Operations puts every operation of each workload in the Result, and its whole critical path.
	Operations bool
	// Workers is the most goroutines over which a fabric is split, up to MaxWorkers. 0 picks
	// what is fastest for a run that has the cores to itself; give 1 to runs that share them.
	// Probe is still called in order, on the goroutine of Run.
	Workers int
}

// MaxWorkers is the most that Options.Workers may be.
const MaxWorkers = sim.MaxWorkers

// ErrCheck is the error of a run in which the model broke one of its invariants.
var ErrCheck = drive.ErrCheck

func (o Options) forDrive() drive.Options {
	return drive.Options{Engine: o.Engine, Probe: o.Probe, Check: o.Check, WakeAll: o.WakeAll, Workers: o.Workers, Progress: rising(o.Progress)}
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

// Run simulates a scenario and returns what it measured. If ctx ends first, Run
// returns the figures so far with StatusInterrupted, and no error. Runs share
// nothing mutable, so one Scenario may be run by several goroutines at once.
//
// To find a window that is auto may take several attempts, which a probe must not see.
// With a probe, Run therefore calls [Scenario.FindWindow] first.
func Run(ctx context.Context, s *Scenario, o Options) (*Result, error) {
	began, cpuBefore := time.Now(), cputime.Used()
	o.Progress = rising(o.Progress)
	var named reporters
	if len(s.resolved.Probes) != 0 {
		var err error
		if s, err = s.FindWindow(ctx, o); err != nil {
			return nil, err
		}
		if named, err = newReporters(s.resolved); err != nil {
			return nil, err
		}
		o.Probe = named.beside(o.Probe)
	}
	f, err := drive.Run(ctx, s.resolved, o.forDrive())
	if err != nil {
		return nil, err
	}
	if !f.Interrupted && o.Progress != nil {
		o.Progress(1)
	}
	for i := 0; o.Operations && i < len(f.Workloads); i++ {
		f.Workloads[i].ListOperations()
	}
	verdict := analysis.Explain(f, o.VerdictOn)
	r := f.Result(o.AllPorts, verdict.Root)
	r.BottleneckCause, r.Bottleneck = verdict.Cause, verdict.Sentence
	if r.Fabric != nil {
		r.Fabric.Congestion = verdict.Congestion
	}
	r.Warnings = append(append([]string{}, s.Warnings()...), analysis.Warnings(f)...)
	probe, _ := o.Probe.(sim.MessageProbe)
	for _, told := range []sim.MessageProbe{probe, o.Messages} {
		for i := 0; told != nil && i < len(f.Entries); i++ {
			told.Messages(i, f.Entries[i].Latencies(latency.New()))
		}
	}
	if r.Probes, err = named.figures(); err != nil {
		return nil, err
	}
	r.Scenario, err = f.Plan.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("writing out the scenario: %w", err)
	}
	r.Perf.WallSeconds, r.Perf.CPUSeconds = time.Since(began).Seconds(), (cputime.Used() - cpuBefore).Seconds()
	return r, nil
}

// FindWindow returns the scenario with times in place of a run.warmup and a run.duration that are auto.
// It gives the same Result. To find them it runs the scenario, without o.Probe. If ctx ends first,
// it returns the window that it had come to, and a run with the same ctx is interrupted at once.
func (s *Scenario) FindWindow(ctx context.Context, o Options) (*Scenario, error) {
	if !s.resolved.Run.Auto() {
		return s, nil
	}
	p, _, err := drive.FindWindow(ctx, s.resolved, o.forDrive())
	if err != nil {
		return nil, err
	}
	sets := []string{"run.warmup=" + quantity.FormatDuration(p.Run.Warmup), "run.duration=" + quantity.FormatDuration(p.Run.Duration)}
	if p.Run.Interval != 0 {
		sets = append(sets, "run.interval="+quantity.FormatDuration(p.Run.Interval))
	}
	fixed := *s
	fixed.resolved = p
	fixed.source, err = s.source.With(sets...)
	return &fixed, err
}
