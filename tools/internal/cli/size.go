package cli

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/runs"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/tables"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

const (
	maxSearches = 1000
	maxSizeJobs = 1024
)

var errUnreachable = &exitError{exitFailed, "no size meets the targets"}

type sizeCommand struct {
	scenario             scenarioFlags
	max                  string
	minimise             choice
	knobs, targets, vary []string
	seeds, jobs          int
	json                 bool
}

// variedSizes is the document of size --vary --json.
type variedSizes struct {
	Knob    string       `json:"knob"`
	Vary    []string     `json:"vary"`
	Answers []variedSize `json:"answers"`
}

type variedSize struct {
	Values map[string]string `json:"values"`
	sizing.Answer
}

func newSize() *cobra.Command {
	c := sizeCommand{minimise: choice{value: string(sizing.SRAM)}}
	cmd := &cobra.Command{
		Use:   "size SCENARIO --target EXPR...",
		Short: "Find the least buffers, area or power that meet targets",
		Long: `Find the least buffer that meets targets, confirm it on fresh seeds, and print it with its SRAM,
the runs just above and below, the closed form of the credit loop and Ethernet PFC's headroom.
With several knobs, or --knob all, find the least SRAM, area or power, and what each last step buys.

EXPR bounds a figure of every traffic entry, collective or workload, or of a named one. Put it in quotes:
'min_throughput>=0.99', 'delivered_share>=99%', 'probe.p99<=2us'.
If no size meets the targets, it prints the best and the reason, and exits with 1.`,
		Example: `  ibchip size long-cable --target 'min_throughput>=0.99'
  ibchip size long-cable --target 'far.throughput>=0.99' --knob links.long.buffer.per_vl
  ibchip size long-cable --target 'min_throughput>=0.99' --vary links.long.length=10m,50m,200m
  ibchip size long-cable --target 'min_throughput>=0.99' --knob all --knob chip.datapath --minimise area`,
		Args: atMost(1, "size takes one scenario, and each EXPR needs a --target of its own"),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.targets, "target", nil, "meet `EXPR`, as in 'min_throughput>=0.99'; may be repeated")
	flags.StringArrayVar(&c.knobs, "knob", nil, "search `KEY`, or all for every memory; may be repeated (default "+sizing.DefaultKnob+")")
	c.minimise.register(cmd, "minimise", "what the knobs together keep least", string(sizing.SRAM), string(sizing.Area), string(sizing.Power))
	flags.StringArrayVar(&c.vary, "vary", nil, "search once for each of `KEY=VALUES`; may be repeated")
	c.scenario.register(cmd)
	flags.IntVar(&c.seeds, "seeds", 3, "search with `N` seeds; fresh ones confirm the answer")
	flags.StringVar(&c.max, "max", "", "give no memory more than `SIZE` (default 8 times the credit limit, more for a pool)")
	flags.IntVar(&c.jobs, "jobs", 0, "simulate `N` runs at a time (default one for each core)")
	flags.BoolVar(&c.json, "json", false, "print one JSON document instead of tables")
	cobra.CheckErr(errors.Join(cmd.RegisterFlagCompletionFunc("target", completeFigures(cobra.ShellCompDirectiveNoSpace)),
		cmd.RegisterFlagCompletionFunc("vary", completeKeys)))
	return cmd
}

func (c *sizeCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("size needs a scenario: a file, or an example as in ibchip size long-cable --target 'min_throughput>=0.99'")
	}
	question, err := c.question(cmd)
	if err != nil {
		return err
	}
	grid, err := c.grid()
	if err != nil {
		return err
	}
	// The scenario's own value of the knob plays no part, so a --set of it would be lost.
	for _, set := range slices.Concat(c.scenario.sets, grid.Keys()) {
		key, _, _ := strings.Cut(set, "=")
		key = strings.TrimSpace(key)
		if slices.Contains(question.Knobs, key) {
			return fmt.Errorf("the search sets %s, so --set and --vary cannot; leave it out, or name another --knob", key)
		}
		question.Given = append(question.Given, key)
	}
	src, err := c.scenario.load(cmd, args)
	if err != nil {
		return err
	}
	plans, err := planSizes(src.scenario, question, grid)
	if err != nil {
		return err
	}

	ctx, stop := interruptible(cmd.Context())
	bar := newProgress(cmd.ErrOrStderr())
	answers, err := sizing.Search(ctx, plans, c.jobs, bar.update)
	bar.clear()
	stop()
	if err != nil {
		return err
	}

	var warnings []string
	var failure error
	for _, a := range answers {
		for _, w := range a.Warnings {
			if !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
		if a.Status == sizing.Interrupted {
			failure = errInterrupted
		} else if a.Status == sizing.Unreachable && failure == nil {
			failure = errUnreachable
		}
	}
	warn(cmd.ErrOrStderr(), warnings)
	if err := unlessClosedPipe(c.print(cmd.OutOrStdout(), src.title, grid, answers)); err != nil {
		return err
	}
	return failure
}

