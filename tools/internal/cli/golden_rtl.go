package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/outfile"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

func newGoldenExport() *cobra.Command {
	var scenario scenarioFlags
	cmd := &cobra.Command{
		Use:   "export SCENARIO DIR",
		Short: "Write tables, packets and expected queues for a Verilog test bench",
		Long: `Write tables, packets and expected queues in hex that $readmemh loads.

DIR is new, empty or an unchanged export. docs/reference/rtl.md describes the files.`,
		Example: "  ibchip golden export incast vectors --set run.warmup=0us --set run.duration=2us",
		Args:    exactly(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := scenario.load(cmd, args)
			if err != nil {
				return err
			}
			if err := refuseInputsIn(args[1], guardOf(src.files)); err != nil {
				return err
			}
			warn(cmd.ErrOrStderr(), src.scenario.Warnings())
			var s rtl.Summary
			err = withProgress(cmd, func(ctx context.Context, _ func(float64)) (err error) {
				s, err = rtl.Export(ctx, src.scenario, args[1])
				return err
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s in (%d bytes, %d without a tag), %d expected out, %s demanded, %d allowed\n",
				escape.Text(args[1]), tallied(s.Packets, "packet"), s.Bytes, s.Untagged, s.Expected, tallied(s.Drops, "drop"), s.MayDrop)
			return err
		},
	}
	scenario.register(cmd)
	return cmd
}

// refuseInputsIn fails if the folder that an export would replace holds a file that it is made from.
func refuseInputsIn(dir string, guard outfile.Guard) error {
	entries, _ := os.ReadDir(dir) // Export says what is wrong with a folder that cannot be read
	for _, e := range entries {
		if guard.IsInput(filepath.Join(dir, e.Name())) {
			return fmt.Errorf("%s holds %q, which is an input of this command; name a new folder", dir, e.Name())
		}
	}
	return nil
}
