package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/internal/frame"
)

func newDissector() *cobra.Command {
	return &cobra.Command{
		Use:   "dissector",
		Short: "Print a Wireshark plug-in for the packets of collectives",
		Long: `Print a Wireshark plug-in, in Lua, for the packets of collectives.

It decodes this model's own aggregation header; that of real switches is not
public. Without it, Wireshark shows such packets as ordinary SENDs.`,
		Example: `  ibchip dissector > ibagg.lua
  wireshark -X lua_script:ibagg.lua run.pcapng`,
		Args: atMost(0, "dissector takes no argument and prints to standard output"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), frame.Dissector)
			return err
		},
	}
}
