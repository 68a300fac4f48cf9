package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// addCoverage gives golden verify its --coverage. The table follows the verdicts, even if some traces fail.
func addCoverage(verify *cobra.Command, options *rtl.VerifyOptions) {
	wanted := verify.Flags().Bool("coverage", false, "count the rules and corners that the legal traces exercise, and list the holes")
	judge := verify.RunE
	verify.RunE = func(cmd *cobra.Command, paths []string) error {
		if !*wanted {
			return judge(cmd, paths)
		}
		options.Coverage = &rtl.Coverage{}
		failure := judge(cmd, paths)
		if options.Coverage.Traces == 0 {
			return failure
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), coverageText(options.Coverage))
		return cmp.Or(failure, err)
	}
}

// coverageText lays out the counts of every point, and then the holes.
func coverageText(c *rtl.Coverage) string {
	points := c.Points()
	var counts strings.Builder
	holes := layout.Section{Title: "Holes"}
	total, column := map[rtl.PointStatus]int{}, 0
	for i, p := range points {
		if i == 0 || p.Group != points[i-1].Group {
			counts.WriteString(strings.Repeat("\n", min(column, 1)) + p.Group + "\n")
			column = 0
		}
		fmt.Fprintf(&counts, "  %-20s %9s", p.Name, hitsOf(p))
		if column = (column + 1) % 3; column == 0 {
			counts.WriteString("\n")
		}
		if total[p.Status]++; p.Status == rtl.Hole {
			holes.Verbatim += layout.Wrap(fmt.Sprintf("%-21s", p.Name), missingBins(p)+p.Hint)
		}
	}
	table := layout.Section{Title: "Coverage of " + layout.Counted(c.Traces, "legal trace"), Verbatim: strings.TrimSuffix(counts.String(), "\n") + "\n"}

	var sum layout.Section
	sum.Note(fmt.Sprintf("%s covered, %s; %d not applicable (n/a), %d that a legal design need not show (-).",
		layout.Counted(total[rtl.Covered], "point"), layout.Counted(total[rtl.Hole], "hole"), total[rtl.NotApplicable], total[rtl.Unseen]))
	if c.Chips() > 1 {
		sum.Note(fmt.Sprintf("The traces are of %d different chips, so no one chip has had all of this.", c.Chips()))
	}
	return layout.Join("", table, holes, sum)
}

func hitsOf(p rtl.Point) string {
	switch {
	case p.Status == rtl.NotApplicable:
		return "n/a"
	case p.Status == rtl.Unseen:
		return "-"
	case p.Bins != 0:
		return fmt.Sprintf("%d/%d", p.Bins-len(p.Missing), p.Bins)
	}
	return text.Count(p.Hits)
}

// missingBins names the first few.
func missingBins(p rtl.Point) string {
	const named = 4
	if p.Missing == nil {
		return ""
	}
	bins := slices.Clone(p.Missing)
	if len(bins) > named+1 {
		bins = append(bins[:named], fmt.Sprintf("%d more", len(bins)-named))
	}
	return "lacks " + layout.List(bins) + ": "
}
