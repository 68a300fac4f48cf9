package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/report"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/tables"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

type sweepCommand struct {
	scenario    scenarioFlags
	vary        []string
	figures     []string
	out         string
	seeds, jobs int
	slurm       bool
	sbatch      []string
	shards      int
	throttle    int
	shard       string

	shardIndex int          // from --shard, which sets shards too
	stdin      bytes.Buffer // a scenario from standard input, which Slurm's tasks need again
}

func newSweep() *cobra.Command {
	var c sweepCommand
	cmd := &cobra.Command{
		Use:   "sweep SCENARIO --vary KEY=VALUES... --out DIR",
		Short: "Run a scenario for every combination of some keys' values",
		Long: `Run a scenario for every combination of some keys' values.

VALUES is a,b,c, a YAML list, 0.1..0.9:0.1 (a step) or 8KiB..256KiB:x2 (a factor).
DIR gets results.csv, results.json and report.html. Each run is stored as it ends,
so after an interruption the same command goes on where it stopped.`,
		Example: `  ibchip sweep long-cable --vary chip.buffer.per_vl=8KiB..256KiB:x2 --out reach
  ibchip sweep my.yaml --vary traffic.bulk.load=0.1..0.9:0.1 --seeds 5 --out load
  ibchip sweep my.yaml --vary chip.vls=1..8 --out vls --slurm --sbatch=--time=30`,
		Args: atMost(1, "sweep takes one scenario, and each KEY=VALUES needs a --vary of its own"),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.vary, "vary", nil, "try each of `KEY=VALUES`; may be repeated, for a cross product")
	flags.StringVar(&c.out, "out", "", "keep the runs and results in the folder `DIR`")
	c.scenario.register(cmd)
	flags.IntVar(&c.seeds, "seeds", 1, "run each point with `N` seeds; two or more give intervals between seeds")
	flags.StringArrayVar(&c.figures, "figure", nil, "also tabulate and plot the figure `NAME`; may be repeated")
	flags.IntVar(&c.jobs, "jobs", 0, "do `N` runs at once (default all cores, or one in each Slurm task)")
	flags.BoolVar(&c.slurm, "slurm", false, "submit the runs as a Slurm job array, and wait for it")
	flags.StringArrayVar(&c.sbatch, "sbatch", nil, "pass `OPTION` to sbatch, as in --sbatch=--time=30; may be repeated")
	flags.IntVar(&c.shards, "shards", 32, "deal the runs out to `N` Slurm tasks")
	flags.IntVar(&c.throttle, "throttle", 0, "let at most `N` of the Slurm tasks run at once (default no limit)")
	flags.StringVar(&c.shard, "shard", "", "do only shard `I/N`, counted from 0, and merge nothing")
	cobra.CheckErr(errors.Join(cmd.RegisterFlagCompletionFunc("vary", completeKeys), cmd.MarkFlagDirname("out"),
		cmd.RegisterFlagCompletionFunc("figure", completeFigures(cobra.ShellCompDirectiveDefault))))
	return cmd
}

func (c *sweepCommand) checkFlags(cmd *cobra.Command, args []string) error {
	given := cmd.Flags().Changed
	switch {
	case len(args) == 0:
		return errors.New("sweep needs a scenario: a file, or one of those that 'ibchip examples' lists")
	case len(c.vary) == 0:
		return errors.New("sweep needs a key to vary, as in --vary chip.buffer.per_vl=8KiB..256KiB:x2")
	case c.out == "" || c.out == "-":
		return errors.New("sweep needs a folder for its results; add --out DIR")
	case c.seeds < 1:
		return errors.New("--seeds must be at least 1")
	case given("jobs") && c.jobs < 1:
		return errors.New("--jobs must be at least 1; leave it out to use all cores")
	case !c.slurm && (given("sbatch") || given("shards") || given("throttle")):
		return errors.New("--sbatch, --shards and --throttle have no effect without --slurm; add it")
	case c.shards < 1 || c.shards > sweep.MaxShards:
		return fmt.Errorf("--shards must be from 1 to %d", sweep.MaxShards)
	case given("throttle") && (c.throttle < 1 || c.throttle > sweep.MaxShards):
		return fmt.Errorf("--throttle must be from 1 to %d; leave it out for no limit", sweep.MaxShards)
	case c.slurm && given("shard"):
		return errors.New("--shard does one shard here, without --slurm; for the number of Slurm tasks use --shards")
	}
	for _, option := range c.sbatch {
		if !strings.HasPrefix(option, "-") || strings.HasPrefix(option, "--array") || strings.HasPrefix(option, "-a") {
			return fmt.Errorf("--sbatch %q cannot be passed on; give one option with its value, as in --sbatch=--time=30, and shape the array with --shards and --throttle", option)
		}
	}
	if given("shard") {
		index, count, _ := strings.Cut(c.shard, "/")
		var indexErr, countErr error
		c.shardIndex, indexErr = strconv.Atoi(index)
		c.shards, countErr = strconv.Atoi(count)
		if indexErr != nil || countErr != nil || c.shardIndex < 0 || c.shardIndex >= c.shards {
			return fmt.Errorf("--shard %q is not I/N with I from 0 to N-1; write it like 0/8", c.shard)
		}
	}
	return nil
}

