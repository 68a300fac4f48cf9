package report

import (
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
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
	for _, part := range summary {
		switch {
		case part.Topic == tables.Setup:
			p.Fields = part.Fields
		case part.Topic == tables.Conclusion: // the page begins with it
		case part.Empty() && (part.Topic != tables.Occupancy || result.Fabric == nil):
		case part.Topic == tables.Deadlock: // the one to read first
			p.Sections = slices.Insert(p.Sections, 0, withLead(part.Section, nil))
		default:
			p.Sections = append(p.Sections, withLead(part.Section, picturesOf(part.Topic, r, result)))
		}
	}
	return p.write(w, result.Scenario)
}

// picturesOf returns the plots that go with a section of the summary.
func picturesOf(topic tables.Topic, r *Recorder, result *bench.Result) []picture {
	switch topic {
	case tables.Throughput:
		return append(timeline(result), utilisation(result)...)
	case tables.Latency:
		return distribution(r, result)
	case tables.Trees:
		return trees(result)
	case tables.Tiers:
		return byTier(result.Fabric)
	case tables.HottestLinks:
		return byLink(result.Fabric)
	case tables.Occupancy:
		return append(occupancyOverTime(r, result), occupancyByPort(result)...)
	case tables.Waiting:
		return waiting(result)
	default:
		return nil
	}
}

// withLead turns what follows a colon or semicolon in a section's title into a sentence of its own.
func withLead(s layout.Section, pictures []picture) section {
	out := section{Section: s, Pictures: pictures}
	if i := strings.IndexAny(s.Title, ":;"); i >= 0 && i+2 < len(s.Title) {
		out.Title, out.Lead = s.Title[:i], strings.ToUpper(s.Title[i+2:i+3])+s.Title[i+3:]+"."
	}
	return out
}
