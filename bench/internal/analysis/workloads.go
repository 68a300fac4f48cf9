package analysis

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// hidden is the share of a workload's time under which its exposed communication does not bound it.
	hidden = 0.25
	// paced is how busy a link must be for the data on it to be more than latency.
	paced = 0.25
)

// Evidence about workloads.
type (
	// haltedWorkload will never finish. why is nil unless the network has lost or reordered its packets.
	haltedWorkload struct {
		*measure.Workload
		why evidence
	}
	unfinishedWorkload struct {
		*measure.Workload
		window measure.Window
	}
	boundWorkload struct {
		*measure.Workload
		bound
	}
	// heldBy is links of one kind that hold up a critical path, the longest first.
	heldBy struct {
		bound
		links []measure.Lane
		first float64 // the nanoseconds of the first
	}
	pathInServers  struct{ ns float64 }
	pathComputing  struct{ ns float64 }
	pathUnresolved struct{ *measure.Path }
	slackLinks     struct{ *measure.Path }
	timedOut       struct {
		*measure.Workload
		why evidence
	}
)

// addWorkloads puts first a workload that is unfinished, and else what bounded the longest. Traffic that is held back,
// and collectives, keep the cause unless a workload is stuck.
func (a *account) addWorkloads(f *measure.Figures) {
	w := f.UnfinishedWorkload()
	switch {
	case w == nil:
		w = slices.MaxFunc(f.Workloads, func(a, b *measure.Workload) int { return cmp.Compare(a.TimeNS, b.TimeNS) })
		b := boundOfWorkload(f, w)
		if a.cause == result.CauseNone {
			a.cause = b.cause
		}
		if f.Status == result.StatusDeadlock || f.Status == result.StatusFailed || f.Unfinished() != nil {
			a.sentences = append(a.sentences, boundWorkload{w, b})
		} else {
			a.startWith(boundWorkload{w, b})
		}
	case w.Stuck:
		a.addHalted(f, w)
	default:
		if a.cause == result.CauseNone {
			a.cause = result.CauseUnfinished
		}
		a.startWith(unfinishedWorkload{w, f.Window})
	}
}

// addHalted leaves it to the rules for traffic to explain a failed connection, or packets that cannot move.
func (a *account) addHalted(f *measure.Figures, w *measure.Workload) {
	e, cause := haltedWorkload{Workload: w}, result.CauseUnfinished
	if c := w.Connections; c.Stranded > 0 {
		why := whyJobRetried(f, c)
		cause, e.why = why.cause, strandedConnections{c.Name, c.Stranded, f.Plan.Reliable.Timeout, why.evidence}
	} else if w.DroppedPackets > w.RetransmittedPackets {
		why := whyLost(f.Net, c.Dropped)
		cause, e.why = why.cause, lostForGood{why}
	}
	if f.Status == result.StatusFailed || f.NetworkJammed {
		e.why = nil
	} else {
		a.cause = cause
	}
	a.startWith(e)
}

// boundOfWorkload explains the largest part of the communication on a workload's critical path, if much of that is exposed.
func boundOfWorkload(f *measure.Figures, w *measure.Workload) bound {
	p := w.Path
	if w.ExposedCommunicationNS <= hidden*w.TimeNS {
		return bound{result.CauseCompute, p.ComputeNS, pathComputing{p.ComputeNS}}
	}
	bounds := []bound{{result.CauseServerLink, p.ServerNS, pathInServers{p.ServerNS}}, slackBound(f, w), {result.CauseUnknown, p.UnresolvedNS, pathUnresolved{p}}}
	for _, h := range holdersByCause(f, p) {
		bounds = append(bounds, bound{h.cause, h.ns, h})
	}
	return longest(bounds...)
}

