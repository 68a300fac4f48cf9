package subnet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine names a way to choose routes.
type Engine string

// The engines, named as in OpenSM.
const (
	MinHop Engine = "minhop" // shortest paths by the least loaded port; may have credit loops
	UpDn   Engine = "updn"   // likewise, but never up after down
	FTree  Engine = "ftree"  // up and down a tree, with neighbouring destinations on different cables
	// Auto is whichever of those loads the busiest cable least and has no credit loop.
	Auto Engine = "auto"
)

// Unmodelled reports whether OpenSM, or NVIDIA's version of it, has an engine of this name that has no counterpart here.
func (e Engine) Unmodelled() bool {
	names := strings.Fields("dnup dor lash sssp dfsssp nue torus-2QoS pqft dfp dfp2 chain kdor-hc torus")
	return slices.Contains(names, strings.TrimPrefix(string(e), "ar_"))
}

// ParseEngine splits a name such as ar_updn, which stands for an engine with adaptive routing. It does not check the name.
func ParseEngine(name string) (engine Engine, adaptive bool) {
	if rest, adaptive := strings.CutPrefix(name, "ar_"); adaptive && Engine(rest) != Auto {
		return Engine(rest), true
	}
	return Engine(name), false
}

// Policy says how a fabric is to be routed.
type Policy struct {
	Engine Engine
	// Roots are the top switches for UpDn and FTree. Without any, they are found from the cabling.
	Roots []int
	// AdaptiveSLs is a mask of the SLs that may choose among all the ports by which the engine might have sent a host's LID.
	AdaptiveSLs uint16
	// Literal takes the roots as OpenSM does, so that a site's own mistakes show. Hosts with no path up and then down
	// between them get no route, and UpDn may take any number of cables between roots, which can close a credit loop.
	Literal bool
}

// LoopFree reports whether the routes are free of credit loops on any fabric.
func (p Policy) LoopFree() bool { return p.Engine == FTree || p.Engine == UpDn && !p.Literal }

// Tables is the unicast routes of a fabric.
type Tables struct {
	Engine Engine // that made them, which is never Auto; "" if they were read
	LFTs   topology.LFTs
	// Adaptive is by switch, or nil for static routing. A switch's group 0 is empty,
	// and any other holds the port of the forwarding table.
	Adaptive []sim.Adaptive

	openSMLevel []int32 // by switch, if UpDn took the roots that OpenSM finds
}

// Gap returns an error that names two switches whose hosts have no route to each other, or nil. The tables must come from Route.
func (t Tables) Gap(top *topology.Topology) error {
	g := newGraph(top)
	return g.gap(t.LFTs, g.edges)
}

// gap is Gap among some switches with hosts.
func (g *graph) gap(lfts topology.LFTs, edges []int32) error {
	for _, s := range edges {
		for _, d := range edges {
			if lfts[s][g.Hosts[g.hosts[d][0]].LID] == units.NoPort {
				return fmt.Errorf("no route joins the hosts on %s and %s", g.switchName(s), g.switchName(d))
			}
		}
	}
	return nil
}

// Route returns forwarding tables for t, whose LIDs must be assigned.
//
// Unless the policy is literal, every host reaches every host in its part of the fabric, or there is an
// error. LIDs of switches and aggregation nodes are routed where the engine's
// rule allows; at their own switch they go to port 0 and to Aggregation.Port.
// It is an error if adaptive choices add a credit loop.
func Route(t *topology.Topology, p Policy) (Tables, error) {
	size, err := tableSize(t)
	if err != nil {
		return Tables{}, err
	}
	g := newGraph(t)
	if p.Engine == Auto {
		return g.routeBest(p, size)
	}
	if p.Engine == UpDn {
		if tables, _, ok := g.routeFromOpenSMRoots(p, size); ok {
			return tables, nil
		}
	}
	tables, _, err := g.route(p, size)
	return tables, err
}
