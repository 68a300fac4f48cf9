package analysis

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// A rule looks for one kind of cause. It returns nil if it finds none.
type rule func(*inquiry) *finding

// trafficRules are tried in order, and the first that finds something gives the verdict on the traffic.
var trafficRules = []rule{
	// What is worse than any limit.
	deadlocked,
	connectionFailed,
	losesHeavily,
	// What takes time even where nothing is full.
	slowedByFault,
	windowKeepsShutting,
	// A sender is held back. In a lossless network every limit ends at some sender, so these follow its packets.
	ifHeldBack(acksFillLink),
	notingOutage(ifHeldBack(blockedByEngine)),
	notingOutage(ifHeldBack(linkSharedWithJob)),
	notingOutage(ifHeldBack(tightestLimit)),
	// No sender is held back, or not yet.
	anyBlockedByEngine,
	losesToFault,
	hostFull,
	senderLinkFull,
	notingOutage(outputFull),
	losesAny,
	pingLost,
	hostsSlowPings,
	nothingLimits,
}

// The thresholds that several rules share.
const (
	// fullWire is the utilization of a full wire. Credit updates take some of the rest.
	fullWire   = 0.98
	nearlyFull = 0.9
	// A sender is held back if it lacks credit for this share of the time in which
	// it has packets. Finite work at load 1 is never saturated, so its stalls are
	// the only sign; a sender below load 1 can catch up.
	finiteStall   = 0.02
	endlessStall  = 0.1
	openLoopStall = 0.25
	// heavyLoss is the share of an entry's packets or messages from which its losses come first.
	heavyLoss = 0.01
	// culpable is the part of a shortfall that a fault must account for to be named.
	culpable = 0.4
	// muchMore is how many times as large a figure must be to stand out from another.
	muchMore = 1.25
	// tolerance is the share of a link that is too small to matter.
	tolerance = measure.Tolerance
)

// An inquiry is the figures, and whom the verdict is about.
type inquiry struct {
	*measure.Figures
	sender *measure.Sender // that fares worst; nil if none is held back
	lossy  *measure.Entry  // that loses most; nil if none loses anything
	loss   float64         // the share of its packets or messages that it loses
}

func explainTraffic(f *measure.Figures, entry string) (first *finding) {
	q := &inquiry{Figures: f, sender: worstSender(f, entry)}
	for _, e := range f.Entries {
		if share := max(lostPackets(e), lostMessages(e)); share > q.loss && (entry == "" || e.Name == entry) {
			q.lossy, q.loss = e, share
		}
	}
	for i := 0; first == nil; i++ {
		first = trafficRules[i](q)
	}
	if !first.coversLoss && (q.loss >= heavyLoss || q.loss > 0 && lostMessages(q.lossy) > 0) {
		first.note(alsoLoses{q.lossy})
	}
	return first
}

// ifHeldBack applies a rule about one sender to the one that fares worst.
func ifHeldBack(about func(*measure.Figures, *measure.Sender) *finding) rule {
	return func(q *inquiry) *finding {
		if q.sender == nil {
			return nil
		}
		return about(q.Figures, q.sender)
	}
}

// notingOutage adds to what a rule finds that the network lacked links in the window.
func notingOutage(r rule) rule {
	return func(q *inquiry) *finding {
		f := r(q)
		if f == nil {
			return nil
		}
		if o := worstOutage(q.Net); o != nil && q.Window.Overlap(o.Interval) > 0 {
			f.note(outageAndReroute{o})
		}
		return f
	}
}

// worstSender returns the sender that falls shortest in the named entry, or else in the most saturated.
// If there is no such entry, it returns the sender that is most held back by credit, or nil.
func worstSender(f *measure.Figures, entry string) *measure.Sender {
	var worst *measure.Entry
	for _, e := range f.Entries {
		if e.Name == entry || entry == "" && e.Saturated && (worst == nil || e.DeliveredShare < worst.DeliveredShare) {
			worst = e
		}
	}
	return highest(f.Senders, func(s *measure.Sender) float64 {
		switch {
		case worst == nil && heldBack(s):
			return s.CreditStall
		case s.Entry != worst:
			return 0
		case s.Offered == 0:
			return 1
		}
		return 2 - min(1, s.Throughput/s.Offered) + tolerance*s.CreditStall
	})
}

func heldBack(s *measure.Sender) bool {
	threshold := openLoopStall
	if s.Entry.Endless() {
		threshold = endlessStall
	} else if s.Entry.Plan.Backlogged() {
		threshold = finiteStall
	}
	return s.CreditStall > 0 && s.CreditStall >= threshold*min(1, active(s.Lane))
}

// shortfall returns the share of its time that a sender loses.
func shortfall(s *measure.Sender) float64 {
	if !s.Entry.Saturated {
		return s.CreditStall
	}
	return max(s.CreditStall, min(1, s.Offered)-s.Throughput)
}

// nothingLimits is the last rule, and always has a finding.
func nothingLimits(q *inquiry) *finding {
	var delivered int64
	var pending float64
	for _, e := range q.Entries {
		delivered, pending = delivered+e.Packets, max(pending, e.Latency.OldestPending)
	}
	switch {
	case delivered == 0 && pending > 0:
		return found(result.CauseUnknown, nothingArrived{q.Window})
	case delivered == 0:
		return found(result.CauseNone, noTraffic{})
	}
	return found(result.CauseNone, unlimited{q.Figures})
}

// highest returns the first of the items with the highest score, or the zero value if none scores above 0.
func highest[T any](items iter.Seq[T], score func(T) float64) (best T) {
	var most float64
	for item := range items {
		if x := score(item); x > most {
			best, most = item, x
		}
	}
	return best
}

func ratio(part, whole float64) float64 { return measure.Ratio(part, whole) }

// exceeds allows for the rounding in a sum of rates.
func exceeds(gbps, limit float64) bool { return gbps > (1+1e-6)*limit }