func (c *sizeCommand) question(cmd *cobra.Command) (sizing.Question, error) {
	q := sizing.Question{Knobs: c.knobs, Minimise: sizing.Objective(c.minimise.value), Seeds: c.seeds}
	if len(q.Knobs) == 0 {
		q.Knobs = []string{sizing.DefaultKnob}
	}
	if !cmd.Flags().Changed("jobs") {
		c.jobs = min(runtime.GOMAXPROCS(0), maxSizeJobs)
	}
	switch {
	case len(c.targets) == 0:
		return q, errors.New("size needs a target; add one such as --target 'min_throughput>=0.99'")
	case c.seeds < 1 || c.seeds > sizing.MaxSeeds:
		return q, fmt.Errorf("--seeds %d is out of range; use 1 to %d", c.seeds, sizing.MaxSeeds)
	case c.jobs < 1 || c.jobs > maxSizeJobs:
		return q, fmt.Errorf("--jobs %d is out of range; use 1 to %d", c.jobs, maxSizeJobs)
	}
	for _, text := range c.targets {
		target, err := sizing.ParseTarget(text)
		if err != nil {
			return q, err
		}
		q.Targets = append(q.Targets, target)
	}
	if cmd.Flags().Changed("max") {
		size, note, err := quantity.ParseSize(c.max)
		switch {
		case err != nil:
			return q, fmt.Errorf("--max: %w", err)
		case size <= 0:
			return q, errors.New("--max holds no packet; use a size such as 1MiB")
		case note != "":
			warn(cmd.ErrOrStderr(), []string{"--max: " + note})
		}
		q.Max = size
	}
	return q, nil
}

// grid reads --vary, which asks for a search at each point.
func (c *sizeCommand) grid() (vary.Grid, error) {
	grid, err := vary.ParseGrid(c.vary)
	searches := 1
	for i, axis := range grid {
		searches *= len(axis.Values)
		switch {
		case slices.Contains(grid[:i].Keys(), axis.Key):
			return nil, fmt.Errorf("--vary names %s twice; list all its values in one", quantity.Quote(axis.Key))
		case searches > maxSearches:
			return nil, fmt.Errorf("--vary asks for %d searches or more, and the limit is %d; list fewer values", searches, maxSearches)
		}
	}
	return grid, err
}

func planSizes(base *bench.Scenario, q sizing.Question, grid vary.Grid) (plans []*sizing.Plan, err error) {
	for _, point := range grid.Points() {
		scenario, err := runs.Vary(base, grid.Sets(point)...)
		if err != nil {
			return nil, fmt.Errorf("--vary: %w", err)
		}
		plan, err := sizing.NewPlan(scenario, q)
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
	}
	return plans, nil
}

func (c *sizeCommand) print(w io.Writer, title string, grid vary.Grid, answers []sizing.Answer) error {
	switch {
	case len(grid) == 0 && c.json:
		return writeJSON(w, answers[0])
	case len(grid) == 0:
		return tables.WriteSizing(w, title, &answers[0])
	case !c.json:
		return tables.WriteSizings(w, title, grid, answers)
	}
	document := variedSizes{Knob: answers[0].Knob, Vary: grid.Keys()}
	for i, point := range grid.Points() {
		values := map[string]string{}
		for j, axis := range grid {
			values[axis.Key] = point[j].Text
		}
		document.Answers = append(document.Answers, variedSize{values, answers[i]})
	}
	return writeJSON(w, document)
}
