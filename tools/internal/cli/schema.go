package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema of scenarios, for editors",
		Long: `Print a JSON Schema of scenarios, with which an editor can complete and check keys.

It checks names, types, words and the ranges of plain numbers. Only a run checks
quantities with units, and keys against each other.`,
		Example: `  ibchip schema > ibchip.json
  # Then start a scenario with: # yaml-language-server: $schema=ibchip.json`,
		Args: atMost(0, "schema takes no argument and prints to standard output"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := bench.JSONSchema()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", schema)
			}
			return err
		},
	}
}
