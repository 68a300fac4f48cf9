package scenario

import (
	"fmt"
	"unsafe"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// maxFootprint is the most memory that a run may need for its traffic and collectives.
const maxFootprint = 2 * units.GiB

// What each part of an entry adds to a run's peak memory, as measured, garbage included.
const (
	perSender    units.Bytes = 1200
	perResponder units.Bytes = 900 // a host that acknowledges or answers
	perReceiver  units.Bytes = 64
	perQueuePair units.Bytes = 56
	perListed    units.Bytes = 160 // a flow of a file, or a packet of a capture
	perRank      units.Bytes = 2400
	perTally     units.Bytes = 32
	perHistogram             = units.Bytes(unsafe.Sizeof(latency.Histogram{}))
)

// fewEntries cannot outgrow maxFootprint within the limits of each.
const fewEntries = 2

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

// Footprint refuses a scenario that would need too much memory, before Resolve has
// spent any on its entries. It leaves all other faults for Resolve to find.
func (s Source) Footprint() (f Footprint, err error) {
	r := s.newResolver()
	lists := []value{r.root.get("traffic"), r.root.get(collectivesName)}
	count := 0
	for _, list := range lists {
		if list.given() {
			count += len(list.node.Children)
		}
	}
	if count <= fewEntries ||
		r.run(r.readVersion, r.readKeys, r.readTopology, r.readChip, r.readSharp, r.readFabric, r.readTables, r.readPartitions) != nil {
		return f, nil //nolint:nilerr // Resolve reports it
	}
	seen := 0
	for i, add := range []func(*Footprint, value){r.weighTraffic, r.weighCollective} {
		for _, entry := range lists[i].entries() {
			add(&f, entry)
			if r.root.report.err != nil {
				return Footprint{}, nil //nolint:nilerr // likewise
			}
			seen++
			if f.total > maxFootprint {
				lists[i].fail(
					fmt.Sprintf("the first %d of the %d entries of traffic and collectives already need more than the limit of %s of memory",
						seen, count, quantity.FormatSize(maxFootprint)),
					"combine entries, or give them fewer hosts, queue pairs or flows")
				return f, r.root.report.err
			}
		}
	}
	return f, nil
}

func (r *resolver) weighTraffic(f *Footprint, v value) {
	meter := 2*perHistogram + perTally*units.Bytes(r.Fabric.Hosts)
	var state units.Bytes
	switch {
	case v.get("flows").given():
		if table, bad := r.source.flowTables.get(r.absolutePath(v.get("flows"))); bad == nil {
			state = r.weighListed(len(table.Flows))
		}
	case v.get("replay").given():
		state = r.weighListed(len(r.source.recordings.get(r.absolutePath(v.get("replay"))).packets))
	default:
		var t Traffic
		t.readHosts(v, r.membersOf(v), r.Fabric.Hosts)
		t.readMessages(v)
		state = units.Bytes(len(t.From))*(perSender+units.Bytes(t.QPs)*perQueuePair) + units.Bytes(len(t.To))*perReceiver
		if t.Op.Reliable() || t.Pattern == PingPong {
			state += units.Bytes(len(t.To)) * perResponder
		}
		if t.Pattern == PingPong {
			meter += perHistogram
		}
	}
	f.total, f.meter = f.total+state+meter, f.meter+meter
}

// weighListed takes each of n flows or packets to have a sender of its own, while there are hosts.
func (r *resolver) weighListed(n int) units.Bytes {
	return units.Bytes(n)*perListed + units.Bytes(min(n, r.Fabric.Hosts))*perSender
}

func (r *resolver) weighCollective(f *Footprint, v value) {
	f.total += units.Bytes(len(v.get("hosts").hosts(r.membersOf(v), r.Fabric.Hosts))) * perRank
}

func (r *resolver) membersOf(entry value) []int {
	return r.members(entry.get("partition"), r.readPartition(entry.get("partition")))
}
