package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
)

// reporters is the probes that a scenario names, for one run.
type reporters struct {
	names  []string
	probes []sim.Reporter
}

// newReporters makes the probes of a plan whose window is not auto.
func newReporters(p *plan.Plan) (rs reporters, err error) {
	for _, named := range p.Probes {
		probe, err := sim.NewProbe(named.Name, sim.ProbeConfig{Network: p.Network(), Warmup: p.Chip.Clock.Cycles(p.Run.Warmup), Params: named.Params})
		if err != nil {
			return rs, fmt.Errorf("probe %s: %w", named.Name, err)
		}
		rs.names, rs.probes = append(rs.names, named.Name), append(rs.probes, probe)
	}
	return rs, nil
}

// beside returns one probe that passes events to these and to another, which may be nil.
func (rs reporters) beside(other sim.Probe) sim.Probe {
	var all sim.Probes
	for _, probe := range rs.probes {
		all = append(all, probe)
	}
	if other != nil {
		all = append(all, other)
	}
	return all
}

// figures returns what each probe has measured.
func (rs reporters) figures() (all []result.ProbeResult, err error) {
	for i, probe := range rs.probes {
		r := result.ProbeResult{Name: rs.names[i], Figures: map[string]float64{}}
		maps.Copy(r.Figures, probe.Figures())
		for _, figure := range slices.Sorted(maps.Keys(r.Figures)) {
			if v := r.Figures[figure]; math.IsNaN(v) || math.IsInf(v, 0) {
				return nil, fmt.Errorf("probe %s: its figure %q is %v, which a result cannot hold", r.Name, figure, v)
			}
		}
		all = append(all, r)
	}
	return all, nil
}
