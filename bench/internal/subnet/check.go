package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSamples is how many unreachable pairs a Report lists.
const MaxSamples = 10

// Report is what CheckTables found on the paths from hosts to hosts.
type Report struct {
	Pairs              int64 // ordered, of different hosts
	Unreachable        int64 // pairs for which any LID of the destination does not arrive
	UnreachableSamples []Pair
	ForwardingLoops    int // LIDs for which packets go round for ever
	// CreditLoop is a cycle of output ports that wait on each other when all
	// traffic is on one VL, or nil. Each leads to the switch of the next.
	CreditLoop []Channel
}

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

// CheckTables follows the tables from every host to every LID of every other. It seeks
// a credit loop over every way that adaptive routing may take.
func CheckTables(t *topology.Topology, tables Tables) Report {
	report := checkStatic(t, tables.LFTs)
	if tables.Adaptive != nil && report.CreditLoop == nil {
		report.CreditLoop = newGraph(t).adaptiveLoop(tables)
	}
	return report
}

// checkStatic visits a switch once for each LID, however many paths cross it.
func checkStatic(t *topology.Topology, lfts topology.LFTs) Report {
	g := newGraph(t)
	c := checker{graph: g, lfts: lfts, waits: newWaits(g), failed: make([]bool, len(t.Switches))}
	c.report.Pairs = int64(len(t.Hosts)) * int64(len(t.Hosts)-1)
	var loose, everyone []int
	for h := range t.Hosts {
		everyone = append(everyone, h)
		if _, port := g.attachment(h); port == 0 {
			loose = append(loose, h)
		}
	}
	for h := 0; h < len(t.Hosts); {
		end := c.nextBatch(h)
		c.followAll()
		for first := 0; h < end; h++ {
			if paths := c.paths(h); paths == 0 {
				c.unreachable(everyone, h, t.Hosts[h].LID)
			} else {
				c.unreachable(loose, h, t.Hosts[h].LID)
				c.tally(h, first, paths)
				first += paths
			}
		}
	}
	c.report.CreditLoop = c.waits.cycle()
	return c.report
}

// batchLIDs is about how many LIDs are followed together. Neighbouring LIDs
// share cache lines of the tables, which matters in a large fabric.
const batchLIDs = 256

// fate is what becomes of packets for a LID once they are at a switch.
type fate uint8

const (
	unvisited fate = iota
	onPath
	arrives
	lost
)

// destination is a LID of the current batch.
type destination struct {
	lid    units.LID
	faulty bool // it does not arrive from some switch
	goal   Channel
	loops  bool // it goes round for ever from some switch
}

type checker struct {
	*graph
	lfts   topology.LFTs
	waits  *waits
	batch  []destination
	fates  []fate // by switch and place in batch
	failed []bool // by switch, for the host that is being tallied
	path   []Channel
	report Report
}

// paths returns how many LIDs of a host can be followed.
func (c *checker) paths(h int) int {
	if _, port := c.attachment(h); port == 0 || !assigned(c.Hosts[h].LID) {
		return 0
	}
	return 1 << min(c.Hosts[h].LMC, MaxLMC)
}

// nextBatch makes a batch of the hosts from h on, and returns the first that is not in it.
func (c *checker) nextBatch(h int) int {
	for c.batch = c.batch[:0]; h < len(c.Hosts) && len(c.batch) < batchLIDs; h++ {
		attachment, port := c.attachment(h)
		for path := range c.paths(h) {
			c.batch = append(c.batch, destination{lid: c.Hosts[h].LID + units.LID(path), goal: Channel{int(attachment), port}})
		}
	}
	size := len(c.Switches) * len(c.batch)
	c.fates = slices.Grow(c.fates[:0], size)[:size]
	clear(c.fates)
	return h
}

func (c *checker) fate(s, i int) *fate { return &c.fates[s*len(c.batch)+i] }

// sends reports whether switch s has a host other than d.
func (c *checker) sends(s int32, d *destination) bool {
	return int(s) != d.goal.Switch || len(c.hosts[s]) > 1
}

func (c *checker) followAll() {
	for _, s := range c.edges {
		for i := range c.batch {
			if d := &c.batch[i]; c.sends(s, d) && c.follow(int(s), i) != arrives {
				d.faulty = true
			}
		}
	}
}

// tally adds the faults of host h, whose LIDs start at a place in the batch.
func (c *checker) tally(h, first, paths int) {
	clear(c.failed)
	for i := first; i < first+paths; i++ {
		d := &c.batch[i]
		if !d.faulty {
			continue
		}
		for _, s := range c.edges {
			if c.sends(s, d) && *c.fate(int(s), i) != arrives && !c.failed[s] {
				c.failed[s] = true
				c.unreachable(c.hosts[s], h, d.lid)
			}
		}
		if d.loops {
			c.report.ForwardingLoops++
		}
	}
}

// unreachable counts a pair for each source, in ascending order, other than the destination itself.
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

// follow walks from switch s until the fate of the batch's LID i is known, and notes which ports wait on which.
func (c *checker) follow(s, i int) fate {
	d, path, result := &c.batch[i], c.path[:0], lost
	var behind *waiter
	for {
		here := Channel{s, lookUp(c.lfts, s, d.lid)}
		cable, known := c.waits.toSwitch(here), c.fate(s, i)
		if cable != nil && behind != nil {
			behind.on.Set(int(here.Port))
		}
		if *known == onPath {
			d.loops = true
			break
		}
		if *known != unvisited {
			result = *known
			break
		}
		*known = onPath
		path = append(path, here)
		if here == d.goal {
			result = arrives
		}
		if cable == nil {
			break
		}
		s, behind = int(cable.next), cable
	}
	for _, passed := range path {
		*c.fate(passed.Switch, i) = result
	}
	c.path = path
	return result
}
