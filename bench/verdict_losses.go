package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// causeOfDrop returns the mechanism behind a reason. A damaged packet looks the same whatever damaged it.
func (m *measurement) causeOfDrop(reason packet.Drop) Cause {
	outages := len(m.net.Outages) > 0
	switch reason {
	case packet.DropBadHeader, packet.DropBadCRC, packet.DropBadEnd:
		if slices.ContainsFunc(m.net.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 }) {
			return CauseBitErrors
		} else if outages {
			return CauseOutage
		}
	case packet.DropLinkDown, packet.DropInactive:
		if outages {
			return CauseOutage
		}
	case packet.DropNoRoute, packet.DropLoop:
		if outages {
			return CauseNoRoute
		}
	case packet.DropSwitchLifetime, packet.DropHOQLifetime, packet.DropVLStalled:
		return CauseLifetime
	default:
	}
	return CauseDrops
}

// whyLost names the mechanism that lost the most of some packets. It returns CauseDrops and no words for one of the scenario's own making.
func (m *measurement) whyLost(byReason map[packet.Drop]int64) (Cause, string) {
	byCause, worst := map[Cause]int64{}, CauseDrops
	for reason, n := range byReason {
		byCause[m.causeOfDrop(reason)] += n
	}
	for _, cause := range []Cause{CauseOutage, CauseNoRoute, CauseLifetime, CauseBitErrors} {
		if byCause[cause] > byCause[worst] {
			worst = cause
		}
	}
	switch worst {
	case CauseOutage:
		return worst, m.outageWords() + m.rerouteWords()
	case CauseNoRoute:
		return worst, m.noRouteWords()
	case CauseLifetime:
		return m.lifetimeWords()
	case CauseBitErrors:
		return worst, m.bitErrorWords()
	default:
		return CauseDrops, ""
	}
}

var lossTitles = map[Cause]string{
	CauseOutage: "An outage", CauseNoRoute: "No route", CauseLifetime: "Lifetimes", CauseBitErrors: "Bit errors", CauseStalledHost: "A stalled host",
}

// lostMessages returns the share of an unreliable entry's messages that will never complete.
func (e *entryFigures) lostMessages() float64 {
	if e.Delivery == nil {
		return 0
	}
	lost := float64(max(0, e.Delivery.LostMessages, e.Delivery.DiscardedMessages))
	return ratio(lost, lost+float64(e.MessagesCompleted))
}

// lossWords says what an entry loses. Messages are named where they fare worse than packets.
func lossWords(e *entryFigures) string {
	var parts []string
	packets := e.ShareOfPackets(e.DroppedPackets)
	if e.DroppedPackets > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", counted(e.DroppedPackets, "packet"), text.RoughPercent(packets)))
	}
	if share := e.lostMessages(); share > muchMore*packets {
		parts = append(parts, fmt.Sprintf("%s (%s)", counted(max(e.Delivery.LostMessages, e.Delivery.DiscardedMessages), "message"), text.RoughPercent(share)))
	}
	return strings.Join(parts, " and ")
}

// reordered reports whether overtaking has cost an unreliable entry more than drops have.
func (e *entryFigures) reordered() bool {
	return e.lostMessages() > 0 && e.Delivery.ReorderedPackets > e.DroppedPackets
}

func (m *measurement) reorderWords(e *entryFigures) string {
	by := "a change of routes"
	if m.adapts(e) {
		by = "adaptive routing"
	}
	return fmt.Sprintf("%s reorders %s of its packets", by, text.RoughPercent(e.Delivery.ReorderedShare))
}

func (m *measurement) sayLoss(e *entryFigures) (Cause, string) {
	loses := e.Name + " loses " + lossWords(e)
	if e.reordered() {
		return CauseReordering, fmt.Sprintf("Reordering: %s; %s, and a receiver discards an unreliable message whose packets are out of order.", loses, m.reorderWords(e))
	}
	drops := e.drops
	if e.DroppedPackets == 0 { // a message outlasts the warm-up in which it lost a packet
		drops = m.dropsOf(e)
	}
	cause, why := m.whyLost(drops)
	switch {
	case len(drops) == 0:
		return CauseReordering, fmt.Sprintf("Reordering: %s, whose packets changed places before the window.", loses)
	case cause == CauseDrops:
		return cause, fmt.Sprintf("Drops: %s, the commonest reason being %s.", loses, commonest(drops))
	case e.Saturated:
		loses += fmt.Sprintf(" and gets %s of what it offers", text.RoughPercent(e.DeliveredShare))
	}
	return cause, fmt.Sprintf("%s: %s; %s.", lossTitles[cause], loses, why)
}

