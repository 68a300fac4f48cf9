package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGoldenVerify() *cobra.Command {
	var options rtl.VerifyOptions
	cmd := &cobra.Command{
		Use:   "verify TRACE...",
		Short: "Judge traces of port events on legality alone",
		Long: `Judge the packets and credit updates at the switch ports, whatever the pipeline.

docs/reference/rtl-rules.md lists the rules, and what a test bench must write.

Exit status: 0 all are legal, 1 one breaks a rule, 2 one cannot be read.`,
		Example: "  ibchip golden verify rtl.trace",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the traces to verify; the test bench of 'ibchip golden export' writes one")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error { return verifyTraces(cmd, paths, options) },
	}
	cmd.Flags().BoolVar(&options.Partial, "partial", false, "do not demand that all of the export's packets came in, and no others")
	addCoverage(cmd, &options)
	return cmd
}

// verifyTraces goes on after a failure, and ends with the worst status.
func verifyTraces(cmd *cobra.Command, paths []string, options rtl.VerifyOptions) error {
	if len(paths) == 1 {
		return verifyTrace(cmd, paths[0], options)
	}
	failed, worst := 0, 0
	for _, path := range paths {
		if status := complain(cmd.ErrOrStderr(), verifyTrace(cmd, path, options)); status != 0 {
			failed, worst = failed+1, max(worst, status)
		}
	}
	if failed > 0 {
		return &exitError{worst, fmt.Sprintf("%d of %d traces failed", failed, len(paths))}
	}
	return nil
}

func verifyTrace(cmd *cobra.Command, path string, options rtl.VerifyOptions) error {
	r, err := rtl.Verify(cmd.Context(), path, options)
	if _, illegal := errors.AsType[*rtl.Violation](err); illegal {
		return &exitError{exitFailed, path + ": " + err.Error()}
	} else if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: legal: %s in, %d out, %d dropped, %d in flight; %s\n",
		escape.Text(path), tallied(r.In, "packet"), r.Out, r.Dropped, r.InFlight, tallied(r.Updates, "credit update"))
	fmt.Fprintf(&text, "Of the packets out, %d had a sum to compare and %d had times.\n", r.Summed, r.Timed)
	for _, gap := range r.NotJudged {
		fmt.Fprintf(&text, "Not judged: %s, because %s.\n", gap.What, escape.Text(gap.Why))
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

// tallied writes a number with its noun. Unlike layout.Counted it does not group the digits, since scripts read these lines.
func tallied[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
