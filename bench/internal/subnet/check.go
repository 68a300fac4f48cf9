package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSamples is how many examples of each fault a Report keeps.
const MaxSamples = 10

// Report is what Check found on the paths from hosts to hosts.
type Report struct {
	Pairs              int64 // ordered, of different hosts
	Unreachable        int64 // pairs for which any LID of the destination does not arrive
	UnreachableSamples []Pair
	ForwardingLoops    int // LIDs for which packets go round for ever
	LoopSamples        []ForwardingLoop
	// CreditLoop is a cycle of output ports that wait on each other when all
	// traffic is on one VL, or nil. Each leads to the switch of the next.
	CreditLoop []Channel
}

// OK reports whether Check found no fault.
func (r Report) OK() bool { return r.Unreachable == 0 && r.ForwardingLoops == 0 && r.CreditLoop == nil }

// Pair is two hosts, and a LID of the second that the first cannot reach. Trace says why.
type Pair struct {
	Source, Destination int
	DLID                units.LID
}

// Channel is an output port of a switch.
type Channel struct {
	Switch int
	Port   units.Port
}

// ForwardingLoop is a cycle of ports round which the tables send one LID.
type ForwardingLoop struct {
	DLID  units.LID
	Cycle []Channel
}

// Check follows the tables from every host to every LID of every other. It
// visits a switch once for each LID, however many paths cross it.
func Check(t *topology.Topology, lfts topology.LFTs) Report {
	g := newGraph(t)
	c := checker{graph: g, lfts: lfts, waits: newWaits(g), fate: make([]fate, len(t.Switches)), steps: make([]step, len(t.Switches))}
	c.report.Pairs = int64(len(t.Hosts)) * int64(len(t.Hosts)-1)
	var loose, everyone []int
	for h := range t.Hosts {
		everyone = append(everyone, h)
		if _, port := g.home(h); port == 0 {
			loose = append(loose, h)
		}
	}
	failed := make([]bool, len(t.Switches))
	for h, host := range t.Hosts {
		home, port := g.home(h)
		if port == 0 || !assigned(host.LID) {
			c.unreachable(everyone, h, host.LID)
			continue
		}
		c.unreachable(loose, h, host.LID)
		clear(failed)
		for path := range 1 << min(host.LMC, MaxLMC) {
			lid, looped := host.LID+units.LID(path), false
			c.begin(lid)
			for _, s := range g.homes {
				if s == home && len(g.hosts[s]) == 1 {
					continue
				}
				f := c.follow(int(s), lid, Channel{int(home), port})
				looped = looped || f == loops
				if f != arrives && !failed[s] {
					failed[s] = true
					c.unreachable(g.hosts[s], h, lid)
				}
			}
			if looped {
				c.report.ForwardingLoops++
			}
		}
	}
	c.report.CreditLoop = c.waits.cycle()
	return c.report
}

// fate is what becomes of packets for the LID in hand once they are at a switch.
type fate uint8

const (
	unvisited fate = iota
	onPath
	arrives
	lost
	loops
)

// step is where a switch sends the LID in hand: the port, and the switch it leads to or -1.
type step struct {
	port units.Port
	next int32
}

type checker struct {
	*graph
	lfts   topology.LFTs
	waits  *waits
	fate   []fate
	steps  []step
	path   []Channel
	report Report
}

// begin takes up a LID. Reading all tables in one pass lets the cache misses overlap, which a walk does not.
func (c *checker) begin(lid units.LID) {
	clear(c.fate)
	for s := range c.steps {
		c.steps[s].port = lookUp(c.lfts, s, lid)
	}
	for s := range c.steps {
		c.steps[s].next = c.waits.leadsTo(Channel{s, c.steps[s].port})
	}
}

// unreachable counts the ascending sources, but for the destination itself.
func (c *checker) unreachable(sources []int, destination int, lid units.LID) {
	r := &c.report
	r.Unreachable += int64(len(sources))
	if _, among := slices.BinarySearch(sources, destination); among {
		r.Unreachable--
	}
	for _, source := range sources {
		if len(r.UnreachableSamples) == MaxSamples {
			break
		}
		if source != destination {
			r.UnreachableSamples = append(r.UnreachableSamples, Pair{source, destination, lid})
		}
	}
}

// follow walks from switch s until the fate of lid is known, and notes which ports wait on which.
func (c *checker) follow(s int, lid units.LID, goal Channel) fate {
	path, result := c.path[:0], lost
	for {
		here, onward := Channel{s, c.steps[s].port}, int(c.steps[s].next)
		if onward >= 0 && len(path) > 0 {
			c.waits.add(path[len(path)-1], here.Port)
		}
		if c.fate[s] == onPath {
			result = loops
			if r := &c.report; len(r.LoopSamples) < MaxSamples {
				r.LoopSamples = append(r.LoopSamples, ForwardingLoop{lid, slices.Clone(path[slices.Index(path, here):])})
			}
			break
		}
		if c.fate[s] != unvisited {
			result = c.fate[s]
			break
		}
		c.fate[s] = onPath
		path = append(path, here)
		if here == goal {
			result = arrives
		}
		if s = onward; s < 0 {
			break
		}
	}
	for _, passed := range path {
		c.fate[passed.Switch] = result
	}
	c.path = path
	return result
}