// slackBound explains the time in the fabric in which no link held up the critical path.
func slackBound(f *measure.Figures, w *measure.Workload) bound {
	p := w.Path
	if r := w.Reliable; r != nil && r.Timeouts > 0 && float64(r.Timeouts)*f.Plan.Reliable.Timeout.Nanoseconds() >= explains*p.LatencyNS {
		return bound{result.CauseRetransmission, p.LatencyNS, timedOut{w, whyJobRetried(f, w.Connections).evidence}}
	}
	if c := w.CongestionControl; c != nil && c.Paused*f.Window.CyclesNS(f.Window.End) >= explains*p.LatencyNS && p.LatencyNS > 0 {
		return bound{result.CauseCongestionControl, p.LatencyNS, jobPaced{c}}
	}
	if r := longestStalled(w); r != nil && r.StalledNS >= explains*p.LatencyNS {
		return bound{result.CauseRetransmission, p.LatencyNS, recovered{f, r}}
	}
	if fault := worstFault(f, jobFault); fault != nil {
		return bound{fault.cause, p.LatencyNS, fault}
	}
	if b := busiestHostPart(f, w); b.ns >= explains*p.FabricNS && b.ns > 0 {
		return bound{b.cause, p.LatencyNS, b.evidence}
	}
	if p.SlackLoad >= paced {
		return bound{result.CauseUnknown, p.LatencyNS, slackLinks{p}}
	}
	return bound{result.CauseLatency, p.LatencyNS, slackLinks{p}}
}

// busiestHostPart returns the part of a host that a workload keeps busy longest. Of that time it takes
// the share that its critical path has of a rank's time in the fabric.
func busiestHostPart(f *measure.Figures, w *measure.Workload) bound {
	var underWay float64
	for _, l := range w.Labels {
		if l.FabricBytes > 0 {
			underWay += l.TimeNS
		}
	}
	posts := func(p *process.Process) (units.Tick, int64) { return cpuTime(p), p.Work.Posts }
	return longest(append(hostBounds(f, w.Run.Processes, max(1, ratio(underWay, w.Path.FabricNS)), posts), bound{})...)
}

// holdersByCause sorts the time for which links held up a path by what is to blame.
func holdersByCause(f *measure.Figures, p *measure.Path) (all []*heldBy) {
	add := func(cause result.Cause, l measure.Lane, ns float64) {
		if ns == 0 {
			return
		}
		i := slices.IndexFunc(all, func(h *heldBy) bool { return h.cause == cause })
		if i < 0 {
			i, all = len(all), append(all, &heldBy{bound: bound{cause: cause}})
		}
		h := all[i]
		h.ns, h.links = h.ns+ns, append(h.links, l)
		if last := len(h.links) - 1; ns > h.first {
			h.first, h.links[0], h.links[last] = ns, l, h.links[0]
		}
	}
	for _, h := range p.Holders {
		full, stalled := result.CauseSharedLink, result.CauseOutputContention
		if h.Node.Host != nil {
			full = result.CauseSenderLink
		}
		if h.Peer.Node.Host != nil {
			stalled = result.CauseReceiver
		} else if !waitingExplainsStall(h.Lane) {
			stalled = result.CauseCreditLoop
		}
		for _, end := range []*measure.Node{h.Node, h.Peer.Node} {
			// A bus that is slower than its host's link sets the pace there.
			if end.Host != nil && drainsByBus(f, end) {
				full = result.CauseHostBus
				if end != h.Node {
					stalled = result.CauseHostBus
				}
			}
		}
		add(full, h.Lane, h.BusyNS)
		add(stalled, h.Lane, h.StalledNS)
	}
	return all
}

func (w *warner) workloads() {
	for _, load := range w.Workloads {
		if !load.Finished && !load.Stuck {
			w.warn("workloads.%s: the run ended with %s of its operations done, so it has no time", load.Name, percentDone(load.Progress))
		}
		for _, use := range load.Algorithms {
			if use.FellBack {
				w.warn("workloads.%s: %s got no tree for %s, and ran %s as %s; the switches have too few trees, see chip.sharp",
					load.Name, counted(use.Groups, "group"), use.Op, counted(use.Calls, "call"), use.Algorithm)
			}
		}
	}
}
