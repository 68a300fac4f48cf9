package analysis

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// delivered returns the throughput of a host's link over all entries.
func delivered(host *measure.Node) (throughput float64) {
	for _, s := range host.Senders {
		if !s.Entry.Reads() {
			throughput += s.Throughput
		}
	}
	return throughput
}

// overbooked reports whether a host loses more to offering above its link's rate than to anything in the network.
func overbooked(f *measure.Figures, host *measure.Node) bool {
	through := delivered(host)
	return through >= nearlyFull && f.Streams.SteadyLoad(host.Number)-1 > max(tolerance, 1-through)
}

// senderLinkFull looks whether the busiest sender's link is full of packets that get through.
func senderLinkFull(q *inquiry) *finding {
	s := highest(q.Senders, func(s *measure.Sender) float64 {
		if s.Throughput == 0 || s.Entry.Reads() {
			return 0
		}
		return s.Lane.Busy + s.Throughput*tolerance // of a host's entries, the one that fills the link
	})
	// A backlogged sender is idle before and after its work, hence its margin.
	if s == nil || s.Lane.Busy < nearlyFull || s.Lane.Busy < fullWire && !s.Entry.Plan.Backlogged() || linkSharedWithJob(q.Figures, s) != nil {
		return nil
	}
	if behind := queuesBehind(q.Figures, s.Lane); behind.wait.Total() >= behind.packetTime && delivered(s.Lane.Node) < nearlyFull*s.Lane.Busy {
		return nil // its packets pile up in the switch
	}
	return found(result.CauseSenderLink, fullSenderLink{q.Figures, s.Lane})
}

// acksFillLink is for a sender whose link is full, and whose host's own ACKs take much of what it lacks.
func acksFillLink(f *measure.Figures, s *measure.Sender) *finding {
	ack := s.Lane.WireTime(s.Lane.Link.WireBytes(units.Bytes(packetfmt.Length(packetfmt.RCAcknowledge, false, 0))))
	var share float64
	for _, e := range f.Entries {
		if e.Reliable != nil && slices.Contains(e.Plan.To, s.Host) {
			share += ratio(float64(e.Reliable.ACKs)/float64(len(e.Plan.To))*ack, f.Window.NS())
		}
	}
	if s.Lane.Busy < fullWire || share < max(tolerance, culpable*shortfall(s)) {
		return nil
	}
	return found(result.CauseSenderLink, linkFullOfACKs{s, share})
}

// wantsMore reports whether an entry would send more if it could.
func wantsMore(e *measure.Entry) bool {
	return e.Saturated || e.Plan.Backlogged() || e.Plan.FlowFile != nil || e.Plan.Workload != ""
}

// windowKeepsShutting finds, where no sender is held back, an entry whose transport
// windows keep shutting while its hosts' links are all idle at times.
func windowKeepsShutting(q *inquiry) *finding {
	for _, e := range q.Entries {
		if q.sender != nil || e.WindowShut == 0 || !wantsMore(e) {
			continue
		}
		chances := e.Reliable.ACKs // about how often they would shut if they were its only limit
		if e.Reads() {
			chances = e.MessagesCompleted
		}
		if 2*e.WindowShut >= chances && leastIdle(e) > 1-nearlyFull {
			return found(result.CauseWindow, smallWindow{q.Figures, e})
		}
	}
	return nil
}

// leastIdle returns the least share of the window for which a link of an entry's hosts is neither busy nor out of credit.
func leastIdle(e *measure.Entry) float64 {
	idle := 1.0
	for _, h := range slices.Concat(e.Plan.From, e.Plan.To) {
		p := e.Senders[0].Lane.Net.HostPort(h)
		idle = min(idle, max(0, 1-max(wanted(p), wanted(p.Peer))))
	}
	return idle
}

// idleHop returns the least nanoseconds that a header takes through a switch and over the link that leaves it.
// It comes by the link that starts at one port, and leaves by another.
func idleHop(in, out *measure.Port) float64 {
	return out.Chip().Forwarding(0, closedform.WireOf(in.Link), closedform.WireOf(out.Link)) + out.Link.Delay().Nanoseconds()
}

// windowUse returns the share of their transport window that a stream's connections would have in use if no packet waited.
func windowUse(f *measure.Figures, st measure.Stream) float64 {
	s, r := st.Sender, f.Plan.Reliable
	bytes, most := s.PacketBytes(), r.Window
	if s.Entry.Reads() {
		bytes, most = max(s.Pace.Mean, 1), r.Reads
	}
	trip := 8*bytes/st.From.Gbps() + 2*st.From.Link.Delay().Nanoseconds()
	f.Streams.Walk(st, func(in, out measure.Lane) {
		trip += 2 * idleHop(in.Port, out.Port)
	})
	return deliveredGbps(f.Streams, st) * trip / (8 * bytes * float64(most*max(1, s.Entry.Plan.QPs)))
}

// idleShare returns the mean share of the window in which an entry's senders fall short while their links neither send nor lack credit.
func idleShare(e *measure.Entry) (share float64) {
	for _, s := range e.Senders {
		share += idle(s) / float64(len(e.Senders))
	}
	return share
}

