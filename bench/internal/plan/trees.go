package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// maxTrees is as many as the collectives can have: each one's own, and the one that it falls back to.
const maxTrees = 2 * schema.MaxEntries

// treeTeam is a team that needs aggregation trees.
type treeTeam struct {
	*collective.Team
	request    aggregation.Request
	algorithms []collective.Algorithm
	multicast  bool
}

func teamsOf(jobs []*job, workloads []*Workload) (teams []treeTeam) {
	for _, j := range jobs {
		if algorithms := j.algorithms(true); len(algorithms) != 0 {
			r := aggregation.Request{Hosts: j.Hosts, UpSL: j.SL, DownSL: j.DownSL, Partition: j.spec.Partition, Where: j.Where}
			teams = append(teams, treeTeam{&j.spec.Team, r, algorithms, j.Multicast})
		}
	}
	for _, w := range workloads {
		teams = append(teams, w.treeTeams...)
	}
	return teams
}

// settleWidth fills in an engine's width that is auto, unless the switches' datapaths differ.
func settleWidth(engine *sharp.Config, switches []*scenario.Chip) {
	datapath := switches[0].Core.Datapath
	if !slices.ContainsFunc(switches, func(c *scenario.Chip) bool { return c.Core.Datapath != datapath }) {
		engine.Width = cmp.Or(engine.Width, datapath)
	}
}

// growTrees gives each switch's engine its LID, lays the teams' trees over the network, and gives each team its own. routes is fabric.routes.
func growTrees(net *sim.Network, engine *sharp.Config, routes schema.Value, teams []treeTeam, traffic []Traffic, lids *lidMap, sweeps []aggregation.Sweep) *aggregation.Plan {
	f, free := lids.fabric, lids.finder(traffic)
	var engines []units.LID
	for _, s := range f.Layout.Switches {
		lid := s.LID
		if f.Topology == scenario.Single {
			lid = free(1, units.MaxUnicastLID)
		} else if s.Aggregation != nil {
			lid = s.Aggregation.LID
		}
		if lid == 0 {
			routes.Fail("the routes leave no LID for the aggregation engine", "use fewer")
		}
		engines = append(engines, lid)
	}
	var requests []aggregation.Request
	for _, t := range teams {
		r := t.request
		r.Survives = !t.Unreliable
		if t.multicast {
			r.NewGroup = func() units.LID {
				group := free(units.FirstMulticastLID, units.PermissiveLID-1)
				if group == 0 {
					r.Where.Get("results").Fail("no multicast LID is left for it", "use fewer groups, or results: tree")
				}
				return group
			}
		}
		for _, a := range t.algorithms {
			r.Streaming = a == collective.Streaming
			requests = append(requests, r)
		}
		if len(requests) > maxTrees {
			r.Where.Fail(fmt.Sprintf("the scenario needs more than %d aggregation trees", maxTrees), "use fewer groups, or algorithm ring")
		}
	}
	plan := aggregation.NewPlan(net, f.peers, engine, engines, requests, sweeps)
	trees := plan.Trees
	for _, t := range teams {
		for _, a := range t.algorithms {
			t.Trees[a], trees = trees[0], trees[1:]
		}
	}
	return plan
}
