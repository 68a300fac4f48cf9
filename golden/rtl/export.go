// Package rtl serves those who build the chip with a pipeline of their own. It
// exports stimulus for a Verilog test bench, and judges the trace that the test
// bench writes. docs/reference/rtl.md describes both.
package rtl

import (
	"context"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

// The limits of an export. Hex takes three times the packets' bytes.
const (
	maxPackets = 1_000_000
	maxBytes   = 128 * units.MiB
	maxCopies  = 4 * maxPackets
)

// benchSwitch is the name that test benches write in their traces.
const benchSwitch = "switch0"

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
	net := s.Network()
	if len(net.Switches) != 1 {
		return Summary{}, fmt.Errorf("an export is for one chip, and this scenario has %d; leave out its fabric", len(net.Switches))
	}
	if name := net.Name(0); name != benchSwitch {
		return Summary{}, fmt.Errorf("an export is for one chip named %s, and this scenario's is %.40q; leave out its fabric", benchSwitch, name)
	}
	if what := withoutRules(net); what != "" {
		return Summary{}, fmt.Errorf("an export has no rules for %s; leave that out of the scenario", what)
	}
	f, err := newFolder(dir)
	if err != nil {
		return Summary{}, err
	}
	defer f.Discard()
	if s, err = s.FindWindow(ctx, bench.Options{}); err != nil {
		return Summary{}, err
	}
	in, err := collect(ctx, s, net)
	if err != nil {
		return Summary{}, err
	}
	writeTables(f, in.chip)
	summary := in.write(f)
	if err := writeHeaders(f, s, in.chip, summary); err != nil {
		return Summary{}, err
	}
	if err := ctx.Err(); err != nil {
		return Summary{}, err
	}
	return summary, f.commit(summary)
}
