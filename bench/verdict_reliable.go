package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// CauseWindow is for reliable connections that may have too little outstanding.
const CauseWindow Cause = "transport-window"

// transportVerdict names a window that is too small. It also speaks for reads,
// whose payload goes against the streams that the other verdicts follow.
func (m *measurement) transportVerdict(r *Result) (cause Cause, sentence string, found bool) {
	var reads, wanting bool
	for _, e := range m.entries {
		wants := e.Saturated || e.plan.Backlogged() || e.plan.Workload != nil
		reads, wanting = reads || e.plan.Op == scenario.RDMARead, wanting || wants
		if wants && e.windowShut != 0 && 2*e.windowShut >= e.windowChances() && m.leastIdle(e) > 1-nearlyFull {
			return CauseWindow, m.windowWords(e), true
		}
	}
	switch {
	case !reads:
		return "", "", false
	case wanting:
		cause, sentence = m.sayFullestWire()
	default:
		cause, sentence = m.sayNone(r)
	}
	return cause, sentence, true
}

func (m *measurement) windowWords(e *entryFigures) string {
	most := counted(int64(m.resolved.Reliable.Window), "packet")
	if e.plan.Op == scenario.RDMARead {
		most = counted(int64(m.resolved.Reliable.Reads), "read")
	}
	return fmt.Sprintf("The transport window: a connection of %s may have %s outstanding, too few for its round trip, so its hosts' links are idle for %s of the time or more.",
		e.Name, most, percent(m.leastIdle(e)))
}

// sayAcks is for a sender whose link is full, and whose own ACKs take much of what it lacks.
func (m *measurement) sayAcks(s sender) (cause Cause, sentence string, found bool) {
	link, ack := m.cable(s.end).link, units.Bytes(packetfmt.Length(packetfmt.RCAcknowledge, false, 0))
	var share float64
	for _, e := range m.entries {
		if e.Reliable != nil && slices.Contains(e.plan.To, s.Host) {
			share += ratio(float64(e.Reliable.ACKs)/float64(len(e.plan.To))*wireTime(ack+link.Framing, link.Rate), m.windowNS())
		}
	}
	if m.busy(s.end) < fullWire || share < max(tolerance, culpable*m.shortfall(s)) {
		return "", "", false
	}
	return CauseSenderLink, fmt.Sprintf("The senders' own links are full: %s sends %s of the time, and ACKs take about %s of its link, so %s.",
		m.net.Name(s.end.Node), percent(m.busy(s.end)), percent(share), gets(s.entry)), true
}

// windowChances returns about how often the entry's windows would shut if they were its only limit.
func (e *entryFigures) windowChances() int64 {
	if e.plan.Op == scenario.RDMARead {
		return e.MessagesCompleted
	}
	return e.Reliable.ACKs
}

// leastIdle returns the least share of the window for which a link of the entry's hosts is neither busy nor out of credit.
func (m *measurement) leastIdle(e *entryFigures) float64 {
	idle := 1.0
	for _, hosts := range [][]int{e.plan.From, e.plan.To} {
		for _, h := range hosts {
			for _, end := range []model.End{m.hostEnd(h), m.cable(m.hostEnd(h)).peer} {
				used := m.busy(end)
				for _, l := range m.lanes(end) {
					used += m.ofWindow(l.CreditStall)
				}
				idle = min(idle, max(0, 1-used))
			}
		}
	}
	return idle
}

// sayFullestWire names the full output with the longest standing queue, or else the fullest link of a host.
func (m *measurement) sayFullestWire() (Cause, string) {
	var fullest model.End
	longest, most := 1.0, -1.0 // in packets; and as a share of the window
	for port := range m.switchPorts() {
		var queued float64
		for _, l := range m.lanes(port) {
			for _, cycles := range l.Wait[model.Crossbar:] {
				queued += m.ofWindow(cycles)
			}
		}
		if peer := m.cable(port).peer; m.busy(port) >= nearlyFull && queued >= longest {
			fullest, longest, most = port, queued, math.Inf(1)
		} else if !m.net.IsSwitch(peer.Node) && m.busy(peer) > most {
			fullest, most = peer, m.busy(peer)
		}
	}
	cause := CauseSharedLink
	switch {
	case most < nearlyFull:
		return CauseUnknown, "No bottleneck can be named for traffic with reads: no host's link is full, and no full output has a queue."
	case !m.net.IsSwitch(fullest.Node):
		cause = CauseSenderLink
	case !m.net.IsSwitch(m.cable(fullest).peer.Node):
		cause = CauseOversubscribed
	}
	return cause, fmt.Sprintf("A full wire: %s is %s full. The payload of a read goes from its destination to its sender.",
		m.linkName(fullest), percent(m.busy(fullest)))
}
