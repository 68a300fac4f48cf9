package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGoldenVerify() *cobra.Command {
	return &cobra.Command{
		Use:   "verify TRACE",
		Short: "Judge a trace of port events on legality alone",
		Long: `Judge the packets and credit updates at the switch ports, whatever the pipeline.

The status is 1 at the first broken rule. docs/reference/rtl-rules.md lists the rules, and what
a test bench must write.`,
		Example: "  ibchip golden verify rtl.trace",
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := rtl.Verify(cmd.Context(), args[0], rtl.VerifyOptions{})
			if _, illegal := errors.AsType[*rtl.Violation](err); illegal {
				return &exitError{exitFailed, args[0] + ": " + err.Error()}
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: legal: %d packets in, %d out, %d dropped, %d in flight; %d credit updates\n"+
				"Of the packets out, %d had a sum to compare and %d had times.\n",
				escape.Text(args[0]), r.In, r.Out, r.Dropped, r.InFlight, r.Updates, r.Summed, r.Timed)
			return err
		},
	}
}
