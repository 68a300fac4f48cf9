package bench

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// windowBound returns an entry that wants more, whose windows keep shutting and whose hosts' links are all idle at times, or nil.
func (m *measurement) windowBound() *entryFigures {
	for _, e := range m.entries {
		if wants := e.Saturated || e.plan.Backlogged() || e.plan.Workload != nil; wants && e.windowShut != 0 && 2*e.windowShut >= e.windowChances() && m.leastIdle(e) > 1-nearlyFull {
			return e
		}
	}
	return nil
}

func (m *measurement) windowWords(e *entryFigures) string {
	most := counted(int64(m.resolved.Reliable.Window), "packet")
	if e.plan.Op == scenario.RDMARead {
		most = counted(int64(m.resolved.Reliable.Reads), "read")
	}
	effect := gets(e)
	if idle := m.leastIdle(e); idle > 1-nearlyFull {
		effect = fmt.Sprintf("its hosts' links are idle for %s of the time or more", text.RoughPercent(idle))
	}
	return fmt.Sprintf("The transport window: a connection of %s may have %s outstanding, too few for its round trip, so %s.", e.Name, most, effect)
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
		m.net.Name(s.end.Node), text.RoughPercent(m.busy(s.end)), text.RoughPercent(share), gets(s.entry)), true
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
			for _, end := range []sim.End{m.hostEnd(h), m.cable(m.hostEnd(h)).peer} {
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
