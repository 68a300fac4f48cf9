package sizing

import (
	"fmt"
	"math"

	"github.com/ibchip/ibchip/bench"
)

// Objective is what a search minimises, summed over all switches.
type Objective string

// The objectives.
const (
	SRAM  Objective = "sram"
	Area  Objective = "area"
	Power Objective = "power"
)

// Noun returns the objective's name in a sentence.
func (o Objective) Noun() string {
	if o == SRAM {
		return "SRAM"
	}
	return string(o)
}

func (o Objective) check(s *bench.Scenario) error {
	if o != SRAM && s.IdleCost() == nil {
		return fmt.Errorf("--minimise %s: a switch of your own has no cost; minimise %s", o, SRAM)
	}
	return nil
}

// of returns the objective's value for a scenario. Power is taken at the traffic
// of one run, the same for all designs, so that none gains by carrying less.
func (o Objective) of(s *bench.Scenario, traffic *bench.Result) float64 {
	switch o {
	case SRAM:
		_, total := s.SRAM()
		return float64(total)
	case Area:
		return s.IdleCost().TotalAreaMM2
	default:
		return s.CostAt(traffic).TotalPowerW
	}
}

// A pricer gives designs their value of the objective, without a run.
type pricer struct {
	space     *space
	objective Objective
	traffic   *bench.Result
	known     memo[float64]
}

// price returns +Inf for a design that the scenario refuses.
func (p *pricer) price(d design) float64 {
	price, err := p.known.get(d.id(), func() (float64, error) {
		s, err := p.space.scenario.With(p.space.sets(d)...)
		if err != nil {
			return 0, err
		}
		return p.objective.of(s, p.traffic), nil
	})
	if err != nil {
		return math.Inf(1)
	}
	return price
}

// free reports whether the objective does not depend on a dial.
func (p *pricer) free(d design, i int) bool {
	if one := p.space.dials[i]; p.objective == SRAM && one.kind == datapath { // it only moves the rounding to cells
		return true
	}
	return p.price(d.with(i, 0)) == p.price(d.with(i, p.space.dials[i].top()))
}

// trifle returns a saving that is not worth long runs: a small share of what a design has beyond the leanest.
func (p *pricer) trifle(d design) float64 {
	const share = 0.005
	return share * (p.price(d) - min(p.price(d), p.price(p.space.leanest(d))))
}
