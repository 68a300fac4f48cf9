package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGolden() *cobra.Command {
	return group(&cobra.Command{
		Use:   "golden",
		Short: "Record, check and compare traces of every event",
		Example: `  ibchip golden record my.yaml my.trace
  ibchip golden check my.trace`,
	}, newGoldenRecord(), newGoldenCheck(), newGoldenDiff(), newGoldenRandom(), newGoldenExport(), newGoldenVerify(), newGoldenShrink())
}

func newGoldenRecord() *cobra.Command {
	var scenario scenarioFlags
	cmd := &cobra.Command{
		Use:   "record SCENARIO TRACE",
		Short: "Run a scenario and write every event to a trace",
		Long: `Run a scenario and write every event to a trace.

TRACE is compressed if its name ends in .gz; - is standard output. The comments
of a trace that it replaces are kept. Ctrl-C leaves the old trace as it was.`,
		Args: exactly(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := scenario.load(cmd, args)
			if err != nil {
				return err
			}
			return recordTrace(cmd, src, args[1])
		},
	}
	scenario.register(cmd)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return completeScenario(cmd, args, typed)
	}
	return cmd
}

func recordTrace(cmd *cobra.Command, src source, path string) error {
	file, err := outfile.Create(path, guardOf(src.files))
	if err != nil {
		return err
	}
	defer file.Discard()
	stderr := cmd.ErrOrStderr()
	warn(stderr, src.scenario.Warnings())
	var summary golden.Summary
	err = withProgress(cmd, func(ctx context.Context, progress func(float64)) (err error) {
		summary, err = golden.Write(ctx, file, path, src.scenario, bench.Options{Progress: progress})
		return err
	})
	if err != nil {
		return err
	}
	if summary.Events == 0 {
		return errors.New("nothing happened in the run, so a trace would prove nothing; add traffic or lengthen the run")
	}
	out := cmd.OutOrStdout()
	if file.IsStdout() {
		out = stderr
	}
	if err := file.Commit(); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s: recorded %s\n", escape.Text(path), summary)
	if summary.Deadlock {
		return errDeadlock
	}
	return nil
}
