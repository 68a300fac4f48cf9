package bench

import (
	"fmt"
	"math"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// leastWait is the shortest time, in nanoseconds, that does not print as zero.
	leastWait = 0.005
	// typicalWait is how far a sender's wait may be from the chip's for that to stand for it.
	typicalWait = 0.25
	// mostlyIdle is the active share of the window under which a link's figures leave its idle time out.
	mostlyIdle = 0.25
)

// waitedFor completes "packets wait for".
var waitedFor = [sim.Causes]string{
	sim.NoCredit: "credit", sim.HeadOfLine: "the packet ahead of them", sim.Crossbar: "the crossbar",
	sim.VLArbitration: "other VLs", sim.BusyWire: "a busy wire",
}

func (m *measurement) sayNone(r *Result) (Cause, string) {
	var busiest float64
	for e := range m.switchPorts() {
		busiest = max(busiest, m.busy(e), m.busy(m.cable(e).peer))
	}
	var delivered int64
	var pending float64
	for _, e := range m.entries {
		delivered, pending = delivered+e.Packets, max(pending, e.Latency.OldestPending)
	}
	switch {
	case delivered == 0 && pending > 0:
		return CauseUnknown, fmt.Sprintf("No bottleneck can be named: no packet arrived in the window of %s.", text.Duration(m.windowNS()))
	case delivered == 0:
		return CauseNone, "Nothing limits the traffic: there was none in the window."
	}
	waiting := waits("packets", r.Wait)
	if r.Wait.Total() >= 1 {
		waiting += ", longest for " + waitedFor[largest(r.Wait)]
	}
	limit := "Nothing limits the traffic"
	for _, e := range m.entries {
		if e.plan.Pattern == scenario.PingPong && e.Packets > 0 && e.plan.Load == 1 {
			limit = "Only its round trip limits " + e.Name
			break
		}
	}
	return CauseNone, fmt.Sprintf("%s: the busiest wire is %s full and %s.", limit, text.RoughPercent(busiest), waiting)
}

func waits(who string, w Wait) string {
	if w.Total() < leastWait {
		return who + " do not wait in the chip"
	}
	return fmt.Sprintf("%s wait %s in the chip", who, text.Duration(w.Total()))
}

// quoted returns the waits to quote for a sender, and whose they are. The chip's
// are in the tables, so they are preferred where they tell the same story.
func (m *measurement) quoted(link output, q queues) (string, Wait) {
	chip, own := m.chipWait, q.wait.Total()
	if math.Abs(chip.Total()-own) <= max(1, typicalWait*own) && (own < 1 || largest(chip) == largest(q.wait)) {
		return "packets", chip
	}
	return "packets on the paths of " + m.net.Name(link.end.Node), q.wait
}

func (m *measurement) sayUnknown(s sender, q queues) (Cause, string) {
	return CauseUnknown, fmt.Sprintf(
		"No single cause stands out: %s, though the link of %s is %s full, it lacks credit %s of the time and %s.",
		gets(s.entry), m.net.Name(s.end.Node), text.RoughPercent(m.busy(s.end)), text.RoughPercent(s.source().CreditStall), waits(m.quoted(s.output(), q)))
}

func (m *measurement) saySenderLink(o output) (Cause, string) {
	var offered float64
	for _, other := range m.sendersAt(o.end) {
		if !other.entry.reads() {
			offered += other.source().Offered
		}
	}
	excess := ""
	if offered > 1+tolerance {
		excess = fmt.Sprintf(" and is offered %s of its link's rate", text.RoughPercent(offered))
	}
	for st := range m.streamsOver(o.end) {
		if st.entry.reads() {
			excess += ", answering reads of " + st.entry.Name
			break
		}
	}
	return CauseSenderLink, fmt.Sprintf("The senders' own links are full: %s sends %s of the time%s, while %s.",
		m.net.Name(o.end.Node), text.RoughPercent(m.busy(o.end)), excess, waits(m.quoted(o, m.queuesBehind(o))))
}

func (m *measurement) sayOversubscribed(o output) (Cause, string) {
	lane := ""
	if own := m.utilization(o.end, m.lane(o.end, o.vl).Sent); own < nearlyFull*m.busy(o.end) {
		lane = fmt.Sprintf(" on VL %d, which has %s of it", o.vl, text.RoughPercent(own))
	}
	return CauseOversubscribed, fmt.Sprintf("Output %s is oversubscribed: its wire is %s and packets wait %s for it%s%s.",
		m.portName(o.end), m.fullWords(o.end), text.Duration(m.waitAt(o)), lane, m.effectOnSenders(o))
}

