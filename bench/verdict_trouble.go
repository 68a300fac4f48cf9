package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// culpable is the part of a shortfall that a fault must account for to be named.
	culpable = 0.4
	// jobFault is the share of the window that it must take to be named for a collective.
	jobFault = 0.2
)

// fault is something that takes a share of the window from a link or a sender.
type fault struct {
	share    float64
	cause    Cause
	sentence string
}

// shortfall returns the share of its time that a sender loses.
func (m *measurement) shortfall(s sender) float64 {
	source := s.source()
	if !s.entry.Saturated {
		return source.CreditStall
	}
	return max(source.CreditStall, min(1, source.Offered)-source.Throughput)
}

// worstFault returns what takes the most time of all that a perfect network lacks, if it takes a share at least.
func (m *measurement) worstFault(least float64) (worst fault, found bool) {
	for _, f := range []fault{m.pauseFault(), m.replayFault(), m.creditFault(), m.controlFault(), m.retryFault()} {
		if f.share > worst.share {
			worst = f
		}
	}
	return worst, worst.share > 0 && worst.share >= least
}

// pause is a host that stops draining, and the switch port that sends to it.
type pause struct {
	host int
	sim.Interval
	port  sim.End
	stall float64 // of that port, as far as the pauses account for it
}

func (m *measurement) worstPause() (worst pause, found bool) {
	for h := range m.net.Hosts {
		p := pause{host: h, port: m.cable(m.hostEnd(h)).peer}
		var paused units.Cycle
		for _, t := range m.net.Hosts[h].Pauses {
			paused += m.overlap(t)
			if m.overlap(t) > m.overlap(p.Interval) {
				p.Interval = t
			}
		}
		if paused == 0 {
			continue
		}
		for _, l := range m.lanes(p.port) {
			p.stall = max(p.stall, m.ofWindow(min(l.CreditStall, paused)))
		}
		// Lifetimes empty its queue, which then does not count as stalled.
		if m.rise(p.port, func(c *Counters) uint64 { return c.PortXmitDiscards - c.PortInactiveDiscards }) > 0 {
			p.stall = m.ofWindow(paused)
		}
		if !found || p.stall > worst.stall {
			worst, found = p, true
		}
	}
	return worst, found
}

func (m *measurement) pauseWords(p pause) string {
	return fmt.Sprintf("%s takes no packets %s", m.net.Hosts[p.host].Name, m.during(p.Interval))
}

func (m *measurement) pauseFault() fault {
	p, found := m.worstPause()
	if !found {
		return fault{}
	}
	return fault{p.stall, CauseStalledHost, fmt.Sprintf("A stalled host: %s, so %s is blocked for %s of the time, and senders lack credit for %s of it on average.",
		m.pauseWords(p), m.portName(p.port), text.RoughPercent(p.stall), text.RoughPercent(m.senderCreditStall()))}
}

func replays(c *Counters) uint64 { return c.PortXmitReplays }

// replaying returns the share of the window for which replays hold up the wire that starts at e.
func (m *measurement) replaying(e sim.End) float64 {
	errors := &m.cable(e).link.Errors
	if errors.Replay == 0 {
		return 0
	}
	return min(1, ratio(float64(m.rise(e, replays))*float64(errors.Replay)*float64(errors.Unit), float64((m.end-m.start).Tick())))
}

// replayFault counts the replays of a wire as far as they leave it no time to spare.
func (m *measurement) replayFault() (worst fault) {
	var at sim.End
	for e := range m.everyPort {
		if m.cable(e).link == nil || m.replaying(e) <= worst.share {
			continue
		}
		wanted := m.busy(e)
		for _, l := range m.lanes(e) {
			wanted += m.ofWindow(l.CreditStall)
		}
		if wanted >= nearlyFull || m.resolved.Run.UntilDone {
			at, worst.share = e, m.replaying(e)
		}
	}
	if worst.share > 0 {
		worst.cause, worst.sentence = CauseReplays, fmt.Sprintf("Link-level retransmission: %s after bit errors hold up %s for %s of the time.",
			counted(m.rise(at, replays), "replay"), m.linkName(at), text.RoughPercent(worst.share))
	}
	return worst
}

