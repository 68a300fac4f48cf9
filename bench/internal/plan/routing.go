package plan

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// assignLIDs keeps the LIDs and the LMC of an imported fabric, unless its opensm.conf has another LMC and no tables depend on them.
func (f *Fabric) assignLIDs(v schema.Value, t *topology.Topology) {
	const remedy = "use fewer hosts, or a lower lmc"
	if f.Topology == scenario.Single {
		for h := range t.Hosts {
			t.Hosts[h].LID = units.LID(h + 1)
		}
		t.Switches[0].LID = units.LID(len(t.Hosts) + 1)
		return
	}
	key := v.Get("lmc")
	had, known := subnet.KnownLMC(t)
	if c := f.conf; c != nil && c.Routing.LMC.Given() && (!known || f.LFTs == "") {
		if lmc := uint8(c.Routing.LMC.Value); !key.Given() || f.LMC == lmc {
			warnings, err := c.AssignLIDs(t)
			c.key.Check(err, remedy)
			c.key.Relay(warnings)
			f.LMC = lmc
			return
		}
	}
	if known {
		if key.Given() && f.LMC != had {
			key.Fail("the file gives its hosts their LIDs and their LMC", "remove the key")
		}
		f.LMC = had
	}
	v.Check(subnet.AssignLIDs(t, f.LMC), remedy)
}

// routing is a subnet manager's work, with the topology that it was done on.
type routing struct {
	layout   *topology.Topology
	tables   subnet.Tables
	gap      error    // between two hosts, in tables that were computed
	files    []string // that held the tables
	warnings []string
}

// route computes or reads the tables, unless a variant of the scenario has done so already.
func (f *Fabric) route(s *scenario.Scenario, cache *Cache) {
	if f.Topology == scenario.Single {
		f.complete = true
		return
	}
	key, path := f.choosePolicy(s)
	done := cache.routings.get(fmt.Sprint(s.Chip.Ports, f.Digest()), latestFew, func() routing {
		r := routing{layout: f.Layout}
		if path != "" {
			read := readTables(key, path, f.Layout)
			r.tables.LFTs, r.files, r.warnings = read.LFTs, read.Files, read.Warnings
			return r
		}
		var err error
		r.tables, err = subnet.Route(f.Layout, f.Policy)
		key.Check(err, "use another routing, or other roots")
		r.gap = r.tables.Gap(f.Layout)
		return r
	})
	key.Relay(done.warnings)
	if f.Policy.Literal && done.gap != nil {
		key.Warn(fmt.Sprintf("under OpenSM's %s with these roots, %v", f.Policy.Engine, done.gap), "set fabric.routing to auto for routes that join all hosts")
	}
	f.Layout, f.routed, f.routedBy, f.tableFiles = done.layout, done.tables, key, done.files
	f.Policy.Engine, f.complete = done.tables.Engine, path == "" && done.gap == nil
	if f.Routing == subnet.Auto {
		f.Routing = f.Policy.Engine
	}
	f.adoptTables(f.routed)
}

// choosePolicy settles how the fabric is routed. It returns the key that decides it, and the path of any tables to read instead.
func (f *Fabric) choosePolicy(s *scenario.Scenario) (key schema.Value, tables string) {
	v := s.Where.Get("fabric")
	if f.LFTs != "" {
		return v.Get("lfts"), f.LFTs
	}
	if f.Routing != scenario.AsConfigured {
		f.Policy = subnet.Policy{Engine: f.Routing, Roots: f.Roots, AdaptiveSLs: f.AdaptiveSLs}
		return v.Get("routing"), ""
	}
	c := f.conf
	choice, err := c.Choose(f.Layout, f.Roots)
	c.key.Check(err, "correct the file")
	c.key.Relay(choice.Warnings)
	c.files = append(c.files, choice.Files...)
	s.AdaptAsConfigured(choice.AdaptiveSLs)
	f.Adapts, f.AdaptiveSLs = s.Fabric.Adapts, s.Fabric.AdaptiveSLs
	if f.Adapts && choice.LFTs != "" {
		v.Get("adaptive").Fail("the tables of lfts_file give one port for each LID, and no rule for choosing others", "set fabric.routing, or use false")
	}
	f.Policy = choice.Policy
	f.Policy.AdaptiveSLs = f.AdaptiveSLs
	return c.key, choice.LFTs
}

// routeSwitch gives a single switch the table that a subnet manager would, under the scenario's own routes.
func (f *Fabric) routeSwitch(v schema.Value) {
	tables, err := subnet.Route(f.Layout, subnet.Policy{Engine: subnet.MinHop})
	v.Check(err, "correct the cabling")
	f.Tables = tables.LFTs
	for lid, port := range f.Routes {
		f.Tables[0] = withRoute(f.Tables[0], lid, port)
	}
}
