package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/examples"
)

func completeExample(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, example := range examples.All() {
		if len(args) == 0 && strings.HasPrefix(example.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(example.Name, example.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeScenario leaves the shell to offer files when no example matches.
func completeScenario(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names, directive := completeExample(cmd, args, typed)
	if len(args) == 0 {
		directive = cobra.ShellCompDirectiveDefault
	}
	return names, directive
}

func completeKeys(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var keys []cobra.Completion
	for _, key := range keysOf(cmd, args) {
		if strings.HasPrefix(key, typed) {
			keys = append(keys, key+"=")
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// keysOf falls back on an empty scenario's keys if the named one is bad, or is a
// stream that would keep the shell waiting.
func keysOf(cmd *cobra.Command, args []string) []string {
	stream := false
	if len(args) > 0 {
		info, err := os.Stat(args[0])
		stream = args[0] == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	}
	if !stream {
		if src, err := new(scenarioFlags).load(cmd, args); err == nil {
			return src.scenario.Keys()
		}
	}
	empty, err := bench.Parse("", nil)
	if err != nil {
		return nil
	}
	return empty.Keys()
}