// creditFault finds the link that waits longest for credit that bit errors took.
func (m *measurement) creditFault() (worst fault) {
	for e := range m.everyPort {
		c := m.cable(e)
		if c.link == nil || c.link.Errors.Unit == 0 {
			continue
		}
		for _, l := range m.lanes(e) {
			o := output{e, l.VL}
			if share := m.awaitingRepair(o); share > worst.share {
				worst = fault{share, CauseLostCredit, fmt.Sprintf(
					"Credit lost to bit errors: %s lacks it on VL %d for %s of the time, and waits for a keep-alive, which comes every %s.",
					m.linkName(e), o.vl, text.RoughPercent(m.stall(o)), text.Duration(m.cyclesNS(c.link.Errors.KeepAlive)))}
				if m.silent(e) {
					worst.sentence = fmt.Sprintf("A dead link: bit errors spoil the credit updates of %s, which lacks credit on VL %d for %s of the time.",
						m.linkName(e), o.vl, text.RoughPercent(m.stall(o)))
				}
			}
		}
	}
	return worst
}

// silent reports whether a link loses so many updates that an end gives up sending keep-alives.
func (m *measurement) silent(e sim.End) bool {
	const updateBytes, fewErrors = 6, 2 // with fewer in an update, many get through
	c := m.cable(e)
	if max(countersIn(m.stats, e).PortRcvBadLinkPkts, countersIn(m.stats, c.peer).PortRcvBadLinkPkts) < sim.MaxLostUpdates {
		return false
	}
	spans := wireTime(updateBytes+c.link.Framing, c.link.Rate) / m.ticksNS(float64(c.link.Errors.Unit))
	return max(1, spans) >= fewErrors*c.link.Errors.Spacing
}

// awaitingRepair returns the part of an output's stall that is due neither to waiting behind
// the link nor to its credit loop, as far as its losses can account for it.
func (m *measurement) awaitingRepair(o output) float64 {
	c, lane, stall := m.cable(o.end), m.lane(o.end, o.vl), m.stall(o)
	losses := countersIn(m.stats, o.end).PortRcvBadLinkPkts + countersIn(m.stats, c.peer).PortLocalPhysicalErrors
	if stall == 0 || losses == 0 {
		return 0
	}
	loop := 2*c.link.Delay().Nanoseconds() + c.link.UpdateTimeout.Nanoseconds()
	if m.net.IsSwitch(c.peer.Node) {
		if m.waitingExplainsStall(o) {
			return 0
		}
		loop += m.cyclesNS(m.net.Switches[c.peer.Node].Pipeline)
	} else if h := &m.net.Hosts[m.sink(o)]; h.Drain.Bits != 0 || len(h.Withhold)+len(h.Pauses) > 0 {
		return 0
	}
	if lane.SentPackets > 0 {
		length, blocks := meanPacket(lane, c.link)
		buffer, limit := m.net.MostInput(c.link, c.peer, o.vl), units.Bytes(sim.CreditLimit)*c.link.CreditBlock
		packets, each := max(1, units.Blocks(min(buffer, limit)/c.link.CreditBlock)/blocks), wireTime(length, c.link.Rate)
		byLoop := m.utilization(o.end, lane.Sent) * max(0, (loop+each)/(float64(packets)*each)-1)
		stall -= byLoop
		if stall < byLoop {
			return 0
		}
	}
	if m.silent(o.end) {
		return stall
	}
	return min(stall, float64(losses)*m.ofWindow(c.link.Errors.KeepAlive))
}

