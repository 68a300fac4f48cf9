package measure

import (
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// listedFailures is the most failed connections that a result names for an entry or a job.
const listedFailures = 100

// JobConnections is how the reliable connections of a collective or a workload fared in the whole run.
type JobConnections struct {
	result.JobTransport
	Name, Section string // of the job, and of the scenario's list that has it
	Finished      bool

	Dropped      Drops      // of all its packets
	Reordered    int64      // packets
	WaitingSince units.Tick // of the connection that has waited longest for a response
	Stranded     int        // connections that wait for ever, if none of the job's packets is on its way
}

// newJobConnections takes the index of a job among the collectives and then the workloads.
func newJobConnections(c *Counts, index int, section, name string, finished bool) *JobConnections {
	t := &c.JobTransports[index]
	j := &JobConnections{
		Name: name, Section: section, Finished: finished, Dropped: Drops{},
		Reordered: t.Reordered, WaitingSince: t.Waiting, Stranded: t.Stranded,
	}
	for key, count := range c.Stats.Drops {
		if int(key.Flow) == len(c.Entries)+index {
			j.Dropped[key.Reason] += count.Packets
		}
	}
	if t.Made == 0 {
		return j
	}
	j.RetransmittedPackets, j.Reliable = t.Retransmitted, reliableResult(&t.Counts, &t.Connections, c.Window)
	if c.Plan.Congestion != nil {
		j.CongestionControl = controlResult(t.Control, t.Hosts, Window{Clock: c.Window.Clock, End: c.Window.End})
	}
	return j
}

// FailedJob returns the first collective or workload with a connection that ran out of retries, or nil.
func (f *Figures) FailedJob() *JobConnections {
	return first(f.JobConnections, (*JobConnections).Failed)
}

func reliableResult(t *hca.Counts, c *hca.Connections, w Window) *result.ReliableResult {
	r := &result.ReliableResult{
		ArrivedPackets: t.Received, ACKs: t.ACKs, NAKs: t.NAKs, Timeouts: t.Timeouts,
		DuplicatePackets: t.Duplicates, OutOfSequencePackets: t.OutOfSequence,
		Connections: c.Made, FailedConnections: int64(len(c.Failures)), FlushedMessages: c.Flushed, Failures: []result.ConnectionFailure{},
	}
	for _, f := range c.Failures[:min(len(c.Failures), listedFailures)] {
		failure := result.ConnectionFailure{Host: f.Host, Peer: f.Peer, QP: f.QP, AtNS: w.TicksNS(f.At), Cause: "sequence-error"}
		if f.TimedOut {
			failure.Cause = "timeout"
		}
		r.Failures = append(r.Failures, failure)
	}
	return r
}

func controlResult(n hca.Notices, senders int, w Window) *result.ControlResult {
	return &result.ControlResult{
		Marks: n.Marks, Notifications: n.Notifications, MeanIndex: Ratio(float64(n.Indices), float64(n.Sent)), PeakIndex: n.Peak,
		Paused: Ratio(float64(n.Paused)/float64(senders), w.ticks()),
	}
}
