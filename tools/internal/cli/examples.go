package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/tools/internal/examples"
)

func newExamples() *cobra.Command {
	return &cobra.Command{
		Use:   "examples [NAME]",
		Short: "List the built-in scenarios, or print one",
		Example: `  ibchip examples
  ibchip examples long-cable > my.yaml`,
		Args:              atMost(1, "name one example"),
		ValidArgsFunction: completeExample,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				list := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, example := range examples.All() {
					fmt.Fprintf(list, "%s\t%s\n", example.Name, example.Summary)
				}
				return list.Flush()
			}
			example, found := examples.Get(args[0])
			if !found {
				return fmt.Errorf("there is no example %q; %s", args[0], suggestExample(args[0]))
			}
			_, err := cmd.OutOrStdout().Write(example.Text)
			return err
		},
	}
}

func suggestExample(typed string) string {
	if name, found := examples.Nearest(typed); found {
		return fmt.Sprintf("did you mean the example %q?", name)
	}
	return "'ibchip examples' lists the built-in ones"
}
