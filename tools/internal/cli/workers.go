package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
)

// workerCount is the value of --workers, or 0 if it is not given.
type workerCount int

func (n *workerCount) register(cmd *cobra.Command) {
	cmd.Flags().Var(n, "workers", "split a fabric over `N` cores (default what is fastest)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("workers", cobra.NoFileCompletions))
}

func (n *workerCount) String() string { return strconv.Itoa(int(*n)) }

func (*workerCount) Type() string { return "int" }

func (n *workerCount) Set(value string) error {
	count, err := strconv.Atoi(value)
	if err != nil || count < 1 || count > bench.MaxWorkers {
		return fmt.Errorf("it must be a whole number from 1 to %d; leave it out for what is fastest", bench.MaxWorkers)
	}
	*n = workerCount(count)
	return nil
}

// suit holds the count to what an engine can use.
func (n *workerCount) suit(engine engineName) error {
	if engine != "reference" {
		return nil
	}
	if *n > 1 {
		return errors.New("--workers: the reference engine runs on one core; remove --workers or --engine")
	}
	*n = 1
	return nil
}

// shortfall returns a warning if a run had fewer workers than were asked for.
func (n *workerCount) shortfall(used int, s *bench.Scenario) []string {
	reason := "the network has too few switches for more"
	switch {
	case used >= int(*n):
		return nil
	case used == s.MostWorkers():
		reason = "each needs memory for every traffic entry"
	}
	return []string{fmt.Sprintf("--workers %d: the run used %d, as %s", *n, used, reason)}
}
