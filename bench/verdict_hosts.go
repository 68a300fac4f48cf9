package bench

import (
	"fmt"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
)

// controlFault finds the entry that congestion control slows most, of those that would send more.
func (m *measurement) controlFault() (worst fault) {
	var slowed *entryFigures
	var v *survey
	for _, e := range m.entries {
		c := e.CongestionControl
		if c == nil || c.MeanIndex == 0 || !e.Saturated && !e.plan.Backlogged() && e.plan.Workload == nil {
			continue
		}
		table, index := m.resolved.Congestion.Table, int(c.MeanIndex)
		delay := table[index].Packets()
		delay += (c.MeanIndex - float64(index)) * (table[min(index+1, len(table)-1)].Packets() - delay)
		share := delay / (1 + delay)
		if e.Saturated { // a mean index hides the few connections that hold up the rest
			share = max(share, m.idleShare(e))
		}
		if share <= max(worst.share, tolerance) {
			continue
		}
		if v == nil {
			v = m.newSurvey(1, true)
		}
		if !v.boundAnyway(e) {
			slowed, worst.share = e, share
		}
	}
	if slowed == nil {
		return fault{}
	}
	why := "no port marked a packet in the window"
	if root, most, total := m.mostRisen(func(c *Counters) uint64 { return c.PortXmitFECNMarks }); most > 0 {
		why = fmt.Sprintf("%s of the marks are set at %s, whose wire is %s full", text.RoughPercent(float64(most)/float64(total)), m.portName(root), text.RoughPercent(m.busy(root)))
	}
	return fault{worst.share, CauseCongestionControl, fmt.Sprintf("Congestion control holds senders back: %s, at a mean index of %.3g after %s; %s.",
		gets(slowed), slowed.CongestionControl.MeanIndex, counted(slowed.CongestionControl.Notifications, "notification"), why)}
}

// boundAnyway reports whether an entry's fastest sender has its share of a resource that is all but used up.
// Control then only does its job, and the entry would get no more without it.
func (v *survey) boundAnyway(e *entryFigures) bool {
	const usedUp = 0.95
	fastest := 0
	for i, source := range e.Sources {
		if source.Throughput > e.Sources[fastest].Throughput {
			fastest = i
		}
	}
	all := v.ofSender(senderKey{e, fastest}.sender(v.measurement))
	return all[outputWire].tightness >= usedUp || all[hostDrain].tightness >= usedUp
}

// idleShare returns the mean share of the window in which an entry's senders fall short while their links neither send nor lack credit.
func (m *measurement) idleShare(e *entryFigures) (share float64) {
	for _, source := range e.Sources {
		idle := 1 - m.busy(m.hostEnd(source.Host)) - source.CreditStall
		share += max(0, min(idle, source.Offered-source.Throughput)) / float64(len(e.Sources))
	}
	return share
}

// whyRetried says what makes an entry's connections send packets again, or wait to.
func (m *measurement) whyRetried(e *entryFigures) string {
	drops := e.drops
	if e.DroppedPackets == 0 && e.Delivery.ReorderedPackets == 0 || e.Reliable.FailedConnections > 0 {
		drops = m.dropsOf(e) // a time-out comes long after its loss
	}
	var lost int64
	for _, n := range drops {
		lost += n
	}
	switch cause, why := m.whyLost(drops); {
	case e.Delivery.ReorderedPackets > lost:
		return m.reorderWords(e)
	case cause != CauseDrops:
		return fmt.Sprintf("it loses %s (%s: %s)", counted(lost, "packet"), strings.ToLower(lossTitles[cause]), why)
	case lost > 0:
		return fmt.Sprintf("the switches drop %s, most as %s", counted(lost, "packet"), commonest(drops))
	}
	for h := range m.net.Hosts {
		if pauses := m.net.Hosts[h].Pauses; len(pauses) > 0 && pauses[0].From < m.end {
			return "no packet is lost, but " + m.pauseWords(pause{host: h, Interval: pauses[0]})
		}
	}
	return fmt.Sprintf("no packet is lost, but responses take longer than reliable.timeout, %s", text.Duration(m.resolved.Reliable.Timeout.Nanoseconds()))
}

func (m *measurement) sayFailed(r *Result, e *entryFigures) (Cause, string) {
	first, stuck := e.Reliable.Failures[0], ""
	if m.jammed {
		_, sentence := m.sayDeadlock(r)
		stuck = " " + sentence
	}
	return CauseConnectionFailed, fmt.Sprintf("A failed connection: %s has %d of %d that ran out of retries, the first from %s to %s at %s; %s.%s",
		e.Name, e.Reliable.FailedConnections, e.Reliable.Connections, m.net.Hosts[first.Host].Name, m.net.Hosts[first.Peer].Name,
		text.Duration(first.AtNS), m.whyRetried(e), stuck)
}

// retryFault finds the reliable entry that loses most to sending packets again, and to waiting for time-outs.
func (m *measurement) retryFault() (worst fault) {
	for _, e := range m.entries {
		if e.Reliable == nil {
			continue
		}
		share := ratio(float64(e.RetransmittedPackets), float64(e.RetransmittedPackets+e.Packets))
		what := "sends " + counted(e.RetransmittedPackets, "packet") + " again"
		if e.Reliable.NAKs+e.Reliable.Timeouts > 0 { // a read asks again with neither
			what += fmt.Sprintf(", after %s and %s", counted(e.Reliable.NAKs, "NAK"), counted(e.Reliable.Timeouts, "time-out"))
		}
		if disturbed := len(m.dropsOf(e)) > 0 || e.Delivery.ReorderedPackets > 0; disturbed && m.standstill(e) > share && m.awaitsTimeouts(e) {
			share = m.standstill(e)
			what = fmt.Sprintf("connections stand still until reliable.timeout, %s, has passed", text.Duration(m.resolved.Reliable.Timeout.Nanoseconds()))
		}
		if share > worst.share {
			worst = fault{share, CauseRetransmission, fmt.Sprintf("Retransmission: %s, and %s; %s.", gets(e), what, m.whyRetried(e))}
		}
	}
	return worst
}

// standstill returns the share of the window that an entry may have lost to time-outs.
// Finite work falls short of no offer, but makes its run longer.
func (m *measurement) standstill(e *entryFigures) float64 {
	if m.resolved.Run.UntilDone && e.Reliable.Timeouts > 0 {
		return min(1-e.Throughput, ratio(float64(e.Reliable.Timeouts)*m.resolved.Reliable.Timeout.Nanoseconds(), m.windowNS()))
	}
	return m.idleShare(e)
}

// awaitsTimeouts reports whether a connection has timed out, or has had no response for far longer than any packet took.
func (m *measurement) awaitsTimeouts(e *entryFigures) bool {
	const roundTrips = 4
	return e.Reliable.Timeouts > 0 || m.ticksNS(float64(m.end.Tick()-e.waitingSince)) > roundTrips*e.NetworkLatency.Max
}
