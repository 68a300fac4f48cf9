package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench/figure"
)

// completeFigures offers the figures by their shortest name that fits what is typed.
func completeFigures(directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names []cobra.Completion
		for _, f := range figure.All() {
			spellings := f.Spellings()
			if i := slices.IndexFunc(spellings, func(s string) bool { return strings.HasPrefix(s, typed) }); i >= 0 {
				names = append(names, cobra.CompletionWithDesc(spellings[i], f.Help))
			}
		}
		return names, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

// namedFigures reads the values of --figure, each figure once.
func namedFigures(names []string) (figures []*figure.Figure, err error) {
	for _, name := range names {
		f, err := figure.Named(name)
		if err != nil {
			return nil, fmt.Errorf("--figure: %w", err)
		}
		if !slices.Contains(figures, f) {
			figures = append(figures, f.Namesakes()...)
		}
	}
	return figures, nil
}
