package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGoldenCheck() *cobra.Command {
	var engine *choice
	cmd := &cobra.Command{
		Use:   "check TRACE...",
		Short: "Run each trace's scenario again and compare every event",
		Long: `Run each trace's scenario again and compare every event.

Exit status: 0 all match, 1 one differs, 2 one cannot be read.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the traces to check; 'ibchip golden record' makes one")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			return checkTraces(cmd, paths, bench.Options{Engine: engines[engine.value]})
		},
	}
	engine = engineFlag(cmd)
	return cmd
}

// checkTraces goes on after a failure, and ends with the worst status.
func checkTraces(cmd *cobra.Command, paths []string, options bench.Options) error {
	out, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	failed, worst := 0, 0
	for _, path := range paths {
		var summary golden.Summary
		err := withProgress(cmd, func(ctx context.Context, progress func(float64)) (err error) {
			options.Progress = progress
			summary, err = golden.Check(ctx, path, options)
			return cmp.Or(ctx.Err(), err)
		})
		switch {
		case errors.Is(err, errInterrupted):
			return err
		case printMismatch(out, err):
			failed, worst = failed+1, max(worst, exitFailed)
		case err != nil:
			failed, worst = failed+1, max(worst, complain(stderr, err))
		default:
			fmt.Fprintf(out, "%s: ok, %s\n", escape.Text(path), summary)
		}
	}
	if failed > 0 {
		return &exitError{worst, fmt.Sprintf("%d of %d traces failed", failed, len(paths))}
	}
	return nil
}

// printMismatch prints err if it is a mismatch, and reports whether it is.
func printMismatch(w io.Writer, err error) bool {
	mismatch, ok := errors.AsType[*golden.Mismatch](err)
	if ok {
		for line := range strings.SplitSeq(mismatch.Error(), "\n") {
			fmt.Fprintln(w, escape.Text(line))
		}
	}
	return ok
}

func newGoldenDiff() *cobra.Command {
	var ignoreTiming bool
	cmd := &cobra.Command{
		Use:   "diff EXPECTED GOT",
		Short: "Show the first difference between two traces",
		Long: `Show the first difference between two traces.

Exit status: 0 they match, 1 they differ, 2 one cannot be read or a difference cannot be judged.`,
		Args: exactly(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			verdict, err := diffTraces(cmd.Context(), args[0], args[1], ignoreTiming)
			if printMismatch(cmd.OutOrStdout(), err) {
				return &exitError{exitFailed, "the traces differ"}
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), verdict)
			return err
		},
	}
	cmd.Flags().BoolVar(&ignoreTiming, "ignore-timing", false, "compare only what leaves each switch port, and the order of each flow")
	return cmd
}

func diffTraces(ctx context.Context, expected, got string, ignoreTiming bool) (verdict string, err error) {
	if ignoreTiming {
		n, err := golden.DiffIgnoringTiming(ctx, expected, got)
		return fmt.Sprintf("same content and order: %d packets leave the switch ports", n), err
	}
	summary, err := golden.Diff(ctx, expected, got)
	return "same: " + summary.String(), err
}
