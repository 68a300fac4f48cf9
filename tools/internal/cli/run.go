package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

type runCommand struct {
	check     bool
	scenario  scenarioFlags
	json      bool
	ports     bool
	output    string
	flowTimes string
	engine    engineName
	workers   workerCount
	profile   profileKind
	explainer explainer
	recording recording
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
	flags.StringVarP(&c.output, "output", "o", "", "also write the JSON document to `FILE`")
	flags.StringVar(&c.flowTimes, "flow-times", "", "write each flow's completion time to `FILE`, as CSV")
	flags.BoolVar(&c.check, "check", false, "assert the model's invariants on every event")
	c.recording.register(cmd, &pcapRecorder{}, &vcdRecorder{}, &htmlRecorder{}, &traceRecorder{}, &c.explainer)
	c.workers.register(cmd)
	c.engine.register(cmd)
	flags.Var(&c.profile, "profile", "profile the simulator itself")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile",
		cobra.FixedCompletions([]cobra.Completion{"cpu", "mem"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.workers.suit(c.engine); err != nil {
		return err
	}
	src, err := c.scenario.load(cmd, args)
	if err != nil {
		return err
	}
	r := &c.recording
	r.cmd, r.scenario, r.network, r.inputs = cmd, src.scenario, src.scenario.Network(), src.files
	r.text = cmd.OutOrStdout()
	defer r.discard()
	var saved *output
	if cmd.Flags().Changed("output") {
		if saved, err = r.create("output", c.output); err != nil {
			return err
		}
		if saved.IsStdout() {
			c.json, saved, r.text = true, nil, cmd.OutOrStdout()
		}
	}
	var flowTimes *output
	if cmd.Flags().Changed("flow-times") {
		if !src.scenario.HasFlows() {
			return errors.New("--flow-times: the scenario has no flows; give a traffic entry flows: FILE, or remove the flag")
		}
		if flowTimes, err = r.create("flow-times", c.flowTimes); err != nil {
			return err
		}
	}
	r.json, r.title = c.json, src.title
	probe, err := r.start()
	if err != nil {
		return err
	}
	vectors, err := createVectorFiles(r)
	if err != nil || r.abandoned() {
		return err
	}

	result, err := c.simulate(cmd, r.scenario, probe)
	r.ended = true
	if err != nil || r.abandoned() {
		return err
	}

	document := c.explainer.document(r, result)
	// Each is tried whatever became of the other: the run may have taken hours.
	err = errors.Join(
		unlessClosedPipe(save(saved, document)),
		unlessClosedPipe(c.print(r.text, src.title, document)),
		unlessClosedPipe(saveFlowTimes(flowTimes, result)),
		vectors.save(result),
		r.finish(result),
	)
	if err == nil && slices.ContainsFunc(result.Collectives, bench.CollectiveResult.Wrong) {
		return errWrongResult
	}
	return cmp.Or(err, outcome(result.Status))
}

func (c *runCommand) simulate(cmd *cobra.Command, scenario *bench.Scenario, probe sim.Probe) (*bench.Result, error) {
	stderr := cmd.ErrOrStderr()
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	ctx, c.recording.stop = context.WithCancel(ctx)
	defer c.recording.stop()
	early := scenario.Warnings()
	warn(stderr, early)

	stopProfile, err := c.profile.start(stderr)
	if err != nil {
		return nil, err
	}
	defer stopProfile()

	bar := newProgress(stderr)
	result, err := bench.Run(ctx, scenario, bench.Options{
		Engine: engines[c.engine], Workers: int(c.workers), Probe: probe, Check: c.check, AllPorts: c.ports, Progress: bar.update,
	})
	bar.clear()
	if err != nil || c.recording.abandoned() {
		return nil, err
	}
	warn(stderr, slices.DeleteFunc(slices.Clone(result.Warnings), func(w string) bool { return slices.Contains(early, w) }))
	warn(stderr, c.workers.shortfall(result.Perf.Workers, scenario))
	return result, nil
}

func warn(stderr io.Writer, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "ibchip: warning:", escape.Text(warning))
	}
}

func (c *runCommand) print(w io.Writer, title string, document runDocument) error {
	if c.json {
		return writeJSON(w, document)
	}
	return tables.Write(w, document.Result, tables.Options{Title: title, Ports: c.ports})
}

func save(file *output, result runDocument) error {
	if file == nil {
		return nil
	}
	if err := writeJSON(file, result); err != nil {
		return err
	}
	return file.Commit()
}

func writeJSON[T any](w io.Writer, v T) error {
	document, err := escape.JSON(v)
	if err == nil {
		_, err = w.Write(document)
	}
	return err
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
