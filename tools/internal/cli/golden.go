package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newGolden() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "golden",
		Short: "Record, check and compare traces of every event",
		Example: `  ibchip golden record my.yaml my.trace
  ibchip golden check my.trace`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("golden has no command %q; use one of %s", args[0], strings.Join(names, ", "))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newGoldenRecord(), newGoldenCheck(), newGoldenDiff(), newGoldenExport(), newGoldenVerify())
	return cmd
}

// exactly wants n arguments, which the command's usage line names.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("wrong number of arguments; write %s %s", cmd.Parent().CommandPath(), cmd.Use)
		}
		return nil
	}
}
