package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

var lossTitles = map[result.Cause]string{
	result.CauseOutage: "An outage", result.CauseNoRoute: "No route", result.CauseLifetime: "Lifetimes",
	result.CauseBitErrors: "Bit errors", result.CauseStalledHost: "A stalled host",
}

// aside puts what whyLost found in brackets.
func aside(why *finding) string {
	if why.evidence == nil {
		return "(the scenario's own settings drop them)"
	}
	return fmt.Sprintf("(%s: %s)", strings.ToLower(lossTitles[why.cause]), why.words())
}

// losses says what an entry loses. Messages are named where they fare worse than packets.
func losses(e *measure.Entry) string {
	var parts []string
	if e.DroppedPackets > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", counted(e.DroppedPackets, "packet"), percent(lostPackets(e))))
	}
	if lostMessages(e) > muchMore*lostPackets(e) {
		parts = append(parts, fmt.Sprintf("%s (%s)", counted(lostMessageCount(e), "message"), percent(lostMessages(e))))
	}
	return strings.Join(parts, " and ")
}

func (e loses) words() string {
	what := e.Name + " loses " + losses(e.Entry)
	if e.why.cause == result.CauseDrops {
		return fmt.Sprintf("Drops: %s, the commonest reason being %s", what, e.drops.Commonest())
	}
	what += when(e.Saturated, " and gets "+percent(e.DeliveredShare)+" of what it offers")
	return fmt.Sprintf("%s: %s; %s", lossTitles[e.why.cause], what, e.why.words())
}

func (e losesToReordering) words() string {
	what := fmt.Sprintf("Reordering: %s loses %s", e.Name, losses(e.Entry))
	if !reordered(e.Entry) {
		return what + ", whose packets changed places before the window"
	}
	return fmt.Sprintf("%s; %s, and a receiver discards an unreliable message whose packets are out of order", what, reordering(e).words())
}

func (e alsoLoses) words() string {
	switch entry := e.Entry; {
	case reordered(entry):
		return fmt.Sprintf("%s also loses %s, as %s", entry.Name, losses(entry), reordering(e).words())
	case lostMessages(entry) > muchMore*lostPackets(entry):
		return fmt.Sprintf("%s also loses %s", entry.Name, losses(entry))
	default:
		return fmt.Sprintf("%s also loses %s of its packets, most as %s", entry.Name, percent(lostPackets(entry)), entry.Dropped.Commonest())
	}
}

func (e lostPing) words() string {
	return fmt.Sprintf("%s: %s lost a packet in the warm-up, and waits for its answer for ever; %s", lossTitles[e.why.cause], e.Name, e.why.words())
}

func (e reordering) words() string {
	by := "a change of routes"
	if e.Adaptive {
		by = "adaptive routing"
	}
	return fmt.Sprintf("%s reorders %s of its packets", by, percent(e.Delivery.ReorderedShare))
}

func (e jobReordered) words() string { return counted(e.packets, "packet") + " arrived out of order" }

func timeOf(w measure.Window, c units.Cycle) string { return duration(w.CyclesNS(c)) }

// during says when something holds, as far as the run saw it.
func during(w measure.Window, t sim.Interval) string {
	if t.Until >= w.End {
		return fmt.Sprintf("from %s on", timeOf(w, t.From))
	}
	return fmt.Sprintf("from %s to %s", timeOf(w, t.From), timeOf(w, t.Until))
}

// words says what is out of use, which lasts until a manager has seen it come up. A switch is down if all its links are.
func (o *outage) words() string {
	if o == nil {
		return "a link went down as the run ended"
	}
	down := o.port.Net.DownIn(o.From)
	what, others := fmt.Sprintf("the link between %s and %s", endName(o.port), endName(o.port.Peer)), len(down)-1
	for _, node := range []*measure.Node{o.port.Node, o.port.Peer.Node} {
		ports := slices.Collect(node.Ports)
		if len(ports) > 1 && !slices.ContainsFunc(ports, func(p *measure.Port) bool { return !down[p.Link] }) {
			what, others = "switch "+node.Name, len(down)-len(ports)
		}
	}
	return what + " is out of use " + during(o.port.Net.Window, o.Interval) + when(others > 0, ", beside "+counted(others, "other link"))
}

func (e outageAndReroute) words() string {
	words := e.outage.words()
	if e.outage == nil || e.port.Node.Host != nil || e.port.Peer.Node.Host != nil {
		return words // no route leads around a host's link
	}
	if at, rerouted := rerouteAfter(e.port.Net, e.From); rerouted && at < e.Until {
		return words + ", and the tables change at " + timeOf(e.port.Net.Window, at)
	}
	return words + ", with no reroute in that time"
}

