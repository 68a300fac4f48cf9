// Package cli is the ibchip command. Each subcommand has a file of its own, and
// returns an error that exit.go turns into a message and a status.
package cli

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command with the given arguments, and returns its exit status.
func Main(args []string) int {
	// A closed pipe becomes an error instead of a death that would skip clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return execute(newRoot(), args)
}

func execute(root *cobra.Command, args []string) (status int) {
	defer func() {
		if fault := recover(); fault != nil {
			status = complain(root.ErrOrStderr(), internalError(fmt.Sprint(fault)))
		}
	}()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return refuseRepeatedFlags(cmd, args) }
	return complain(root.ErrOrStderr(), root.Execute())
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ibchip",
		Short: "A cycle-level model of an InfiniBand switch chip",
		Long: `ibchip is a cycle-level model of an InfiniBand switch chip, alone or in a fabric.

Exit status: 0 done (saturation and lost packets are results); 1 a deadlock, a failed
connection, an unmet target or a failed check; 2 bad usage or input; 130 interrupted.`,
		Example: `  ibchip run                        # a loaded 64-port NDR chip
  ibchip examples                   # what else is built in
  ibchip examples incast > my.yaml  # a scenario to edit
  ibchip run my.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("ibchip {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(newRun(), newSize(), newSweep(), newCompare(), newCalibrate(), newFabric(), newExamples(), newSchema(), newDecode(), newDissector(), newGolden())
	refuseUnknownTopics(root)
	return root
}

// version is what the Go tool recorded: a release, or a commit when it knew of one.
func version() string {
	const module = "github.com/ibchip/ibchip"
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		// In a build with extensions, ibchip is a dependency of the user's module.
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				release = m.Version
			}
		}
	}
	return release + " " + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH
}
