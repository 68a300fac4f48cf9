package plan

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// bind finds the hosts of each traffic entry and collective, and reads the entries' files.
// It refuses a scenario that would need too much memory before later stages spend any on it.
func bind(s *scenario.Scenario, ports *portMap, names *scenario.Names, cache *Cache) ([]Traffic, Footprint) {
	f := ports.fabric
	var total Footprint
	seen, count := 0, len(s.Traffic)+len(s.Collectives)
	add := func(list string, state, meter units.Bytes) {
		if state > maxFootprint {
			s.Where.Get(list).Fail(fmt.Sprintf("one of its entries alone needs about %s of memory, and the limit is %s", text.Size(state), quantity.FormatSize(maxFootprint)),
				"give it fewer hosts or queue pairs")
		}
		if count <= fewEntries {
			return
		}
		seen, total.total, total.meter = seen+1, total.total+state+meter, total.meter+meter
		if total.total > maxFootprint {
			s.Where.Get(list).Fail(fmt.Sprintf("the first %d of the %d entries of traffic and collectives already need more than the limit of %s of memory",
				seen, count, quantity.FormatSize(maxFootprint)), "combine entries, or give them fewer hosts, queue pairs or flows")
		}
	}
	traffic := make([]Traffic, len(s.Traffic))
	for i := range traffic {
		t := &traffic[i]
		t.Traffic = s.Traffic[i]
		t.Bind(names, f.members)
		switch t.Pattern {
		case scenario.FromFile:
			t.FlowFile = readFlowFile(t, cache)
		case scenario.Replayed:
			t.recording = readRecording(t, cache)
		}
		if t.SizeFile != "" {
			t.Sizes = readSizes(t, cache)
		}
		state, meter := t.footprint(f.Hosts)
		if t.Pattern != scenario.Replayed && t.posted(func(host int) *scenario.Port { return &ports.byHost[host].Port }) {
			state += t.softwareFootprint()
		}
		add("traffic", state, meter)
	}
	for i := range s.Collectives {
		c := &s.Collectives[i]
		c.Bind(names, f.members)
		add("collectives", units.Bytes(len(c.Hosts))*rankFootprint(c), 0)
	}
	return traffic, total
}

const (
	// maxFootprint is the most memory that a run may need for its traffic and collectives.
	maxFootprint = 2 * units.GiB
	// Up to fewEntries are held to that one by one.
	fewEntries = 2
)

// What each part of an entry adds to a run's peak memory, as measured, garbage included.
const (
	perSender     units.Bytes = 1200
	perResponder  units.Bytes = 900 // a host that acknowledges or answers
	perReceiver   units.Bytes = 64
	perQueuePair  units.Bytes = 56
	perListed     units.Bytes = 160 // a flow of a file, or a packet of a capture
	perSize       units.Bytes = 80  // of a mix
	perRank       units.Bytes = 2400
	perProcess    units.Bytes = 2000
	perPosted     units.Bytes = 120  // a message that software holds
	perIdleSlot   units.Bytes = 5    // room for one
	perPeerRank   units.Bytes = 6000 // in place of perRank, if it sends over reliable connections
	perConnection units.Bytes = 1300 // of such a rank
	perTally      units.Bytes = 32
	perHistogram              = units.Bytes(unsafe.Sizeof(latency.Histogram{}))
)

// Footprint is an estimate of the memory that a run needs for its traffic and collectives.
type Footprint struct {
	total units.Bytes // with one worker
	meter units.Bytes // the part that each further worker needs again
}

// MostWorkers returns how many workers keep a run within the limit.
func (f Footprint) MostWorkers() int {
	if f.meter == 0 {
		return sim.MaxWorkers
	}
	// Several workers have a meter each, and one more for their sum.
	return int(min(max((maxFootprint-f.total)/f.meter, 1), sim.MaxWorkers))
}

// footprint returns the memory of the entry's hosts, and that of one worker's meter.
func (t *Traffic) footprint(hosts int) (state, meter units.Bytes) {
	meter = 2*perHistogram + perTally*units.Bytes(hosts)
	// Each flow or packet is taken to have a sender of its own, while there are hosts.
	listed := func(n int) units.Bytes { return units.Bytes(n)*perListed + units.Bytes(min(n, hosts))*perSender }
	switch t.Pattern {
	case scenario.FromFile:
		return listed(len(t.FlowFile.Flows)), meter
	case scenario.Replayed:
		return listed(len(t.recording.packets)), meter
	case scenario.PingPong:
		meter += perHistogram
	}
	state = units.Bytes(len(t.From))*(perSender+units.Bytes(t.QPs)*perQueuePair) + units.Bytes(len(t.To))*perReceiver + units.Bytes(len(t.Sizes))*perSize
	if t.Op.Reliable() || t.Pattern == scenario.PingPong {
		state += units.Bytes(len(t.To)) * perResponder
	}
	return state, meter
}

// softwareFootprint returns what the processes that post the entry add.
func (t *Traffic) softwareFootprint() units.Bytes {
	processes, slots := len(t.From), units.Bytes(t.QPs*t.PostedDepth())
	if t.Op.Reliable() {
		processes = max(processes, len(t.To))
	}
	each := slots * perIdleSlot
	if t.Load == 1 && t.Pattern != scenario.PingPong { // it keeps all its slots full
		each += min(slots, units.Bytes(cmp.Or(t.Messages, math.MaxInt32))) * perPosted
	}
	return units.Bytes(processes)*perProcess + units.Bytes(len(t.From))*each
}

// rankFootprint returns the memory of one rank of a collective.
func rankFootprint(c *scenario.Collective) units.Bytes {
	if c.Unreliable || !slices.Contains(collective.OnHosts, c.Algorithm) {
		return perRank
	}
	return perPeerRank + units.Bytes(peersOf(c.Algorithm, len(c.Hosts)))*perConnection
}

// peersOf returns about how many of so many ranks each one is connected to, under an algorithm on the hosts.
func peersOf(a collective.Algorithm, ranks int) int {
	switch a {
	case collective.Pairwise:
		return ranks - 1
	case collective.RecursiveDoubling:
		return bits.Len(uint(ranks))
	}
	return 2
}
