// Package rtl serves those who build the chip with a pipeline of their own. It
// exports stimulus for a Verilog test bench, and judges the trace that the test
// bench writes. docs/reference/rtl.md and docs/reference/rtl-rules.md describe them.
package rtl

import (
	"context"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
)

// Summary counts what an export holds.
type Summary struct {
	Ports    int       `json:"ports"`
	Packets  int       `json:"packets"`
	Bytes    sim.Bytes `json:"bytes"`
	Untagged int       `json:"untagged"` // packets that are known by their bytes alone
	Expected int       `json:"expected"` // entries of the outputs' queues
	Drops    int       `json:"drops"`    // that the rules demand
	MayDrop  int       `json:"may_drop"` // packets whose fate depends on the pipeline
}

// Export runs a scenario, and writes to dir the packets that reach the switch and
// what must become of each. The folder appears whole or not at all. It may replace
// an empty folder or an unchanged export, and nothing else.
func Export(ctx context.Context, s *bench.Scenario, dir string) (Summary, error) {
	if err := stimulus.Exportable(s.Network()); err != nil {
		return Summary{}, err
	}
	f, err := newFolder(dir)
	if err != nil {
		return Summary{}, err
	}
	defer f.Discard()
	in, err := stimulus.Collect(ctx, s)
	if err != nil {
		return Summary{}, err
	}
	writeTables(f, in.Chip)
	writeStalls(f, in.Chip, in.End)
	summary := writePackets(f, in)
	if err := writeHeaders(f, in.Scenario, in.Chip, summary); err != nil {
		return Summary{}, err
	}
	if err := ctx.Err(); err != nil {
		return Summary{}, err
	}
	return summary, f.commit(summary)
}
