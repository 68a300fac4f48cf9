package golden

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/trace"
)

// revisionNotes says what the timing revisions of a trace and of the other side have to do with a difference between them.
func revisionNotes(r *trace.Reader, other string, otherTiming int) []string {
	timing := r.Header.Timing
	switch {
	case timing == otherTiming:
		return nil
	case timing == 0 || otherTiming == 0:
		return []string{"One side was not recorded by the model; --ignore-timing compares only content and order."}
	}
	revisions := fmt.Sprintf("%s has timing revision %d and %s has revision %d.", r.Name, timing, other, otherTiming)
	older, newer := min(timing, otherTiming), max(timing, otherTiming)
	if newer > TimingRevision {
		return []string{fmt.Sprintf("%s Use a release that knows revision %d.", revisions, newer)}
	}
	s, err := r.Scenario()
	if err != nil {
		return []string{revisions + " The corrections between them are listed in docs/reference/traces.md."}
	}
	corrections := correctionLines(s.Network(), older, newer)
	if len(corrections) == 0 {
		return []string{revisions + " No correction between them applies to its scenario, so the difference has another cause."}
	}
	notes := append([]string{revisions + " These corrections apply to its scenario:"}, corrections...)
	return append(notes, "Record the older trace again to accept them.")
}

func correctionLines(net *sim.Network, older, newer int) (lines []string) {
	for _, c := range net.CorrectionsSince(older) {
		if c.Revision <= newer {
			lines = append(lines, fmt.Sprintf("  %s: %s", c.Name, c.Summary))
		}
	}
	return lines
}