func (e noRoute) words() string {
	worst := worstOutage(e.Network)
	words, o := worst.words()+", and the tables lack their destinations", cmp.Or(worst, &outage{})
	at, rerouted := rerouteAfter(e.Network, o.From)
	if !rerouted {
		return words
	}
	back, restored := rerouteAfter(e.Network, o.Until)
	return words + " from the reroute at " + timeOf(e.Window, at) + when(restored, " until that at "+timeOf(e.Window, back))
}

func (e damage) words() string {
	switch e.most {
	case 0:
		return "the damage was done before the window"
	case e.total:
		return "all damage is on " + linkName(e.port.Peer)
	}
	return fmt.Sprintf("the worst is %s, with %d of the %d damaged packets", linkName(e.port.Peer), e.most, e.total)
}

// where completes a clause on the share of a counter's rise that happened at one port.
func (r rise) where(what string) string {
	return fmt.Sprintf("%s of %s at %s, whose wire is %s full", percent(float64(r.most)/float64(r.total)), what, portName(r.port), percent(r.port.Busy))
}

func (e expiry) words() string {
	if e.port == nil {
		return "they were discarded before the window"
	}
	words := rise(e).where("what waited too long was discarded")
	if stall := longestStall(e.port); stall >= tolerance {
		return fmt.Sprintf("%s and which lacks credit %s of the time", words, percent(stall))
	}
	return words + when(e.port.Busy < nearlyFull, ", as packets are too old by the time they reach it")
}

func (p pause) words() string {
	return fmt.Sprintf("%s takes no packets %s", p.port.Peer.Node.Name, during(p.port.Net.Window, p.Interval))
}

func (e expiryAtHost) words() string {
	return pause(e).words() + ", and lifetimes discard what waits for it"
}

func (e pauseRetried) words() string { return "no packet is lost, but " + pause(e).words() }

func (e lossRetried) words() string {
	lost := counted(e.drops.Total(), "packet")
	if e.why.cause == result.CauseDrops {
		return fmt.Sprintf("the switches drop %s, most as %s", lost, e.drops.Commonest())
	}
	return fmt.Sprintf("it loses %s %s", lost, aside(e.why))
}

func (e slowResponses) words() string {
	return "no packet is lost, but responses take longer than reliable.timeout, " + duration(e.timeout.Nanoseconds())
}

func (e stalledHost) words() string {
	return fmt.Sprintf("A stalled host: %s, so %s is blocked for %s of the time, and senders lack credit for %s of it on average",
		pause(e).words(), portName(e.port), percent(e.stall), percent(e.port.Net.SenderCreditStall()))
}

func (e replays) words() string {
	return fmt.Sprintf("Link-level retransmission: %s after bit errors hold up %s for %s of the time",
		counted(e.Replays(), "replay"), linkName(e.Port), percent(e.Replaying()))
}

func (e lostCredit) words() string {
	l := e.Lane
	if dead(l.Port) {
		return fmt.Sprintf("A dead link: bit errors spoil the credit updates of %s, which lacks credit on VL %d for %s of the time",
			linkName(l.Port), l.VL, percent(l.Stall()))
	}
	return fmt.Sprintf("Credit lost to bit errors: %s lacks it on VL %d for %s of the time, and waits for a keep-alive, which comes every %s",
		linkName(l.Port), l.VL, percent(l.Stall()), timeOf(l.Net.Window, l.Link.Errors.KeepAlive))
}

func (e throttled) words() string {
	c, why := e.CongestionControl, "no port marked a packet in the window"
	if marks := mostRisen(e.figures.Net, func(c *sim.Counters) uint64 { return c.PortXmitFECNMarks }); marks.port != nil {
		why = marks.where("the marks are set")
	}
	return fmt.Sprintf("Congestion control holds senders back: %s, at a mean index of %.3g after %s; %s",
		gets(e.Entry), c.MeanIndex, counted(c.Notifications, "notification"), why)
}

const noTimeout = "reliable.timeout is never (code 0)"

