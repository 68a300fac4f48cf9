package plan

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// engineIfUsed returns nil unless chip.sharp, which is at v, is given, or a job has a tree.
func engineIfUsed(engine *sharp.Config, v schema.Value, jobs []*job) *sharp.Config {
	if v.Given() || slices.ContainsFunc(jobs, func(j *job) bool { return scenario.OnTree(j.Algorithm) }) {
		return engine
	}
	return nil
}

// addressEngines gives each switch's engine its LID, and each tree that answers by multicast its group. routes is fabric.routes.
func addressEngines(config *sharp.Config, routes schema.Value, jobs []*job, traffic []Traffic, lids *lidMap) (engines []aggregation.Engine) {
	if config == nil {
		return nil
	}
	free := lids.finder(traffic)
	for _, s := range lids.fabric.Layout.Switches {
		lid, found := s.LID, true
		if lids.fabric.Topology == scenario.Single {
			lid, found = free(1, units.MaxUnicastLID)
		} else if s.Aggregation != nil {
			lid = s.Aggregation.LID
		}
		if !found {
			routes.Fail("the routes leave no LID for the aggregation engine", "use fewer")
		}
		engines = append(engines, aggregation.Engine{Config: config, LID: lid})
	}
	for _, j := range jobs {
		if !j.Multicast {
			continue
		}
		var found bool
		j.group, found = free(units.FirstMulticastLID, units.PermissiveLID-1)
		if !found {
			j.Where.Get("results").Fail("no multicast LID is left for it", "use fewer groups, or results: tree")
		}
	}
	return engines
}

// growTrees lays the jobs' trees over the network, and gives each job its own.
func growTrees(net *sim.Network, engines []aggregation.Engine, jobs []*job) *aggregation.Plan {
	var requests []aggregation.Request
	var owners []*job // by request
	for _, j := range jobs {
		for _, a := range j.algorithms(true) {
			request := aggregation.Request{Hosts: j.Hosts, Streaming: a == collective.Streaming, UpSL: j.SL, DownSL: j.DownSL, Partition: j.spec.Partition, Group: j.group}
			if j.Op.Reduces() {
				request.Type = j.Type
			}
			requests, owners = append(requests, request), append(owners, j)
		}
	}
	plan, refusal := aggregation.NewPlan(net, engines, requests)
	if refusal != nil {
		owners[refusal.Request].Where.Fail(refusal.Problem, refusal.Remedy)
	}
	for i, tree := range plan.Trees {
		a := collective.LowLatency
		if tree.Streaming {
			a = collective.Streaming
		}
		owners[i].spec.Trees[a] = tree
	}
	return plan
}
