package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/reference"
)

// engineName is the value of --engine.
type engineName string

var engines = map[engineName]sim.NewEngine{"fast": asic.NewEngine, "reference": reference.NewEngine}

func (n *engineName) register(cmd *cobra.Command) {
	*n = "fast"
	cmd.Flags().Var(n, "engine", "the model to run; reference is a slow second one")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("engine",
		cobra.FixedCompletions([]cobra.Completion{"fast", "reference"}, cobra.ShellCompDirectiveNoFileComp)))
}

func (n *engineName) String() string { return string(*n) }

func (*engineName) Type() string { return "fast|reference" }

func (n *engineName) Set(value string) error {
	if engines[engineName(value)] == nil {
		return errors.New("it must be fast or reference")
	}
	*n = engineName(value)
	return nil
}
