package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/golden/shrink"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGoldenShrink() *cobra.Command {
	var scenario scenarioFlags
	var command shrink.Command
	var output string
	cmd := &cobra.Command{
		Use:   "shrink SCENARIO --fails COMMAND",
		Short: "Cut a scenario that fails a command down to a few packets",
		Long: `Cut a scenario that fails a command down to a few packets, and print it.

The shell runs COMMAND for each candidate, with its path in place of {}, or else as the
last argument. A candidate counts if COMMAND ends with the original's status, and names
the same rule of golden verify. Ctrl-C gives the smallest so far.`,
		Example: `  ibchip golden shrink big.yaml -o small.yaml --fails \
    'ibchip golden export {} vectors && vvp bench +dir=vectors +trace=rtl.trace && ibchip golden verify rtl.trace'`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case strings.TrimSpace(command.Line) == "":
				return errors.New("there is no command to fail; add one, as in --fails './check.sh {}'")
			case command.Timeout <= 0 && cmd.Flags().Changed("timeout"):
				return errors.New("--timeout must be more than 0, as in --timeout 10m")
			}
			src, err := scenario.load(cmd, args)
			if err != nil {
				return err
			}
			return shrinkScenario(cmd, src, &command, output)
		},
	}
	scenario.register(cmd)
	cmd.Flags().StringVar(&command.Line, "fails", "", "the shell `COMMAND` that the scenario fails; {} is a candidate's path")
	cmd.Flags().DurationVar(&command.Timeout, "timeout", 0, "end a run of the command after `TIME` (default 10 times the original's, at least 1m)")
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write the result to `FILE`")
	return cmd
}

func shrinkScenario(cmd *cobra.Command, src source, command *shrink.Command, path string) error {
	file, err := outfile.Create(path, guardOf(src.files))
	if err != nil {
		return err
	}
	defer file.Discard()
	stderr := cmd.ErrOrStderr()
	warn(stderr, src.scenario.Warnings())

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	const runsBetweenReports = 20 // while no packet goes
	shown := -1
	result, err := shrink.Shrink(ctx, src.scenario, command.Test, func(r shrink.Result) {
		if r.Packets != shown || r.Runs%runsBetweenReports == 0 {
			fmt.Fprintf(stderr, "After %d runs: %s\n", r.Runs, packetsFail(r.Packets))
			shown = r.Packets
		}
	})
	switch {
	case err != nil && ctx.Err() != nil:
		err = errInterrupted
	case errors.Is(err, shrink.ErrPasses):
		err = fmt.Errorf("%w: the command ends with status 0, so there is nothing to shrink", err)
	case errors.Is(err, shrink.ErrAlwaysFails):
		err = fmt.Errorf("%w\nCheck that the command reads {}, and that && joins its steps", err)
	}
	if result.Scenario == nil {
		return err
	}
	summariseShrinking(stderr, result, command)
	_, _ = file.Write(result.Scenario) // Commit returns its error
	unsaved := file.Commit()
	if unsaved != nil && !file.IsStdout() {
		_, _ = cmd.OutOrStdout().Write(result.Scenario) // it may have taken hours
	}
	return cmp.Or(unsaved, err)
}

func packetsFail(n int) string {
	if n == 1 {
		return "1 packet fails"
	}
	return text.Count(n) + " packets fail"
}

func summariseShrinking(w io.Writer, r shrink.Result, command *shrink.Command) {
	summary := fmt.Sprintf("Packets: %s before, %s after. Runs: %d", text.Count(r.Before), text.Count(r.Packets), r.Runs)
	if command.TimedOut > 0 {
		summary += fmt.Sprintf(", of which %d timed out after %v", command.TimedOut, command.Timeout)
	}
	summary += ".\n"
	if !r.Listed {
		summary += "No list of its packets was found to fail, so the traffic keeps its form.\n"
	}
	for line := range strings.SplitSeq(summary+"The result fails with "+r.Failure.String(), "\n") {
		fmt.Fprintln(w, escape.Text(line))
	}
}