func commonest(drops map[packet.Drop]int64) packet.Drop {
	return slices.MaxFunc(slices.Sorted(maps.Keys(drops)), func(a, b packet.Drop) int { return cmp.Compare(drops[a], drops[b]) })
}

// lossComesFirst is false if an entry falls far shorter than a fault's losses explain.
func (m *measurement) lossComesFirst(e *entryFigures, loss float64) bool {
	cause, _ := m.whyLost(e.drops)
	if cause == CauseDrops && !e.reordered() || cause == CauseLifetime || cause == CauseStalledHost || !e.Saturated {
		return true
	}
	sent := e.DeliveredShare / max(1-e.ShareOfPackets(e.DroppedPackets), tolerance)
	kept := sent * max(1-loss, tolerance)
	return e.Packets == 0 || sent-kept >= culpable*(1-kept)
}

// withLoss adds an entry's losses to a verdict that does not speak of them.
func (m *measurement) withLoss(sentence string, e *entryFigures) string {
	packets := e.ShareOfPackets(e.DroppedPackets)
	switch {
	case strings.Contains(sentence, e.Name+" loses "), strings.Contains(sentence, "it loses "):
		return sentence
	case e.reordered():
		return continued(sentence, fmt.Sprintf("; %s also loses %s, as %s", e.Name, lossWords(e), m.reorderWords(e)))
	case e.lostMessages() > muchMore*packets:
		return continued(sentence, fmt.Sprintf("; %s also loses %s", e.Name, lossWords(e)))
	}
	return continued(sentence, fmt.Sprintf("; %s also loses %s of its packets, most as %s", e.Name, text.RoughPercent(packets), e.dropReason))
}

// sayLostPing is for ping-pong that a loss before the window has silenced.
func (m *measurement) sayLostPing() (cause Cause, sentence string, found bool) {
	for _, e := range m.entries {
		if e.plan.Pattern != scenario.PingPong || e.Reliable != nil {
			continue
		}
		if cause, why := m.whyLost(m.dropsOf(e)); cause != CauseDrops {
			return cause, fmt.Sprintf("%s: %s lost a packet in the warm-up, and waits for its answer for ever; %s.", lossTitles[cause], e.Name, why), true
		}
	}
	return "", "", false
}

// allDrops returns the drops of the whole run.
func (m *measurement) allDrops() map[packet.Drop]int64 {
	byReason := map[packet.Drop]int64{}
	for key, count := range m.stats.Drops {
		byReason[key.Reason] += count.Packets
	}
	return byReason
}

// dropsOf returns an entry's drops in the whole run.
func (m *measurement) dropsOf(e *entryFigures) map[packet.Drop]int64 {
	byReason := map[packet.Drop]int64{}
	for key, count := range m.stats.Drops {
		if int(key.Flow) == e.index {
			byReason[key.Reason] = count.Packets
		}
	}
	return byReason
}

// endName is short, since a link takes two.
func (m *measurement) endName(e sim.End) string {
	if m.net.IsSwitch(e.Node) {
		return fmt.Sprintf("%s/%d", m.net.Name(e.Node), e.Port)
	}
	return m.net.Name(e.Node)
}

func (m *measurement) linkName(from sim.End) string {
	return fmt.Sprintf("the link from %s to %s", m.endName(from), m.endName(m.cable(from).peer))
}

func (m *measurement) bitErrorWords() string {
	damaged := func(c *Counters) uint64 { return c.PortLocalPhysicalErrors - c.PortRcvBadLinkPkts }
	worst, most, total := m.mostRisen(damaged)
	switch most {
	case 0:
		return "the damage was done before the window"
	case total:
		return "all damage is on " + m.linkName(m.cable(worst).peer)
	}
	return fmt.Sprintf("the worst is %s, with %d of the %d damaged packets", m.linkName(m.cable(worst).peer), most, total)
}

// during says when something holds, as far as the run saw it.
func (m *measurement) during(t sim.Interval) string {
	if t.Until >= m.end {
		return fmt.Sprintf("from %s on", text.Duration(m.cyclesNS(t.From)))
	}
	return fmt.Sprintf("from %s to %s", text.Duration(m.cyclesNS(t.From)), text.Duration(m.cyclesNS(t.Until)))
}

func (m *measurement) overlap(t sim.Interval) units.Cycle {
	return max(0, min(t.Until, m.end)-max(t.From, m.start))
}

