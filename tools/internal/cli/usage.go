package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibchip/ibchip/internal/quantity"
)

// atMost refuses more than n arguments, with a remedy.
func atMost(n int, remedy string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("unexpected argument %q: %s", args[n], remedy)
		}
		return nil
	}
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

// group makes cmd a command that only holds others.
func group(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("%s has no command %q; use one of %s", cmd.Name(), args[0], strings.Join(names, ", "))
	}
	return cmd
}

// refuseRepeatedFlags goes through the command line again, as pflag lets a flag's second value replace its first.
func refuseRepeatedFlags(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing { // the arguments of a completion are not yet a command
		return nil
	}
	flags, first := pflag.NewFlagSet("", pflag.ContinueOnError), map[*pflag.Flag]string{}
	flags.AddFlagSet(cmd.Flags())
	var repeated error
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		earlier, seen := first[flag]
		sameSwitch := flag.NoOptDefVal != "" && value == earlier
		if seen && !isList && !sameSwitch && repeated == nil {
			repeated = fmt.Errorf("--%s is given twice, as %s and %s, and takes one value; keep one",
				flag.Name, quantity.Quote(earlier), quantity.Quote(value))
		}
		first[flag] = value
		return nil
	})
	return cmp.Or(err, repeated)
}

// refuseUnknownTopics mends cobra's own commands, which answer a name that they do not know with status 0.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.Args = atMost(0, "the shells are bash, fish, powershell and zsh")
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// explainFlagError adds the nearest flag, or else where to find them all.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := unknown.GetSpecifiedName()
		if group := unknown.GetSpecifiedShortnames(); group != "" {
			typed, _, _ = strings.Cut(group, "=") // -json for --json
		}
		nearest, best := "", len(typed)/3+2
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			distance := levenshtein.ComputeDistance(strings.ToLower(typed), flag.Name)
			if strings.HasPrefix(flag.Name, typed) {
				distance = min(distance, 1)
			}
			if distance < best {
				nearest, best = flag.Name, distance
			}
		})
		if nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}