func (m *measurement) sayBurst(e *entryFigures, gbps float64, o output) (Cause, string) {
	line := &e.plan.Timeline
	return CauseBurst, fmt.Sprintf("A periodic burst: for %s in every %s, %s aims %s of a link's rate at %s, so packets wait %s for a wire that has room between bursts%s.",
		text.Duration(m.ticksNS(float64(line.Burst))), text.Duration(m.ticksNS(float64(line.Period))), e.Name,
		text.RoughPercent(gbps/m.gbps(o.end)), m.portName(o.end), text.Duration(m.waitAt(o)), m.effectOnSenders(o))
}

// effectOnSenders says who is held back by an output of a lone chip.
func (m *measurement) effectOnSenders(o output) (effect string) {
	if m.isFabric() {
		return ""
	}
	hosts, stall, active := m.heldSenders(o)
	if hosts == 1 {
		effect = "; a sender lacks credit " + shareOfTime(stall, active)
	} else if hosts > 1 {
		effect = fmt.Sprintf("; %d senders lack credit %s", hosts, shareOfTime(stall, active))
	}
	if victim := m.victim(o); victim != nil {
		effect += fmt.Sprintf(", and %s although it goes elsewhere", gets(victim))
	}
	return effect
}

// fullWords says how full an overloaded wire is. Work with gaps fills it for only a part of the window.
func (m *measurement) fullWords(e sim.End) string {
	if m.busy(e) < nearlyFull {
		return "full while its senders are active"
	}
	return text.RoughPercent(m.busy(e)) + " full"
}

func (m *measurement) stallWords(o output) string {
	return shareOfTime(m.stall(o), m.stall(o)+m.busy(o.end))
}

// shareOfTime words a share of the window. For a link that is mostly idle, it leaves the idle time out.
func shareOfTime(share, active float64) string {
	if active < mostlyIdle {
		return text.RoughPercent(ratio(share, active)) + " of the time spent active"
	}
	return text.RoughPercent(share) + " of the time"
}

// meanwhile words a mean over the window for the same time as stallWords.
func (m *measurement) meanwhile(o output, mean float64) string {
	if active := m.stall(o) + m.busy(o.end); active < mostlyIdle {
		mean = min(1, ratio(mean, active))
	}
	return text.RoughPercent(mean)
}

// limitName names a limit that is not the verdict's subject.
func (m *measurement) limitName(l limit) string {
	switch l.resource {
	case senderWire:
		return fmt.Sprintf("the link of %s, which is %s full", m.net.Name(l.at.end.Node), text.RoughPercent(m.busy(l.at.end)))
	case outputWire:
		return fmt.Sprintf("the wire of %s, which is %s full", m.portName(l.at.end), text.RoughPercent(m.busy(l.at.end)))
	case crossbarPort:
		return "the crossbar of " + m.net.Name(l.at.end.Node)
	case switchCredit:
		return "the credit loop of " + m.linkName(l.at.end)
	case hostCredit:
		return "the receive buffer of " + m.net.Hosts[m.sink(l.at)].Name
	case hostDrain:
		return "the drain rate of " + m.net.Hosts[m.sink(l.at)].Name
	case fifoHead:
		return "head-of-line blocking in " + m.net.Name(l.at.end.Node)
	default:
		return "the transport window"
	}
}

// continued adds a clause to a sentence.
func continued(sentence, clause string) string {
	return strings.TrimSuffix(sentence, ".") + clause + "."
}

func (m *measurement) sayStarved(s sender, o output) (Cause, string) {
	e, vl := o.end, o.vl
	return CauseVLArbitration, fmt.Sprintf("VL arbitration starves VL %d at %s: it has %s of a wire that is %s full, and %s.",
		vl, m.portName(e), text.RoughPercent(m.utilization(e, m.lane(e, vl).Sent)), text.RoughPercent(m.busy(e)), gets(s.entry))
}

func (m *measurement) sayReceiver(o output, drains bool) (Cause, string) {
	c := m.cable(o.end)
	receiver, busy := m.net.Name(c.peer.Node), m.busy(o.end)
	reason := fmt.Sprintf("is short of credit (%s)", m.bindingCredit(c.peer, o.vl))
	if drains {
		reason = fmt.Sprintf("drains slowly, at %.4g Gb/s", m.net.Hosts[m.sink(o)].Drain.Gbps())
	}
	port := fmt.Sprintf("port %d", o.end.Port)
	if m.isFabric() {
		port = "the root, " + m.portName(o.end) + ","
	}
	return CauseReceiver, fmt.Sprintf("Receiver %s %s: %s lacks credit on VL %d for %s, its wire is %s full and packets wait %s for credit.",
		receiver, reason, port, o.vl, m.stallWords(o), m.meanwhile(o, busy),
		text.Duration(m.queues([]output{o}).wait.NoCredit))
}

