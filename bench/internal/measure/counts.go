package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/portload"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Counts is all that a run has counted by the end of a window.
type Counts struct {
	Plan    *plan.Plan // its Run has the window that was used
	Network *sim.Network
	Window  Window
	Ending  Ending
	Workers int

	Stats         *sim.Stats
	Warmup        Baseline
	Packets       result.Packets // Injected, Delivered and InFlight
	Entries       []EntryCounts
	Buses         []hca.BusUse // by host
	Jobs          []*collective.Job
	Workloads     []*execute.Run
	JobTransports []JobTransport // of the collectives, and then of the workloads

	// These are nil without workloads.
	WorkloadsStill []bool // each has nothing on its way, and nothing to come
	Loads          *portload.Log

	Slices  Slices
	Batches Batches // none for a run until done, or one that ended in its warm-up
}

// StarvedAfter is how long finite work may wait beside endless traffic, with none of it delivered, before a run gives up.
const StarvedAfter = 10 * units.Millisecond

// Ending says how a window came to its end. The zero value is a window that ran its course.
type Ending struct {
	Interrupted bool
	InWarmup    bool                 // the run ended before its warm-up did
	GaveUp      bool                 // on finite work that endless traffic starves
	Jammed      bool                 // nothing more can happen, and work is left
	Deadlock    []result.DeadlockHop // empty unless buffers wait on each other in a cycle
	Offering    int                  // hosts that have a packet ready to send
}

// EntryCounts is what the hosts have counted for one traffic entry.
type EntryCounts struct {
	Plan      *traffic.Plan
	FirstQP   int
	Senders   []hca.Sender
	Delivered *meter.Flow
	NotDone   []int         // for a registered workload: the hosts at which it has work left
	Flows     hca.FlowTimes // for a flows file

	// Oldest is when the oldest undelivered message was or will be created. It is traffic.Never if none is left.
	Oldest   units.Tick
	InFlight []Flight
	// Pending yields when the messages that are still at their hosts were created, and how many were.
	Pending func(yield func(created units.Tick, messages int64))

	Transport   Transport
	Connections hca.Connections
	Control     hca.Notices
	Posting     hca.Posting
}

// Flight is a packet that is in the network at the end of the window.
type Flight struct {
	Source        int
	EndsMessage   bool
	Created, Sent units.Tick
}

// Transport is what the receivers and connections of an entry have counted since time zero.
type Transport struct {
	hca.Counts
	Ordered      bool // receivers look at the order of packets; if not, the counts are 0
	LostMessages int64
}

// JobTransport is what the reliable connections of a collective or a workload have counted.
type JobTransport struct {
	hca.Counts
	hca.Connections
	Control hca.Notices
	Hosts   int
}

// Baseline holds, as of the start of a window, the counts that run from time zero. The zero value is for time zero.
type Baseline struct {
	drops     map[sim.DropKey]sim.DropCount
	counters  map[sim.End]*sim.Counters // of the ports with errors or marks
	transport []Transport               // by entry
}

// NewBaseline keeps what a window's figures must leave out.
func NewBaseline(stats *sim.Stats, transport []Transport) Baseline {
	b := Baseline{stats.Drops, map[sim.End]*sim.Counters{}, transport}
	for node := range sim.NodeID(len(stats.Switches) + len(stats.Hosts)) {
		for i, port := range portStats(stats, node) {
			if faults(&port.Counters)+port.Counters.PortXmitFECNMarks > 0 {
				b.counters[sim.End{Node: node, Port: units.Port(i + 1)}] = new(port.Counters)
			}
		}
	}
	return b
}

// DroppedSince returns how many packets each of the first flows has lost since the baseline.
func (b *Baseline) DroppedSince(drops map[sim.DropKey]sim.DropCount, flows int) []int64 {
	dropped := make([]int64, flows)
	for key, count := range drops {
		if int(key.Flow) < flows {
			dropped[key.Flow] += count.Packets - b.drops[key].Packets
		}
	}
	return dropped
}

func portStats(stats *sim.Stats, node sim.NodeID) []sim.PortStats {
	if host := int(node) - len(stats.Switches); host >= 0 {
		return stats.Hosts[host : host+1]
	}
	return stats.Switches[node]
}
