package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/tools/internal/compare"
	"github.com/ibchip/ibchip/tools/internal/report"
	"github.com/ibchip/ibchip/tools/internal/tables"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

type compareCommand struct {
	scenario      scenarioFlags
	vary, figures []string
	seeds, jobs   int
	json          bool
	html          string
}

func newCompare() *cobra.Command {
	var c compareCommand
	cmd := &cobra.Command{
		Use:   "compare SCENARIO... [--vary KEY=VALUES]",
		Short: "Run a few designs on the same traffic, and say how they differ",
		Long: `Run a few designs on the same traffic, and say how they differ.

Each scenario is a design, or with --vary one for each value. All run on the same
seeds and in the same windows, and each is compared with the first.`,
		Example: `  ibchip compare uniform --vary chip.pipeline=71,101
  ibchip compare old.yaml new.yaml --html slide.html
  ibchip compare my.yaml --vary chip.organisation=crossbar,tiled,crosspoint,shared-memory`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.vary, "vary", nil, "make a design of each of `KEY=VALUES`; may be repeated, for a cross product")
	c.scenario.register(cmd)
	flags.IntVar(&c.seeds, "seeds", 5, "run each design with `N` seeds; more give narrower intervals")
	flags.StringArrayVar(&c.figures, "figure", nil, "also show the figure `NAME`; may be repeated")
	flags.IntVar(&c.jobs, "jobs", 0, "do `N` runs at once (default all cores)")
	flags.BoolVar(&c.json, "json", false, "print one JSON document instead of tables")
	flags.StringVar(&c.html, "html", "", "also write a slide, with the tables below it, to `FILE`")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeScenario(cmd, nil, typed) // as for a first argument
	}
	cobra.CheckErr(errors.Join(cmd.RegisterFlagCompletionFunc("vary", completeKeys),
		cmd.RegisterFlagCompletionFunc("figure", completeFigures(cobra.ShellCompDirectiveDefault))))
	return cmd
}

func (c *compareCommand) checkFlags(cmd *cobra.Command, args []string) error {
	switch stdin := slices.Index(args, "-"); {
	case len(args) == 0:
		return errors.New("compare needs a scenario: a file, or one of those that 'ibchip examples' lists")
	case stdin >= 0 && slices.Contains(args[stdin+1:], "-"):
		return errors.New("standard input can give only one scenario; save the others in files")
	case c.seeds < 1 || c.seeds > compare.MaxSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d", compare.MaxSeeds)
	case cmd.Flags().Changed("jobs") && c.jobs < 1:
		return errors.New("--jobs must be at least 1; leave it out to use all cores")
	}
	return nil
}

// load returns the designs, and every file that one of them has read.
func (c *compareCommand) load(cmd *cobra.Command, args []string, grid vary.Grid) ([]*compare.Design, []fs.FileInfo, error) {
	var sources []compare.Source
	var all input
	for i := range args {
		src, err := c.scenario.load(cmd, args[i:])
		if err != nil {
			return nil, nil, err
		}
		sources, all.files = append(sources, compare.Source{File: src.name, Scenario: src.scenario}), append(all.files, src.files...)
	}
	designs, err := compare.Designs(sources, grid)
	for _, d := range designs {
		all.protect(d.Scenario.Files()...)
	}
	return designs, all.files, err
}

func (c *compareCommand) run(cmd *cobra.Command, args []string) error {
	grid, gridErr := vary.ParseGrid(c.vary)
	figures, err := namedFigures(c.figures)
	if err := cmp.Or(c.checkFlags(cmd, args), gridErr, err); err != nil {
		return err
	}
	designs, inputs, err := c.load(cmd, args, grid)
	if err != nil {
		return err
	}
	files := outputs{guard: guardOf(inputs), json: c.json, failed: func(*output) {}}
	defer files.discard()
	var page *output
	if cmd.Flags().Changed("html") {
		if page, err = files.create("--html", c.html); err != nil {
			return err
		}
	}

	var comparison *compare.Comparison
	err = withProgress(cmd, func(ctx context.Context, progress func(float64)) (err error) {
		comparison, err = compare.Run(ctx, designs, compare.Options{
			Seeds: c.seeds, Jobs: cmp.Or(c.jobs, runtime.GOMAXPROCS(0)), Figures: figures, Progress: progress,
		})
		return err
	})
	if err != nil {
		return err
	}
	warn(cmd.ErrOrStderr(), designWarnings(designs))
	// Each is tried whatever became of the other.
	err = errors.Join(page.save(func(w io.Writer) error { return report.Comparison(w, comparison) }),
		unlessClosedPipe(c.print(cmd, comparison, files.stdout)))
	return cmp.Or(err, comparisonFailure(comparison))
}

func (c *compareCommand) print(cmd *cobra.Command, comparison *compare.Comparison, stdoutTaken bool) error {
	switch {
	case c.json:
		return writeJSON(cmd.OutOrStdout(), comparison)
	case stdoutTaken:
		return tables.WriteComparison(cmd.ErrOrStderr(), comparison)
	}
	return tables.WriteComparison(cmd.OutOrStdout(), comparison)
}

// designWarnings lists the first few warnings of each design, and leaves out those that an earlier one has.
func designWarnings(designs []*compare.Design) (warnings []string) {
	const most = 3
	var seen []string
	for _, d := range designs {
		own := slices.DeleteFunc(slices.Clone(d.Warnings), func(w string) bool { return slices.Contains(seen, w) })
		if len(own) > most {
			own = append(own[:most], "there are more, in --json")
		}
		for _, warning := range own {
			for _, set := range d.Use { // the user typed no such --set
				warning = strings.TrimPrefix(warning, "--set "+set+": ")
			}
			warnings = append(warnings, d.Name+": "+warning)
		}
		seen = append(seen, d.Warnings...)
	}
	return warnings
}

func comparisonFailure(c *compare.Comparison) error {
	switch {
	case c.Any(compare.Deadlock):
		return &exitError{exitFailed, "the comparison is complete, but a design ended in a deadlock"}
	case c.Any(compare.Failed):
		return errRetries
	case c.Any(compare.WrongResult):
		return errWrongResult
	}
	return nil
}