func (c *sweepCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.checkFlags(cmd, args); err != nil {
		return err
	}
	axes, axesErr := vary.ParseGrid(c.vary)
	figures, err := namedFigures(c.figures)
	if err := cmp.Or(axesErr, err); err != nil {
		return err
	}
	if c.slurm {
		cmd.SetIn(io.TeeReader(cmd.InOrStdin(), &c.stdin))
	}
	src, err := c.scenario.load(cmd, args)
	if err != nil {
		return err
	}
	plan, err := sweep.NewPlan(src.scenario, sweep.Question{Axes: axes, Seeds: c.seeds, Figures: figures})
	if err != nil {
		return err
	}
	folder, err := sweep.Open(c.out, plan)
	if err != nil {
		return err
	}
	if folder.Earlier != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "ibchip: an earlier release began this sweep. Its runs are done again, and its own figures are kept in %s\n", escape.Text(folder.Earlier))
	}
	plan = folder.Plan()
	warn(cmd.ErrOrStderr(), plan.Warnings())
	if err := c.complete(cmd, args[0], folder, len(plan.Runs())); err != nil || c.shard != "" {
		return err
	}
	results, err := folder.Results(src.title)
	if err != nil {
		return err
	}
	return c.publish(cmd, src, folder, results)
}

// complete does the runs that the folder lacks.
func (c *sweepCommand) complete(cmd *cobra.Command, scenario string, folder *sweep.Folder, total int) error {
	stderr, runs := cmd.ErrOrStderr(), folder.Missing()
	if len(runs) < total {
		fmt.Fprintf(stderr, "ibchip: %d of %d runs are stored already\n", total-len(runs), total)
	}
	if c.shard != "" {
		runs = slices.DeleteFunc(runs, func(r sweep.Run) bool { return r.Shard(c.shards) != c.shardIndex })
	}
	if len(runs) == 0 {
		return nil
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	bar := newProgress(stderr)
	var err error
	if c.slurm {
		err = c.submit(ctx, stderr, scenario, folder, runs, bar)
	} else {
		err = folder.Simulate(ctx, runs, cmp.Or(c.jobs, runtime.GOMAXPROCS(0)), bar.update)
	}
	bar.clear()
	switch {
	case errors.Is(err, context.Canceled):
		_, besides, _ := strings.Cut(err.Error(), "\n")
		return &exitError{exitInterrupted, fmt.Sprintf("interrupted with %d of %d runs stored; the same command goes on from there\n%s",
			total-len(folder.Missing()), total, besides)}
	case errors.Is(err, sweep.ErrShards):
		return &exitError{exitFailed, err.Error()}
	}
	return err
}

func (c *sweepCommand) submit(ctx context.Context, stderr io.Writer, scenario string, folder *sweep.Folder, runs []sweep.Run, bar *progress) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if info, err := os.Stat(scenario); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("other machines cannot read %q again; save the scenario in a file, or pipe it to -", scenario)
	}
	if scenario != "-" && strings.HasPrefix(scenario, "-") {
		scenario = "./" + scenario
	}
	array := sweep.Array{
		Command: []string{self, "sweep", scenario, "--out=" + c.out, "--seeds=" + strconv.Itoa(c.seeds)},
		Stdin:   c.stdin.Bytes(), Shards: c.shards, Throttle: c.throttle, Sbatch: c.sbatch, Progress: bar.update,
		Submitted: func(job string, shards int) {
			bar.clear()
			fmt.Fprintf(stderr, "ibchip: waiting for Slurm job %s (runs: %d, shards: %d); Ctrl-C cancels it\n", escape.Text(job), len(runs), shards)
		},
	}
	for _, set := range c.scenario.sets {
		array.Command = append(array.Command, "--set="+set)
	}
	for _, argument := range c.vary {
		array.Command = append(array.Command, "--vary="+argument)
	}
	for _, name := range c.figures {
		array.Command = append(array.Command, "--figure="+name)
	}
	if c.jobs != 0 {
		array.Sbatch = append([]string{"--cpus-per-task=" + strconv.Itoa(c.jobs)}, c.sbatch...)
	}
	return folder.Submit(ctx, runs, array)
}

// publish writes the files of a finished sweep and prints its table.
func (c *sweepCommand) publish(cmd *cobra.Command, src source, folder *sweep.Folder, results *sweep.Results) error {
	var paths []string
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{sweep.CSVName, results.WriteCSV},
		{sweep.JSONName, func(w io.Writer) error { return writeJSON(w, results) }},
		{sweep.ReportName, func(w io.Writer) error { return report.Sweep(w, results) }},
	} {
		if err := outfile.Write(folder.Path(file.name), guardOf(src.files), file.write); err != nil {
			return err
		}
		paths = append(paths, escape.Text(folder.Path(file.name)))
	}
	warn(cmd.ErrOrStderr(), firstWarnings(results))
	err := tables.WriteSweep(cmd.OutOrStdout(), results)
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%-9s %s\n", "Files", strings.Join(paths, ", "))
	}
	switch {
	case unlessClosedPipe(err) != nil:
	case results.Count(bench.StatusDeadlock) > 0:
		return &exitError{exitFailed, "the sweep is complete, but some points ended in a deadlock; their rows are marked"}
	case results.Count(bench.StatusFailed) > 0:
		return &exitError{exitFailed, "the sweep is complete, but at some points a reliable connection ran out of retries; their rows are marked"}
	case results.Wrong():
		return errWrongResult
	}
	return err
}

// firstWarnings lists the points' warnings, each once, up to a few.
func firstWarnings(results *sweep.Results) (warnings []string) {
	const most = 3
	for _, row := range results.Rows {
		for _, warning := range row.Warnings {
			switch {
			case slices.Contains(warnings, warning):
			case len(warnings) == most:
				return append(warnings, "there are more, by point, in "+sweep.JSONName)
			default:
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}
