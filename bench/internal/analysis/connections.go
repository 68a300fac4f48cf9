package analysis

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// This file is about the reliable connections of collectives and workloads.

// jobConnectionFailed finds a job with a connection that ran out of retries.
func jobConnectionFailed(q *inquiry) *finding {
	j := q.FailedJob()
	if j == nil {
		return nil
	}
	return &finding{cause: result.CauseConnectionFailed, evidence: failedConnection{q.Figures, j.Name, j.Reliable, whyJobRetried(q.Figures, j).evidence}, coversLoss: true}
}

// strandedJob finds, in a run that can go no further, a job whose connections wait for a time-out that never comes.
func strandedJob(f *measure.Figures) *finding {
	i := slices.IndexFunc(f.JobConnections, func(j *measure.JobConnections) bool { return j.Stranded > 0 })
	if i < 0 || f.Packets.InFlight > 0 {
		return nil
	}
	j := f.JobConnections[i]
	why := whyJobRetried(f, j)
	return found(why.cause, strandedConnections{j.Name, j.Stranded, f.Plan.Reliable.Timeout, why.evidence})
}

// whyJobRetried says what makes a job's connections send packets again, or wait to.
func whyJobRetried(f *measure.Figures, j *measure.JobConnections) *finding {
	if len(j.Dropped) > 0 {
		why := whyLost(f.Net, j.Dropped)
		return found(why.cause, lossRetried{why: why, drops: j.Dropped})
	} else if j.Reordered > 0 && j.Reliable.NAKs > 0 {
		return found(result.CauseReordering, jobReordered{j.Reordered})
	}
	return found(result.CauseRetransmission, whyResponsesAreLate(f))
}

// transportBounds returns the time that a collective loses to sending packets again, and to congestion control.
func transportBounds(f *measure.Figures, j *measure.Job, work float64) (bounds []bound) {
	r := j.Reliable
	if r == nil {
		return nil
	}
	if j.RetransmittedPackets > 0 {
		resent := work * ratio(float64(j.RetransmittedPackets), float64(r.ArrivedPackets-r.ACKs-r.NAKs+j.Dropped))
		// Several connections may have waited at once.
		waited := float64(r.Timeouts) * f.Plan.Reliable.Timeout.Nanoseconds() / float64(j.Spec.Repeat)
		bounds = append(bounds, bound{result.CauseRetransmission, min(work, resent+waited), jobResends{j, whyJobRetried(f, j.Connections).evidence}})
	}
	if c := j.CongestionControl; c != nil {
		bounds = append(bounds, bound{result.CauseCongestionControl, min(work, c.Paused*f.Window.CyclesNS(f.Window.End)/float64(j.Spec.Repeat)), jobPaced{c}})
	}
	return bounds
}
