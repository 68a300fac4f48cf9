package bench

import (
	"fmt"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// withSpread records a root in a fabric with static routes, and ends a sentence with its effects.
func (m *measurement) withSpread(sentence string, u usage, root output) string {
	if !m.isFabric() || m.adaptive() {
		return sentence
	}
	c := m.congestion(u, root)
	m.root, m.rootEnd = c, root.end
	effect := "; no link lacks credit because of it"
	if c.Links > 0 {
		effect = fmt.Sprintf("; back-pressure spreads %s upstream, to %s and %s",
			counted(int64(c.Hops), "hop"), counted(int64(c.Links), "link"), counted(int64(c.Senders), "sender"))
	}
	if len(c.Victims) > 0 {
		v := c.Victims[0]
		who := m.net.Name(m.net.HostNode(v.Hosts[0]))
		if len(v.Hosts) > 1 {
			who = counted(int64(len(v.Hosts)), "sender")
		}
		effect += fmt.Sprintf(", and %s from %s runs at %s of the link rate although it does not cross the root", v.Name, who, text.RoughPercent(v.Throughput))
		if len(c.Victims) > 1 {
			effect += fmt.Sprintf(" (the worst of %d such entries)", len(c.Victims))
		}
	}
	return continued(sentence, effect)
}

// sayFullWire says why more is aimed at a link than it carries.
func (m *measurement) sayFullWire(o output) (Cause, string) {
	if e, gbps := m.burstOver(o.end); e != nil && m.busy(o.end) < nearlyFull {
		return m.sayBurst(e, gbps, o)
	}
	if !m.isFabric() {
		return m.sayOversubscribed(o)
	}
	if m.adaptive() {
		return m.sayAdaptiveWire(o)
	}
	cause, why := m.whyFull(o)
	return cause, fmt.Sprintf("%s; the root is %s, whose wire is %s and where packets wait %s.",
		why, m.portName(o.end), m.fullWords(o.end), text.Duration(m.waitAt(o)))
}

func (m *measurement) whyFull(o output) (Cause, string) {
	a := m.aimedOver(o.end)
	h, hot := m.hotHost(a)
	if !m.net.IsSwitch(m.cable(o.end).peer.Node) {
		h, hot = m.sink(o), true
	}
	if hot {
		last := m.cable(m.hostEnd(h)).peer
		a = m.aimedOver(last)
		return CauseOversubscribed, fmt.Sprintf("A hot host: %s is offered %s of its link's rate by %s",
			m.net.Hosts[h].Name, text.RoughPercent(a.gbps/m.gbps(last)), counted(int64(len(a.senders)), "sender"))
	}
	t := m.trunkOf(o.end)
	trunk := m.trunkName(t)
	if usable := m.usable(t); exceeds(t.below, t.gbps) && exceeds(usable, t.gbps) {
		return CauseOversubscribedTier, fmt.Sprintf(
			"The %s tier is oversubscribed %.3g:1: %s of their rate is aimed at the %s, which no routing can carry",
			m.tierOf(t.node).name, t.below/t.gbps, text.RoughPercent(usable/t.gbps), trunk)
	}
	if len(a.senders) == 1 {
		return CauseOversubscribed, fmt.Sprintf("A slow link: one sender aims %.4g Gb/s at its %.4g Gb/s", a.gbps, m.gbps(o.end))
	}
	return CauseSharedLink, fmt.Sprintf("Static routing shares a link: %s aim %s of its rate at it, while the mean use of the %s is %s",
		counted(int64(len(a.senders)), "sender"), text.RoughPercent(a.gbps/m.gbps(o.end)), trunk, text.RoughPercent(m.meanBusy(t)))
}

func (m *measurement) meanBusy(t trunk) (busy float64) {
	for _, e := range t.links {
		busy += m.busy(e) / float64(len(t.links))
	}
	return busy
}

func (m *measurement) trunkName(t trunk) string {
	way := "out of"
	if t.inward {
		way = "into"
	}
	return fmt.Sprintf("%s %s %s", counted(int64(len(t.links)), "link"), way, m.net.Name(t.node))
}

func (m *measurement) sayLongCable(o output) (Cause, string) {
	c := m.cable(o.end)
	buffer, _ := m.credit(c.peer, o.vl)
	return CauseCreditLoop, fmt.Sprintf("The credit loop between two switches is too long for its credit: the root is %s, "+
		"which lacks credit on VL %d for %s while the buffer behind its %s of cable is %s full on average (%s).",
		m.portName(o.end), o.vl, m.stallWords(o), text.Duration(float64(c.link.Cable)/float64(units.Nanosecond)),
		m.meanwhile(o, m.lane(c.peer, o.vl).Input.Mean/float64(buffer)), m.bindingCredit(c.peer, o.vl))
}

// sayInsideSwitch is for back-pressure that starts in a switch with no link to blame.
func (m *measurement) sayInsideSwitch(s sender, cause Cause, l limit) (Cause, string) {
	if m.adaptive() {
		return m.sayAdaptiveSwitch(s, cause)
	}
	q := m.queuesBehind(l.from)
	if !m.isFabric() {
		return m.sayInsideChip(s, cause, l.from, q)
	}
	title, wait, what := "Contention for outputs", q.wait.BusyWire+q.wait.VLArbitration+q.wait.NoCredit, "for their wires"
	switch cause {
	case CauseHeadOfLine:
		title, wait, what = "Head-of-line blocking", q.wait.HeadOfLine, "behind one bound for another output"
	case CauseCrossbar:
		title, wait, what = "Crossbar contention", q.wait.Crossbar, "for the crossbar"
	default:
	}
	return cause, fmt.Sprintf("%s: packets from %s wait %s %s while their outputs are %s full, and %s; the root is %s.",
		title, m.net.Name(l.from.end.Node), text.Duration(wait), what, text.RoughPercent(q.busy), gets(s.entry), m.portName(l.at.end))
}