func (e retransmission) words() string {
	r := e.Reliable
	what := "sends " + counted(e.RetransmittedPackets, "packet") + " again" + // a read asks again with no NAK and no time-out
		when(r.NAKs+r.Timeouts > 0, fmt.Sprintf(", after %s and %s", counted(r.NAKs, "NAK"), counted(r.Timeouts, "time-out")))
	if e.standsStill && e.timeout == 0 {
		what = "connections stand still for ever, because " + noTimeout
	} else if e.standsStill {
		what = fmt.Sprintf("connections stand still until reliable.timeout, %s, has passed", duration(e.timeout.Nanoseconds()))
	}
	return fmt.Sprintf("Retransmission: %s, and %s; %s", gets(e.Entry), what, e.why.words())
}

func (e failedConnection) words() string {
	r, hosts := e.ReliableResult, e.figures.Net.Hosts
	first := r.Failures[0]
	words := fmt.Sprintf("A failed connection: %s has %d of %d that ran out of retries, the first from %s to %s at %s; %s",
		e.name, r.FailedConnections, r.Connections, hosts[first.Host].Name, hosts[first.Peer].Name, duration(first.AtNS), e.why.words())
	if e.figures.NetworkJammed && (e.figures.Failed() != nil || e.figures.Packets.InFlight > 0) { // a job that has lost a connection stops
		words += ". " + explainJam(e.figures).words()
	}
	return words
}

// cycleWords names the first few buffers of a cycle.
func cycleWords(cycle []result.DeadlockHop) string {
	const named = 8
	var names []string
	for _, hop := range cycle[:min(len(cycle), named)] {
		names = append(names, fmt.Sprintf("%s/%d VL %d", hop.Peer, hop.PeerPort, hop.VL))
	}
	if len(cycle) > named {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-named))
	}
	return "wait on each other in a cycle, " + strings.Join(names, " → ") + " and back to the first"
}

func (e lockedCycle) words() string {
	return fmt.Sprintf("Deadlock: %s %s, with %s in the network", counted(len(e.Deadlock), "input buffer"), cycleWords(e.Deadlock), counted(e.Packets.InFlight, "packet"))
}

func (e jam) words() string {
	why := "Deadlock: nothing can move"
	if e.why != nil {
		why = "Stuck, but not in a credit loop: " + e.why.words()
	}
	r := e.Plan.Reliable
	return fmt.Sprintf("%s, with %s in the network and %s waiting to send", why, counted(e.Packets.InFlight, "packet"), counted(e.Offering, "host")) +
		when(r != nil && r.Timeout == 0, "; their connections wait for ever, because "+noTimeout)
}

func (e deadLink) words() string {
	return linkName(e.Port) + " is dead, since bit errors spoil its credit updates"
}

func (e endlessPause) words() string {
	return fmt.Sprintf("%s stops taking packets at %s and never resumes", e.port.Peer.Node.Name, timeOf(e.port.Net.Window, e.From))
}

func (e jobsLostPacket) words() string {
	if e.treeStopped {
		return "Stuck, but not in a credit loop: an aggregation tree has stopped for good " + aside(e.why)
	}
	return "Stuck, but not in a credit loop: an unreliable collective never sends a lost packet again " + aside(e.why)
}

func (e strandedConnections) words() string {
	timer := noTimeout
	if e.timeout != 0 {
		timer = "reliable.timeout, " + duration(e.timeout.Nanoseconds()) + ", would next pass after the longest run"
	}
	return fmt.Sprintf("Stuck, but not in a credit loop: %s waits for ever for a response on %s, because %s; %s",
		e.name, counted(e.connections, "connection"), timer, e.why.words())
}

func (e stuckFlows) words() string {
	return fmt.Sprintf("Stuck, but not in a credit loop: %s of %s will never start, and the first lost flow that others wait for is on line %d; %s",
		counted(e.entry.HeldForEver(), "flow"), e.entry.Name, e.entry.FirstLostFlow().Line, e.why.words())
}

func (e lostForGood) words() string { return "it has lost packets " + aside(e.why) }

func (e stuckWorkload) words() string {
	stuck := fmt.Sprintf("Stuck, but not in a credit loop: the workload of %s is not done at %s (%s), and no message is on its way",
		e.entry.Name, counted(len(e.entry.StuckAt), "host"), quantity.FormatHosts(e.entry.StuckAt))
	if e.why != nil {
		return stuck + "; it has lost packets " + aside(e.why)
	}
	return stuck
}

func (e deadlockRisk) words() string {
	return fmt.Sprintf("The routes have a credit loop that this traffic can close: %s can %s", counted(len(e), "input buffer"), cycleWords(e))
}

func (e notLocked) words() string {
	if e.lifetimes {
		return "It may have locked already: a lifetime would break the lock, so the run goes on"
	}
	return "It has not locked yet" + when(e.onlyLimit, ", and nothing else limits the traffic")
}