// worstOutage returns the outage of the link that discarded most, and of those the longest in the window.
func (m *measurement) worstOutage() (worst sim.Outage, found bool) {
	most := int64(-1)
	for _, o := range m.net.Outages {
		if o.From >= m.end {
			continue
		}
		var lost int64
		for _, e := range m.net.Links[o.Link].Ends {
			lost += m.rise(e, func(c *Counters) uint64 { return c.PortInactiveDiscards })
		}
		if lost > most || lost == most && m.overlap(o.Interval) > m.overlap(worst.Interval) {
			worst, most = o, lost
		}
	}
	return worst, most >= 0
}

// downIn returns the links that are down in a cycle.
func (m *measurement) downIn(cycle units.Cycle) map[*sim.Link]bool {
	down := map[*sim.Link]bool{}
	for _, o := range m.net.Outages {
		if o.From <= cycle && cycle < o.Until {
			down[&m.net.Links[o.Link]] = true
		}
	}
	return down
}

// outageWords says what is out of use, which lasts until a manager has seen it come up. A switch is down if all its links are.
func (m *measurement) outageWords() string {
	o, found := m.worstOutage()
	if !found {
		return "a link went down as the run ended"
	}
	ends, down := m.net.Links[o.Link].Ends, m.downIn(o.From)
	what, others := fmt.Sprintf("the link between %s and %s", m.endName(ends[0]), m.endName(ends[1])), len(down)-1
	for _, e := range ends {
		ports := slices.Collect(m.portsOf(e.Node))
		if len(ports) > 1 && !slices.ContainsFunc(ports, func(p sim.End) bool { return !down[m.cable(p).link] }) {
			what, others = "switch "+m.net.Name(e.Node), len(down)-len(ports)
		}
	}
	words := what + " is out of use " + m.during(o.Interval)
	if others > 0 {
		words += fmt.Sprintf(", beside %s", counted(int64(others), "other link"))
	}
	return words
}

// rerouteAfter returns the first reroute of the run from a cycle on.
func (m *measurement) rerouteAfter(cycle units.Cycle) (at units.Cycle, found bool) {
	at = m.end
	for i := range m.net.Switches {
		for _, r := range m.net.Switches[i].Reroutes {
			if r.At >= cycle {
				at = min(at, r.At)
			}
		}
	}
	return at, at < m.end
}

func (m *measurement) rerouteWords() string {
	o, found := m.worstOutage()
	switch at, rerouted := m.rerouteAfter(o.From); {
	case !found || slices.ContainsFunc(m.net.Links[o.Link].Ends[:], func(e sim.End) bool { return !m.net.IsSwitch(e.Node) }):
		return "" // no route leads around a host's link
	case rerouted && at < o.Until:
		return ", and the tables change at " + text.Duration(m.cyclesNS(at))
	}
	return ", with no reroute in that time"
}

func (m *measurement) noRouteWords() string {
	o, _ := m.worstOutage()
	words := m.outageWords()
	at, rerouted := m.rerouteAfter(o.From)
	if !rerouted {
		return words + ", and the tables lack their destinations"
	}
	words += fmt.Sprintf(", and the tables lack their destinations from the reroute at %s", text.Duration(m.cyclesNS(at)))
	if back, found := m.rerouteAfter(o.Until); found {
		words += " until that at " + text.Duration(m.cyclesNS(back))
	}
	return words
}

func (m *measurement) lifetimeWords() (Cause, string) {
	expired := func(c *Counters) uint64 { return c.PortSwLifetimeLimitDiscards + c.PortSwHOQLifetimeLimitDiscards }
	worst, most, total := m.mostRisen(expired)
	if most == 0 {
		return CauseLifetime, "they were discarded before the window"
	}
	if p, found := m.worstPause(); found && m.rise(p.port, expired) > 0 {
		return CauseStalledHost, m.pauseWords(p) + ", and lifetimes discard what waits for it"
	}
	words := fmt.Sprintf("%s of what waited too long was discarded at %s, whose wire is %s full",
		text.RoughPercent(float64(most)/float64(total)), m.portName(worst), text.RoughPercent(m.busy(worst)))
	if stall := m.link(worst).CreditStall; stall >= tolerance {
		words += fmt.Sprintf(" and which lacks credit %s of the time", text.RoughPercent(stall))
	} else if m.busy(worst) < nearlyFull {
		words += ", as packets are too old by the time they reach it"
	}
	return CauseLifetime, words
}