func (m *measurement) sayCreditLoop(o output) (Cause, string) {
	input := m.cable(o.end).peer
	buffer, _ := m.credit(input, o.vl)
	return CauseCreditLoop, fmt.Sprintf(
		"The credit loop is too long for its credit: %s lacks credit on VL %d for %s while its input buffer is %s full on average; %s.",
		m.net.Name(o.end.Node), o.vl, m.stallWords(o), m.meanwhile(o, m.lane(input, o.vl).Input.Mean/float64(buffer)),
		m.bindingCredit(input, o.vl))
}

// bindingCredit says what bounds the credit that the port at e gives.
func (m *measurement) bindingCredit(e sim.End, vl units.VL) string {
	if pool := m.bindingPool(e, vl); pool != "" {
		return pool
	}
	buffer, limit := m.credit(e, vl)
	if buffer < limit {
		return fmt.Sprintf("the %s buffer binds", text.ExactSize(buffer))
	}
	return fmt.Sprintf("the %d-block limit of %s binds, so more memory will hardly help", sim.CreditLimit, text.ExactSize(limit))
}

// sayInsideChip is for head-of-line blocking, the crossbar, or contention for the outputs of a lone chip.
func (m *measurement) sayInsideChip(s sender, cause Cause, from output, q queues) (Cause, string) {
	who, wait := m.quoted(from, q)
	switch cause {
	case CauseHeadOfLine:
		return cause, fmt.Sprintf("Head-of-line blocking: %s spend %s of their %s in the chip's queues behind one bound for another output, and %s.",
			who, text.Duration(wait.HeadOfLine), text.Duration(wait.Total()), gets(s.entry))
	case CauseCrossbar:
		return cause, fmt.Sprintf("Crossbar contention: %s wait %s for the crossbar%s while their outputs are %s full, and %s.",
			who, text.Duration(wait.Crossbar), m.whyCrossbar(s, from), text.RoughPercent(q.busy), gets(s.entry))
	default:
		return cause, fmt.Sprintf("Contention for outputs: %s wait %s for wires that are %s full on average, which holds back their senders, and %s.",
			who, text.Duration(wait.BusyWire+wait.VLArbitration+wait.NoCredit), text.RoughPercent(q.busy), gets(s.entry))
	}
}

// whyCrossbar says what makes the crossbar slower than the link that brings a sender's packets, if anything does.
func (m *measurement) whyCrossbar(s sender, from output) string {
	c, lane := m.cable(from.end), m.lane(from.end, from.vl)
	datapath := m.net.Switches[c.peer.Node].Datapath
	if speedUp := wireTime(datapath, c.link.Rate) / m.cyclesNS(1); speedUp < fullWire {
		return fmt.Sprintf(", whose datapath has %s of the link's rate,", text.RoughPercent(speedUp))
	}
	if copies := s.entry.plan.FanOut(s.Host); copies > 1 {
		return fmt.Sprintf(", which each of their %d copies crosses,", copies)
	}
	if lane.SentPackets == 0 {
		return ""
	}
	length, _ := meanPacket(lane, c.link)
	crossing, sending := m.cyclesNS(units.Cycle(units.BlocksOf(length, datapath))), wireTime(length+c.link.Framing, c.link.Rate)
	if crossing*fullWire <= sending {
		return ""
	}
	return fmt.Sprintf(", where a packet of %d B takes whole cycles, %s against %s on the wire,", length, text.Duration(crossing), text.Duration(sending))
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// gets says how an entry fares.
func gets(e *entryFigures) string {
	if e.Saturated {
		return fmt.Sprintf("%s gets %s of what it offers", e.Name, text.RoughPercent(e.DeliveredShare))
	}
	return fmt.Sprintf("%s runs at %s of its senders' rate", e.Name, text.RoughPercent(e.Throughput))
}

func (m *measurement) portName(e sim.End) string {
	if !m.net.IsSwitch(e.Node) {
		return m.net.Name(e.Node)
	}
	name := fmt.Sprintf("port %d (to %s)", e.Port, m.net.Name(m.cable(e).peer.Node))
	if m.isFabric() {
		name += " of " + m.net.Name(e.Node)
	}
	return name
}
