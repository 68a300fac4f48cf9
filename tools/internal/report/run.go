package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// Write writes the page of the run that the recorder watched.
func (r *Recorder) Write(w io.Writer, title string, result *bench.Result) error {
	r.input.advance(result.Cycles)
	r.egress.advance(result.Cycles)
	summary, err := tables.Summary(result)
	if err != nil {
		return err
	}
	p := page{Kind: "run", Title: title, Verdict: []string{result.Bottleneck}}
	p.Status, p.Alarming = tables.Verdict(result)
	if why := tables.Unsettled(result); why != "" {
		p.Verdict = append(p.Verdict, why)
	}
	for _, warning := range result.Warnings {
		p.Verdict = append(p.Verdict, "Warning: "+warning)
	}
	pictures := map[tables.Topic][]picture{
		tables.Throughput:   append(timeline(result), utilisation(result)...),
		tables.Latency:      append(distribution(r, result), latencyOverTime(r, result)...),
		tables.Workloads:    ranks(result),
		tables.CriticalPath: criticalPaths(result),
		tables.Trees:        trees(result),
		tables.Occupancy:    append(occupancyOverTime(r, result), occupancyByPort(result)...),
		tables.Waiting:      waiting(result),
	}
	if f := result.Fabric; f != nil {
		pictures[tables.Tiers], pictures[tables.HottestLinks] = byTier(f), byLink(f)
	}
	for _, part := range summary {
		switch {
		case part.Topic == tables.Setup:
			p.Fields = part.Fields
		case part.Topic == tables.Conclusion: // the page begins with it
		case part.Empty() && (part.Topic != tables.Occupancy || result.Fabric == nil):
		case part.Topic == tables.Deadlock: // the one to read first
			p.Sections = slices.Insert(p.Sections, 0, withLead(part.Section, nil))
		default:
			p.Sections = append(p.Sections, withLead(part.Section, pictures[part.Topic]))
		}
	}
	return p.write(w, result.Scenario)
}

// worstEntries returns the traffic entries that have something to draw. If there are more than
// colours, it keeps those of the lowest rank, and says so in a sentence for the caption.
func worstEntries(r *bench.Result, which string, rank func(entry int) (rank float64, drawn bool)) (entries []int, remark string) {
	ranks := map[int]float64{}
	for i := range r.Traffic {
		if value, drawn := rank(i); drawn {
			entries, ranks[i] = append(entries, i), value
		}
	}
	if len(entries) <= chart.Colours {
		return entries, ""
	}
	slices.SortStableFunc(entries, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return entries[:chart.Colours], fmt.Sprintf(" Of %s entries, the %d %s are drawn.", text.Count(len(entries)), chart.Colours, which)
}

// withLead turns what follows a colon or semicolon in a section's title into a sentence of its own.
func withLead(s layout.Section, pictures []picture) section {
	out := section{Section: s, Pictures: pictures}
	if i := strings.IndexAny(s.Title, ":;"); i >= 0 && i+2 < len(s.Title) {
		out.Title, out.Lead = s.Title[:i], strings.ToUpper(s.Title[i+2:i+3])+s.Title[i+3:]+"."
	}
	return out
}