// sayStuck explains a run that can go no further although no buffers wait on each other in a cycle.
func (m *measurement) sayStuck(r *Result) (cause Cause, sentence string, found bool) {
	left := fmt.Sprintf("with %s in the network and %s waiting to send", counted(r.Packets.InFlight, "packet"), counted(int64(m.hosts.Offering()), "host"))
	say := func(cause Cause, why string) (Cause, string, bool) {
		return cause, fmt.Sprintf("Stuck, but not in a credit loop: %s, %s.", why, left), true
	}
	var stalled *pause
	for h := range m.net.Hosts {
		for _, t := range m.net.Hosts[h].Pauses {
			p := pause{host: h, Interval: t, port: m.cable(m.hostEnd(h)).peer}
			if t.Until == units.Never && t.From < m.end && (stalled == nil || m.waited(p.port) > m.waited(stalled.port)) {
				stalled = &p
			}
		}
	}
	for e := range m.everyPort {
		if m.cable(e).link != nil && m.silent(e) && m.waited(e) > 0 && (stalled == nil || m.waited(e) > m.waited(stalled.port)) {
			return say(CauseLostCredit, m.linkName(e)+" is dead, since bit errors spoil its credit updates")
		}
	}
	if stalled != nil && r.Packets.InFlight > 0 {
		return say(CauseStalledHost, fmt.Sprintf("%s stops taking packets at %s and never resumes",
			m.net.Hosts[stalled.host].Name, text.Duration(m.cyclesNS(stalled.From))))
	}
	if cause, why := m.whyLost(m.allDrops()); cause != CauseDrops && r.Packets.InFlight == 0 && m.hosts.Offering() == 0 {
		return cause, fmt.Sprintf("Stuck, but not in a credit loop: a collective never sends a lost packet again (%s: %s).", strings.ToLower(lossTitles[cause]), why), true
	}
	return "", "", false
}

// waited returns the cycles for which a port's VLs lacked credit.
func (m *measurement) waited(e sim.End) (cycles units.Cycle) {
	for _, l := range m.lanes(e) {
		cycles += l.CreditStall
	}
	return cycles
}

// asItRan makes the measurement describe the network as it was for most of the window, until the function
// that it returns is called: with the tables then in force, and with replays counted as use of a wire.
func (m *measurement) asItRan() (restore func()) {
	if !m.troubled() {
		return func() {}
	}
	net, busyness := m.net, m.busyness
	changed := *net
	changed.Switches, m.busyness = slices.Clone(net.Switches), make([][]float64, len(busyness))
	for node := range busyness {
		m.busyness[node] = slices.Clone(busyness[node])
		for e := range m.portsOf(sim.NodeID(node)) {
			m.busyness[node][e.Port-1] = min(1, m.busy(e)+m.replaying(e))
		}
	}
	typical := m.typicalCycle()
	for i := range net.Switches {
		for j, r := range net.Switches[i].Reroutes {
			if r.At <= typical {
				changed.Switches[i] = *net.Switches[i].Rerouted(&net.Switches[i].Reroutes[j])
			}
		}
	}
	m.net, m.down = &changed, m.downIn(typical)
	return func() { m.net, m.busyness, m.down = net, busyness, nil }
}

// typicalCycle returns the start of the longest part of the window in which no link and no table changes.
func (m *measurement) typicalCycle() (typical units.Cycle) {
	changes := []units.Cycle{m.start, m.end}
	for _, o := range m.net.Outages {
		changes = append(changes, o.From, o.Until)
	}
	for i := range m.net.Switches {
		for _, r := range m.net.Switches[i].Reroutes {
			changes = append(changes, r.At)
		}
	}
	slices.Sort(changes)
	var longest units.Cycle
	for i, until := range changes[1:] {
		if length := m.overlap(sim.Interval{From: changes[i], Until: until}); length > longest {
			typical, longest = changes[i], length
		}
	}
	return typical
}

// withOutage adds to a verdict on a fabric that it lacked links.
func (m *measurement) withOutage(cause Cause, sentence string) (Cause, string) {
	if o, found := m.worstOutage(); !found || m.overlap(o.Interval) == 0 {
		return cause, sentence
	}
	return cause, fmt.Sprintf("%s; %s%s.", strings.TrimSuffix(sentence, "."), m.outageWords(), m.rerouteWords())
}
