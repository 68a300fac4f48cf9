package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

type runCommand struct {
	scenario           scenarioFlags
	json, ports, check bool
	engine             *choice
	workers            workerCount
	profile            choice
	results            resultFiles
	explainer          explainer
	recording          recording
	trace              traceRecorder
	designs            designs
}

func newRun() *cobra.Command { return new(runCommand).command() }

func (c *runCommand) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Simulate a scenario and print what was measured",
		Long: `Simulate a scenario and print what was measured.

SCENARIO is a YAML or JSON file, - for standard input, or the name of a built-in
example. With none, the example "uniform" runs. Ctrl-C prints the figures so far.`,
		Example: `  ibchip run
  ibchip run long-cable --set chip.buffer.per_vl=128KiB
  ibchip run my.yaml --ports --output result.json`,
		Args: atMost(1, "run takes one scenario, and each KEY=VALUE needs a --set of its own"),
		RunE: c.run,
	}
	c.scenario.register(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&c.json, "json", false, "print one JSON document instead of tables")
	flags.BoolVar(&c.ports, "ports", false, "also print tables by sender, port and VL, and keep every port of a large fabric")
	c.results.register(cmd)
	flags.BoolVar(&c.check, "check", false, "assert the model's invariants on every event")
	c.recording.register(cmd, &pcapRecorder{}, &vcdRecorder{}, &htmlRecorder{}, &c.trace, &c.explainer)
	c.designs.register(cmd)
	flags.Var(&c.workers, "workers", "split a fabric over `N` cores (default what is fastest)")
	complete(cmd, "workers")
	c.engine = engineFlag(cmd)
	c.profile.register(cmd, "profile", "profile the simulator itself", "cpu", "mem")
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, args []string) error {
	if c.engine.value == "reference" {
		if c.workers > 1 {
			return errors.New("--workers: the reference engine runs on one core; remove --workers or --engine")
		}
		c.workers = 1
	}
	src, err := c.scenario.load(cmd, args)
	if err != nil {
		return err
	}
	defer c.designs.close()
	src.scenario, err = c.designs.attach(cmd, src.scenario, c.trace.path)
	if err != nil {
		return err
	}
	c.recording.prepare(cmd, src)
	defer c.recording.discard()
	return c.designs.blame(c.record(&c.recording))
}

// record runs the scenario, and writes every output.
func (c *runCommand) record(r *recording) error {
	if err := c.results.create(r, c.json); err != nil {
		return err
	}
	if err := c.designs.takeTrace(r, &c.trace); err != nil {
		return err
	}
	probe, err := r.start()
	if err != nil || r.abandoned() {
		return err
	}

	result, err := c.simulate(r, probe)
	r.ended = true
	if err != nil || r.abandoned() {
		return err
	}
	if err := c.designs.finish(result); err != nil {
		return err
	}

	document := c.explainer.document(r, result)
	// Each is tried whatever became of the others: the run may have taken hours.
	err = errors.Join(c.results.save(document), unlessClosedPipe(c.print(r, document)), r.finish(result), c.designs.saveTrace())
	if err == nil && slices.ContainsFunc(result.Collectives, bench.CollectiveResult.Wrong) {
		return errWrongResult
	}
	if err == nil && result.Status == bench.StatusDeadlock && result.HasStuckWorkload() {
		return errStuck
	}
	return cmp.Or(err, outcome(result.Status))
}

func (c *runCommand) simulate(r *recording, probe sim.Probe) (*bench.Result, error) {
	stderr := r.cmd.ErrOrStderr()
	ctx, stop := interruptible(r.cmd.Context())
	defer stop()
	ctx, r.stop = context.WithCancel(ctx)
	defer r.stop()
	warned := r.scenario.Warnings()
	warn(stderr, warned)

	stopProfile, err := startProfile(c.profile.value, stderr)
	if err != nil {
		return nil, err
	}
	defer stopProfile()

	bar := newProgress(stderr)
	result, err := bench.Run(ctx, r.scenario, bench.Options{
		Engine: engines[c.engine.value], Workers: int(c.workers), Probe: probe, Check: c.check, AllPorts: c.ports, Progress: bar.update,
		Operations: c.results.timeline != nil,
	})
	bar.clear()
	if err != nil || r.abandoned() {
		return nil, err
	}
	warn(stderr, slices.DeleteFunc(slices.Clone(result.Warnings), func(w string) bool { return slices.Contains(warned, w) }))
	if used := result.Perf.Workers; used < int(c.workers) {
		reason := "the network has too few switches for more"
		if used == r.scenario.MostWorkers() {
			reason = "each needs memory for every traffic entry"
		}
		warnf(r.cmd, "--workers %d: the run used %d, as %s", c.workers, used, reason)
	}
	return result, nil
}

func (c *runCommand) print(r *recording, document runDocument) error {
	if r.json {
		return writeJSON(r.cmd.OutOrStdout(), document)
	}
	return tables.Write(r.tables(), document.Result, tables.Options{Title: r.title, Ports: c.ports})
}

func outcome(status bench.Status) error {
	switch status {
	case bench.StatusDeadlock:
		return errDeadlock
	case bench.StatusFailed:
		return errRetries
	case bench.StatusInterrupted:
		return errInterrupted
	default:
		return nil
	}
}
