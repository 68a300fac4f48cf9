package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

type calibrateCommand struct {
	scenario scenarioFlags
	options  bench.CalibrateOptions
	json     bool
}

func newCalibrate() *cobra.Command {
	var c calibrateCommand
	cmd := &cobra.Command{
		Use:   "calibrate SCENARIO LOG...",
		Short: "Fit host.adapter to the output of OSU or perftest",
		Long: `Fit host.adapter to the output of OSU or perftest.

The scenario gives the fabric on which the logs were taken. They may hold runs of
osu_latency, osu_bw, osu_bibw, osu_allreduce and osu_alltoall, with one rank a host,
and of ib_write, ib_send and ib_read _lat and _bw. Every figure shown is simulated.`,
		Example: `  ibchip calibrate cluster.yaml osu_latency.out osu_bw.out
  ibchip calibrate cluster.yaml allreduce.out --ranks 0-31 --algorithm ring
  ibchip calibrate cluster.yaml write_bw.out --set host.adapter=hdr --keep all`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.options.Pair, "pair", "0,1", "the two `HOSTS` of the latency and bandwidth tests")
	flags.StringVar(&c.options.Ranks, "ranks", "", "the `HOSTS` of the collectives (default those of the scenario's, or all)")
	flags.StringVar(&c.options.Algorithm, "algorithm", "", "the `NAME` of the allreduce's (default the scenario's, or recursive-doubling)")
	flags.StringSliceVar(&c.options.Keep, "keep", nil, "leave these `KEYS` of host.adapter as they are; all only compares")
	c.scenario.register(cmd)
	flags.BoolVar(&c.json, "json", false, "print one JSON document instead of tables")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return completeScenario(cmd, args, typed)
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	return cmd
}

func (c *calibrateCommand) run(cmd *cobra.Command, args []string) error {
	switch stdin := slices.Index(args, "-"); {
	case len(args) < 2:
		return errors.New("calibrate needs a scenario and at least one log, as in: ibchip calibrate cluster.yaml osu_latency.out")
	case stdin >= 0 && slices.Contains(args[stdin+1:], "-"):
		return errors.New("standard input can give only one file; save the others")
	}
	src, err := c.scenario.load(cmd, args)
	if err != nil {
		return err
	}
	var logs []bench.BenchmarkLog
	for _, name := range args[1:] {
		log := bench.BenchmarkLog{Name: "stdin", Text: cmd.InOrStdin()}
		if name != "-" {
			file, err := os.Open(name)
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			log = bench.BenchmarkLog{Name: name, Text: file}
		}
		logs = append(logs, log)
	}
	var fit *bench.Calibration
	err = withProgress(cmd, func(ctx context.Context, progress func(float64)) (err error) {
		c.options.Progress = progress
		fit, err = bench.Calibrate(ctx, src.scenario, logs, c.options)
		return err
	})
	if err != nil {
		return err
	}
	warn(cmd.ErrOrStderr(), fit.Warnings)
	if c.json {
		return writeJSON(cmd.OutOrStdout(), fit)
	}
	return tables.WriteCalibration(cmd.OutOrStdout(), fit)
}
