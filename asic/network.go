package asic

import (
	"github.com/ibchip/ibchip/asic/internal/check"
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/crosspoint"
	"github.com/ibchip/ibchip/asic/internal/core/sharedmem"
	"github.com/ibchip/ibchip/asic/internal/core/tiled"
	"github.com/ibchip/ibchip/asic/internal/core/xbar"
	"github.com/ibchip/ibchip/asic/internal/engine"
	"github.com/ibchip/ibchip/asic/sim"
)

// NewEngine returns the fast engine, which clocks a whole network of switches, links and hosts.
// Package bench uses it unless its Options name another.
func NewEngine(s sim.Setup) (sim.Engine, error) {
	e, err := engine.New(s, newCore)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// newCore makes the core of a switch's organisation.
func newCore(s core.Switch) (core.Core, error) {
	return [...]core.New{Crossbar: xbar.New, Tiled: tiled.New, Crosspoint: crosspoint.New, SharedMemory: sharedmem.New}[s.Config.Organisation](s)
}

// NewChecker returns a probe that asserts the model's invariants on every event of a run, and reports the first that is broken.
func NewChecker(n *sim.Network, report func(error)) sim.Probe { return check.New(n, report) }
