package asic

import (
	"github.com/ibchip/ibchip/asic/internal/check"
	"github.com/ibchip/ibchip/asic/internal/core/xbar"
	"github.com/ibchip/ibchip/asic/internal/engine"
	"github.com/ibchip/ibchip/asic/sim"
)

// NewEngine clocks a whole network of chips, links and hosts. It is how package
// bench reaches the model; other programs use Chip, or bench itself.
func NewEngine(s sim.Setup) (sim.Engine, error) {
	e, err := engine.New(s, xbar.New)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// NewChecker returns a probe that asserts the model's invariants on every event
// of a run, and reports the first that is broken. Like NewEngine, it is for package bench.
func NewChecker(n *sim.Network, report func(error)) sim.Probe { return check.New(n, report) }
