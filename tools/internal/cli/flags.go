package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
)

// complete has the shell offer these values for a flag, and no files.
func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

func (c *choice) register(cmd *cobra.Command, flag, usage string, words ...string) {
	c.words = words
	cmd.Flags().Var(c, flag, usage)
	complete(cmd, flag, words...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return errors.New("it must be " + strings.Join(c.words, " or "))
	}
	c.value = value
	return nil
}

var engines = map[string]sim.NewEngine{"fast": asic.NewEngine, "reference": reference.NewEngine}

// engineFlag defines --engine, whose value is a key of engines.
func engineFlag(cmd *cobra.Command) *choice {
	c := &choice{value: "fast"}
	c.register(cmd, "engine", "the model to run; reference is a slow second one", "fast", "reference")
	return c
}

// workerCount is the value of --workers, or 0 if it is not given.
type workerCount int

func (n *workerCount) String() string { return strconv.Itoa(int(*n)) }
func (*workerCount) Type() string     { return "int" }

func (n *workerCount) Set(value string) error {
	count, err := strconv.Atoi(value)
	if err != nil || count < 1 || count > bench.MaxWorkers {
		return fmt.Errorf("it must be a whole number from 1 to %d; leave it out for what is fastest", bench.MaxWorkers)
	}
	*n = workerCount(count)
	return nil
}

// refuseWithout fails if any of some flags is given, as they have no effect without another.
func refuseWithout(cmd *cobra.Command, missing string, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s would do nothing; add %s", flags[i], missing)
	}
	return nil
}