func idle(s *measure.Sender) float64 {
	return max(0, min(1-s.Lane.Busy-s.CreditStall, min(s.Offered, s.Ceiling)-s.Throughput))
}

// controlFault finds the entry that congestion control slows most, of those that would send more.
func controlFault(f *measure.Figures) (worst fault) {
	surveyed := sync.OnceValue(func() *survey { return newSurvey(f, 1, true) })
	for _, e := range f.Entries {
		c := e.CongestionControl
		if c == nil || c.MeanIndex == 0 || !wantsMore(e) {
			continue
		}
		control, index := f.Plan.Congestion, int(c.MeanIndex)
		interval := control.Interval(index)
		interval += (c.MeanIndex - float64(index)) * (control.Interval(min(index+1, control.Limit)) - interval)
		share := 1 - 1/interval
		if e.Saturated { // a mean index hides the few connections that hold up the rest
			share = max(share, idleShare(e))
		}
		if share > max(worst.share, tolerance) && !boundAnyway(surveyed(), e) {
			worst = fault{share, found(result.CauseCongestionControl, throttled{f, e})}
		}
	}
	return worst
}

// boundAnyway reports whether an entry's fastest sender has its share of a resource that is all but used up.
// Congestion control then only does its job, and the entry would get no more without it.
func boundAnyway(v *survey, e *measure.Entry) bool {
	const usedUp = 0.95
	all := v.ofSender(slices.MaxFunc(e.Senders, func(a, b *measure.Sender) int { return cmp.Compare(a.Throughput, b.Throughput) }))
	return all[outputWire].tightness >= usedUp || all[hostDrain].tightness >= usedUp ||
		slices.ContainsFunc(all[hostCPU:], func(l limit) bool { return l.tightness >= usedUp })
}

func connectionFailed(q *inquiry) *finding {
	if e := q.Failed(); e != nil {
		return &finding{cause: result.CauseConnectionFailed, evidence: failedConnection{q.Figures, e.Name, e.Reliable, whyRetried(q.Figures, e)}, coversLoss: true}
	}
	return jobConnectionFailed(q)
}

// retryFault finds the reliable entry that loses most to sending packets again, and to waiting for time-outs.
func retryFault(f *measure.Figures) (worst fault) {
	for _, e := range f.Entries {
		if e.Reliable == nil {
			continue
		}
		share, r := ratio(float64(e.RetransmittedPackets), float64(e.RetransmittedPackets+e.Packets)), retransmission{Entry: e}
		if still := standstill(f, e); still > share {
			share, r.standsStill, r.timeout = still, true, f.Plan.Reliable.Timeout
		}
		if share > worst.share {
			r.why = whyRetried(f, e)
			worst = fault{share, found(result.CauseRetransmission, r)}
			loss, lost := r.why.(lossRetried)
			worst.coversLoss = lost && loss.why.cause != result.CauseDrops
		}
	}
	return worst
}

// standstill returns the share of the window that a reliable entry may have lost to waiting for time-outs.
func standstill(f *measure.Figures, e *measure.Entry) float64 {
	const roundTrips = 4
	timeouts := float64(e.Reliable.Timeouts)
	waits := f.Window.Age(e.WaitingSince) > roundTrips*e.NetworkLatency.Max // far longer than packets take
	switch {
	case len(e.EverDropped) == 0 && e.Delivery.ReorderedPackets == 0:
		return 0
	case timeouts == 0 && !waits:
		return 0
	case timeouts > 0 && f.Plan.Run.UntilDone: // finite work falls short of no offer, but makes its run longer
		return min(1-e.Throughput, ratio(timeouts*f.Plan.Reliable.Timeout.Nanoseconds(), f.Window.NS()))
	case waits && e.Saturated: // the mean would hide the few senders that stand still
		return idle(slices.MaxFunc(e.Senders, func(a, b *measure.Sender) int { return cmp.Compare(idle(a), idle(b)) }))
	}
	return idleShare(e)
}

// whyRetried says what makes an entry's connections send packets again, or wait to.
func whyRetried(f *measure.Figures, e *measure.Entry) evidence {
	drops := e.Dropped
	if e.DroppedPackets == 0 && e.Delivery.ReorderedPackets == 0 || e.Reliable.FailedConnections > 0 {
		drops = e.EverDropped // a time-out comes long after its loss
	}
	if e.Delivery.ReorderedPackets > drops.Total() {
		return reordering{e}
	} else if len(drops) > 0 {
		return lossRetried{e, whyLost(f.Net, drops), drops}
	}
	return whyResponsesAreLate(f)
}

// whyResponsesAreLate is for connections that time out though nothing is lost.
func whyResponsesAreLate(f *measure.Figures) evidence {
	for p := range pauses(f.Net) {
		if p.From < f.Window.End {
			return pauseRetried(p)
		}
	}
	return slowResponses{f.Plan.Reliable.Timeout}
}
