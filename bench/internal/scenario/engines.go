package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxEngineMemory = 4 * units.GiB
	maxOutstanding  = 1 << 16
	largestElement  = units.Bytes(16) // a segment never ends inside one

	engineRemedy = "use a preset that has one (edr36, hdr40, ndr64)"
)

var sharpKeys = []string{"memory", "streaming_trees", "outstanding", "width", "latency", "payload"}

// readSharp reads the engine that the chips have if anything asks for one.
func (r *resolver) readSharp() {
	v := r.root.get("chip.sharp")
	c, found := sharp.Preset(r.Chip.Preset)
	if !found {
		if v.given() {
			v.fail(r.Chip.Preset+" has no aggregation engine", engineRemedy+", or remove the key")
		}
		return
	}
	c.Memory = v.get("memory").size(c.Memory, largestElement, maxEngineMemory)
	c.StreamingTrees = v.get("streaming_trees").count(c.StreamingTrees, 0, sim.MaxPorts)
	c.Outstanding = v.get("outstanding").count(c.Outstanding, 1, maxOutstanding)
	c.Width = v.get("width").size(c.Width, 1, sim.MaxDatapath)
	c.Latency = units.Cycle(v.get("latency").count(int(c.Latency), 0, int(sim.MaxPipeline)))
	payload := v.get("payload")
	c.Payload = payload.size(c.Payload, largestElement, maxMTU)
	if c.Payload%largestElement != 0 {
		payload.fail(fmt.Sprintf("%d bytes is not a multiple of %d, the largest element", c.Payload, largestElement), nearestMultiples(c.Payload, largestElement))
	}
	r.engine = &c
	if v.given() {
		r.Sharp = r.engine
	}
}

func nearestMultiples(size, step units.Bytes) string {
	below := size / step * step
	if below == 0 {
		return "use " + quantity.FormatSize(step)
	}
	return fmt.Sprintf("use %s or %s", quantity.FormatSize(below), quantity.FormatSize(below+step))
}

func sharpObject(c *sharp.Config) object {
	return object{
		{"memory", quantity.FormatSize(c.Memory)}, {"streaming_trees", c.StreamingTrees}, {"outstanding", c.Outstanding},
		{"width", quantity.FormatSize(c.Width)}, {"latency", c.Latency}, {"payload", quantity.FormatSize(c.Payload)},
	}
}

// lidFinder returns a function that takes the lowest LID of a range that nothing has, routes or sends to.
func (s *Scenario) lidFinder() func(first, last units.LID) (units.LID, bool) {
	taken := map[units.LID]bool{}
	for i := range s.Traffic {
		t := &s.Traffic[i]
		taken[t.LID] = true
		if t.List == nil {
			continue
		}
		for _, script := range t.List.Scripts {
			for _, l := range script.Packets {
				taken[l.Packet.DLID] = true
			}
		}
	}
	return func(first, last units.LID) (units.LID, bool) {
		for lid := first; lid <= last; lid++ {
			_, replayed := s.Routes[lid]
			_, routed := s.Fabric.Routes[lid]
			_, group := s.Groups[lid]
			if !taken[lid] && !replayed && !routed && !group && s.Fabric.owner(lid) == NoHost {
				taken[lid] = true
				return lid, true
			}
		}
		return 0, false
	}
}

// addressEngines gives each engine its LID, and each tree that answers by multicast its group.
func (r *resolver) addressEngines() {
	if r.Sharp == nil {
		return
	}
	free := r.lidFinder()
	for i := range r.Fabric.Layout.Switches {
		s := &r.Fabric.Layout.Switches[i]
		lid, found := s.LID, true
		if r.Fabric.Topology == Single {
			lid, found = free(1, units.MaxUnicastLID)
		} else if s.Aggregation != nil {
			lid = s.Aggregation.LID
		}
		if !found {
			r.root.get("fabric.routes").fail("the routes leave no LID for the aggregation engine", "use fewer")
		}
		r.engines = append(r.engines, aggregation.Engine{Config: r.Sharp, LID: lid})
	}
	for i := range r.Collectives {
		if c := &r.Collectives[i]; c.multicast {
			var found bool
			c.group, found = free(units.FirstMulticastLID, units.PermissiveLID-1)
			if !found {
				c.entry.get("results").fail("no multicast LID is left for it", "use fewer groups, or results: tree")
			}
		}
	}
}

// Plan lays the collectives' trees over the scenario's network, and returns the jobs
// with their trees. It is for a scenario with engines. Its error is a *document.Error.
func (s *Scenario) Plan(net *sim.Network) ([]*collective.Spec, *aggregation.Plan, error) {
	var requests []aggregation.Request
	var owners []int // by request
	specs := s.Specs()
	for i := range s.Collectives {
		c := &s.Collectives[i]
		for _, a := range slices.DeleteFunc([]collective.Algorithm{c.Algorithm, c.Fallback}, func(a collective.Algorithm) bool { return !onTree(a) }) {
			request := aggregation.Request{
				Hosts: c.hosts, Streaming: a == collective.Streaming, UpSL: c.SL, DownSL: c.downSL, Partition: c.Partition, Group: c.group,
			}
			if c.Op.Reduces() {
				request.Type = c.Type
			}
			requests, owners = append(requests, request), append(owners, i)
		}
	}
	plan, refusal := aggregation.NewPlan(net, s.engines, requests)
	if refusal != nil {
		entry := s.Collectives[owners[refusal.Request]].entry
		return nil, nil, entry.at.Refuse(entry.key, refusal.Problem, refusal.Remedy)
	}
	for i, tree := range plan.Trees {
		a := collective.LowLatency
		if tree.Streaming {
			a = collective.Streaming
		}
		specs[owners[i]].Trees[a] = tree
	}
	return specs, plan, nil
}

// Specs returns new copies of the jobs, without trees.
func (s *Scenario) Specs() (specs []*collective.Spec) {
	for i := range s.Collectives {
		spec := s.Collectives[i].Spec
		spec.Trees = map[collective.Algorithm]*aggregation.Tree{}
		specs = append(specs, &spec)
	}
	return specs
}
