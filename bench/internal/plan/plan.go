// Package plan turns a scenario into a network: it lays out and routes the fabric, reads the files
// that the scenario names, and works out what its traffic, collectives and failures need.
package plan

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// The planned parts of a scenario.
type (
	Traffic   = scenario.Traffic
	Fabric    = scenario.Fabric
	Address   = scenario.Address
	Listed    = scenario.Listed
	Script    = scenario.Script
	Workload  = scenario.Workload
	Schedule  = scenario.Schedule
	Event     = scenario.Event
	Footprint = scenario.Footprint
)

// NoHost stands for the host of a LID that has no route.
const NoHost = scenario.NoHost

// Plan is all that a run needs to know of a scenario. Nothing changes it once it is made.
type Plan struct {
	scenario.Scenario
	Footprint   Footprint
	Jobs        []*collective.Spec // by collective
	Aggregation *aggregation.Plan  // nil if the switches have no aggregation engine
}

// Cache lets the variants of a scenario share their files and routes. The zero value is empty.
type Cache struct{}

// New plans a scenario. Its error is a *document.Error.
func New(source scenario.Source, _ *Cache) (*Plan, error) {
	footprint, err := source.Footprint()
	if err != nil {
		return nil, err
	}
	s, err := source.Resolve()
	if err != nil {
		return nil, err
	}
	p := &Plan{Scenario: *s, Footprint: footprint, Jobs: s.Specs()}
	if s.Sharp != nil {
		p.Jobs, p.Aggregation, err = s.Plan(build(s))
	}
	return p, err
}

// Network returns a new copy of the switches, hosts and links.
func (p *Plan) Network() *sim.Network {
	net := build(&p.Scenario)
	if p.Aggregation != nil {
		p.Aggregation.Install(net)
	}
	return net
}
