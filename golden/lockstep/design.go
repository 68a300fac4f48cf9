// Package lockstep runs an RTL design as one switch of a scenario. The design runs in a simulator,
// inside the exported test bench, and the two take turns over the simulator's standard input and
// output. Its pins are judged as it runs. docs/reference/rtl-bench.md describes the exchange.
package lockstep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// DefaultTimeout is how long a simulator may take to start, or to answer, unless Options says otherwise.
const DefaultTimeout = 30 * time.Second

// Options says how to run a design.
type Options struct {
	// Command starts the simulator, in the shell.
	Command string
	// Timeout is the longest wait for the simulator.
	Timeout time.Duration
	// Print is given each line that the simulator prints. It may be nil, and may be called from any goroutine.
	Print func(line string)
	// Trace is the file for the trace of the design's pins. Each attempt at a run replaces it.
	Trace string
}

// Design is a design in the place of one switch.
type Design struct {
	options     Options
	chip        *fate.Chip
	header      trace.Header
	payloads    stimulus.Payloads
	interrupted func() bool
	run         *node // of the latest attempt
}

// Attach returns the scenario with a design in the place of the named switch. Each attempt at a run of
// that scenario starts the simulator anew, so run it only once at a time. Call Finish after the run, and Close
// in any case. If ctx ends, the simulator has a moment to finish its turn.
func Attach(ctx context.Context, s *bench.Scenario, name string, o Options) (*bench.Scenario, *Design, error) {
	switches := s.Network().Switches
	id := sim.NodeID(slices.IndexFunc(switches, func(s sim.Switch) bool { return s.Name == name }))
	if id < 0 {
		return nil, nil, fmt.Errorf("the scenario has no switch %.40q; %s", name, someOf(switches))
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	d := &Design{options: o, chip: fate.ForDesign(s, id), payloads: stimulus.PayloadsOf(s)}
	d.interrupted = func() bool { return ctx.Err() != nil }
	if what := d.chip.WithoutRules(); what != "" {
		return nil, nil, fmt.Errorf("there are no rules for a design with %s; keep that away from %s and its links", what, name)
	}
	scenario, err := trace.PortableScenario(s)
	if err != nil {
		return nil, nil, err
	}
	d.header = trace.Header{Stimulus: trace.Stimulus{Lockstep: name}, Scenario: scenario}
	return s.WithStandIn(id, "RTL", func(c sim.NodeConfig) (sim.Node, error) { return d.start(ctx, c.Network) }), d, nil
}

func someOf(switches []sim.Switch) string {
	if len(switches) == 1 {
		return "its switch is " + switches[0].Name
	}
	return fmt.Sprintf("its switches are %s to %s", switches[0].Name, switches[len(switches)-1].Name)
}

func (d *Design) start(ctx context.Context, net *sim.Network) (sim.Node, error) {
	d.Close()
	log, err := newPinLog(d.options.Trace, d.header)
	if err != nil {
		return nil, err
	}
	d.run = newNode(d.chip, newInputs(d.chip, net, d.payloads), log)
	return d.run, d.run.start(ctx, d.options)
}

// Err returns why the design has ended a run, or nil. It is an *rtl.Violation if the design broke a rule.
func (d *Design) Err() error {
	if d.run == nil {
		return nil
	}
	return d.run.err
}

// Events returns how many the trace holds.
func (d *Design) Events() int64 {
	if d.run == nil {
		return 0
	}
	return d.run.log.writer.Events()
}

// Finish gives the design credit until it is empty, and judges the end, unless the run was interrupted. The error is like that of Err.
func (d *Design) Finish() (bench.Design, error) {
	if d.run == nil {
		return bench.Design{}, fmt.Errorf("%s has not been run", d.chip.Name)
	}
	defer d.Close()
	return d.run.finish(d.interrupted())
}

// Close ends the simulator and all that it has started, and closes the trace. It may be called again.
func (d *Design) Close() {
	if d.run != nil {
		d.run.close()
	}
}
