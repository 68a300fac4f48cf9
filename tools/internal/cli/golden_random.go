package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/random"
)

func newGoldenRandom() *cobra.Command {
	var scenario scenarioFlags
	var seed int64
	cmd := &cobra.Command{
		Use:   "random [SCENARIO]",
		Short: "Print a random scenario that keeps within a chip's limits",
		Long: `Print a random scenario that keeps within a chip's limits.

SCENARIO and --set give the silicon, which stays as it is; the default is a small chip
of 5 ports. Tables, hosts and traffic are drawn from the seed, whatever SCENARIO says
of them. docs/reference/rtl-coverage.md says what is drawn.`,
		Example: "  ibchip golden random my.yaml --seed 7 > 7.yaml",
		Args:    atMost(1, "give the seed as --seed N"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if seed < 0 {
				return fmt.Errorf("--seed is %d; it must be 0 or more", seed)
			}
			chip, err := loadChip(cmd, &scenario, args)
			if err != nil {
				return err
			}
			text, err := random.Scenario(chip, seed)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	scenario.register(cmd)
	cmd.Flags().Int64Var(&seed, "seed", 1, "draw scenario number `N`")
	return cmd
}

func loadChip(cmd *cobra.Command, scenario *scenarioFlags, args []string) (*bench.Scenario, error) {
	if len(args) == 0 {
		return scenario.parse(input{name: "the default chip", stream: strings.NewReader(random.SmallChip)})
	}
	src, err := scenario.load(cmd, args)
	return src.scenario, err
}
