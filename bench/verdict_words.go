package bench

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// leastWait is the shortest time, in nanoseconds, that does not print as zero.
	leastWait = 0.005
	// typicalWait is how far a sender's wait may be from the chip's for that to stand for it.
	typicalWait = 0.25
)

// waitedFor completes "packets wait for".
var waitedFor = [model.Causes]string{
	model.NoCredit: "credit", model.HeadOfLine: "the packet ahead of them", model.Crossbar: "the crossbar",
	model.VLArbitration: "other VLs", model.BusyWire: "a busy wire",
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
		return CauseUnknown, fmt.Sprintf("No bottleneck can be named: no packet arrived in the window of %s.", formatTime(m.windowNS()))
	case delivered == 0:
		return CauseNone, "Nothing limits the traffic: there was none in the window."
	}
	waiting := waits("packets", r.Wait)
	if r.Wait.Total() >= 1 {
		waiting += ", longest for " + waitedFor[r.Wait.largest()]
	}
	limit := "Nothing limits the traffic"
	for _, e := range m.entries {
		if e.plan.Pattern == scenario.PingPong && e.Packets > 0 && e.plan.Load == 1 {
			limit = "Only its round trip limits " + e.Name
			break
		}
	}
	return CauseNone, fmt.Sprintf("%s: the busiest wire is %s full and %s.", limit, percent(busiest), waiting)
}

func waits(who string, w Wait) string {
	if w.Total() < leastWait {
		return who + " do not wait in the chip"
	}
	return fmt.Sprintf("%s wait %s in the chip", who, formatTime(w.Total()))
}

// quoted returns the waits to quote for a sender, and whose they are. The chip's
// are in the tables, so they are preferred where they tell the same story.
func (m *measurement) quoted(s sender, q queues) (string, Wait) {
	chip, own := m.chipWait, q.wait.Total()
	if math.Abs(chip.Total()-own) <= max(1, typicalWait*own) && (own < 1 || chip.largest() == q.wait.largest()) {
		return "packets", chip
	}
	return "packets on the paths of " + m.net.Name(s.end.Node), q.wait
}

func (m *measurement) sayUnknown(s sender, q queues) (Cause, string) {
	return CauseUnknown, fmt.Sprintf(
		"No single cause stands out: %s, though the link of %s is %s full, it lacks credit %s of the time and %s.",
		gets(s.entry), m.net.Name(s.end.Node), percent(m.busy(s.end)), percent(s.source().CreditStall), waits(m.quoted(s, q)))
}

func (m *measurement) sayOwnLink(s sender) (Cause, string) {
	if m.starved(s.end, s.VL) {
		return m.sayStarved(s, s.end, s.VL)
	}
	return m.saySenderLink(s)
}

func (m *measurement) saySenderLink(s sender) (Cause, string) {
	var offered float64
	for _, other := range m.sendersAt(s.end) {
		offered += other.source().Offered
	}
	excess := ""
	if offered > 1+tolerance {
		excess = fmt.Sprintf(" and is offered %s of its link's rate", percent(offered))
	}
	return CauseSenderLink, fmt.Sprintf("The senders' own links are full: %s sends %s of the time%s, while %s.",
		m.net.Name(s.end.Node), percent(m.busy(s.end)), excess, waits(m.quoted(s, m.queuesOf(s))))
}

func (m *measurement) sayOversubscribed(q queues) (Cause, string) {
	o, effect := q.worst, ""
	if own := m.utilization(o.end, m.lane(o.end, o.vl).Sent); own < nearlyFull*m.busy(o.end) {
		effect = fmt.Sprintf(" on VL %d, which has %s of it", o.vl, percent(own))
	}
	if hosts, stall := m.heldSenders(o); hosts == 1 {
		effect += fmt.Sprintf("; a sender lacks credit %s of the time", percent(stall))
	} else if hosts > 1 {
		effect += fmt.Sprintf("; %d senders lack credit %s of the time", hosts, percent(stall))
	}
	if victim := m.victim(o); victim != nil {
		effect += fmt.Sprintf(", and %s although it goes elsewhere", gets(victim))
	}
	return CauseOversubscribed, fmt.Sprintf("Output %s is oversubscribed: its wire is %s full and packets wait %s for it%s.",
		m.portName(o.end), percent(m.busy(o.end)), formatTime(m.queues([]output{o}).wait.Total()), effect)
}

func (m *measurement) sayStarved(s sender, e model.End, vl units.VL) (Cause, string) {
	return CauseVLArbitration, fmt.Sprintf("VL arbitration starves VL %d at %s: it has %s of a wire that is %s full, and %s.",
		vl, m.portName(e), percent(m.utilization(e, m.lane(e, vl).Sent)), percent(m.busy(e)), gets(s.entry))
}

func (m *measurement) sayReceiver(q queues) (Cause, string) {
	o := q.worst
	c := m.cable(o.end)
	receiver, busy := m.net.Name(c.peer.Node), m.busy(o.end)
	reason := fmt.Sprintf("is short of credit (%s)", m.bindingCredit(c.peer, o.vl))
	if !m.net.IsSwitch(c.peer.Node) {
		drain := m.net.Hosts[int(c.peer.Node)-len(m.net.Switches)].Drain
		active := min(1, busy+m.ofWindow(m.lane(o.end, o.vl).CreditStall))
		if drain.Bits != 0 && busy*c.link.Rate.Gbps() >= nearlyFull*active*drain.Gbps() {
			reason = fmt.Sprintf("drains slowly, at %.4g Gb/s", drain.Gbps())
		}
	}
	port := fmt.Sprintf("port %d", o.end.Port)
	if m.isFabric() {
		port = "the root, " + m.portName(o.end) + ","
	}
	return CauseReceiver, fmt.Sprintf("Receiver %s %s: %s lacks credit on VL %d for %s of the time, its wire is %s full and packets wait %s for credit.",
		receiver, reason, port, o.vl, percent(m.ofWindow(m.lane(o.end, o.vl).CreditStall)), percent(busy),
		formatTime(m.queues([]output{o}).wait.NoCredit))
}

func (m *measurement) sayCreditLoop(s sender) (Cause, string) {
	input := m.cable(s.end).peer
	buffer, _ := m.credit(input, s.VL)
	return CauseCreditLoop, fmt.Sprintf(
		"The credit loop is too long for its credit: %s lacks credit on VL %d for %s of the time while its input buffer is %s full on average; %s.",
		m.net.Name(s.end.Node), s.VL, percent(s.source().CreditStall), percent(m.lane(input, s.VL).Input.Mean/float64(buffer)),
		m.bindingCredit(input, s.VL))
}

// bindingCredit says what bounds the credit that the port at e gives.
func (m *measurement) bindingCredit(e model.End, vl units.VL) string {
	if pool := m.bindingPool(e, vl); pool != "" {
		return pool
	}
	buffer, limit := m.credit(e, vl)
	if buffer < limit {
		return fmt.Sprintf("the %s buffer binds", formatSize(buffer))
	}
	return fmt.Sprintf("the %d-block limit of %s binds, so more memory will hardly help", model.CreditLimit, formatSize(limit))
}

func (m *measurement) sayHeadOfLine(s sender, q queues) (Cause, string) {
	who, wait := m.quoted(s, q)
	return CauseHeadOfLine, fmt.Sprintf(
		"Head-of-line blocking: %s spend %s of their %s in the chip's queues behind one bound for another output, and %s.",
		who, formatTime(wait.HeadOfLine), formatTime(wait.Total()), gets(s.entry))
}

func (m *measurement) sayCrossbar(s sender, q queues) (Cause, string) {
	input, why := m.cable(s.end), ""
	datapath := m.net.Switches[input.peer.Node].Datapath
	if speedUp := wireTime(datapath, input.link.Rate) / m.cyclesNS(1); speedUp < fullWire {
		why = fmt.Sprintf(", whose datapath has %s of the link's rate,", percent(speedUp))
	} else if copies := s.entry.plan.FanOut(s.Host); copies > 1 {
		why = fmt.Sprintf(", which each of their %d copies crosses,", copies)
	} else if length, cycles := m.crossing(s); m.cyclesNS(cycles)*fullWire > wireTime(length+input.link.Framing, input.link.Rate) {
		why = fmt.Sprintf(", where a packet of %d B takes whole cycles, %s against %s on the wire,",
			length, formatTime(m.cyclesNS(cycles)), formatTime(wireTime(length+input.link.Framing, input.link.Rate)))
	}
	who, wait := m.quoted(s, q)
	return CauseCrossbar, fmt.Sprintf("Crossbar contention: %s wait %s for the crossbar%s while their outputs are %s full, and %s.",
		who, formatTime(wait.Crossbar), why, percent(q.busy), gets(s.entry))
}

// crossing returns the length of the sender's mean packet, and its cycles in the crossbar.
func (m *measurement) crossing(s sender) (units.Bytes, units.Cycle) {
	lane, c := m.lane(s.end, s.VL), m.cable(s.end)
	if lane.SentPackets == 0 {
		return 0, 0
	}
	length, _ := meanPacket(lane, c.link)
	return length, units.Cycle(units.BlocksOf(length, m.net.Switches[c.peer.Node].Datapath))
}

func (m *measurement) sayOutputContention(s sender, q queues) (Cause, string) {
	who, wait := m.quoted(s, q)
	return CauseOutputContention, fmt.Sprintf(
		"Contention for outputs: %s wait %s for wires that are %s full on average, which holds back their senders, and %s.",
		who, formatTime(wait.BusyWire+wait.VLArbitration+wait.NoCredit), percent(q.busy), gets(s.entry))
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
		return fmt.Sprintf("%s gets %s of what it offers", e.Name, percent(e.DeliveredShare))
	}
	return fmt.Sprintf("%s runs at %s of its senders' rate", e.Name, percent(e.Throughput))
}

func (m *measurement) portName(e model.End) string {
	if !m.net.IsSwitch(e.Node) {
		return m.net.Name(e.Node)
	}
	name := fmt.Sprintf("port %d (to %s)", e.Port, m.net.Name(m.cable(e).peer.Node))
	if m.isFabric() {
		name += " of " + m.net.Name(e.Node)
	}
	return name
}

// percent keeps a digit after the point where rounding would claim none or all.
func percent(share float64) string {
	switch x := 100 * share; {
	case x > 0 && x < 0.1:
		return "under 0.1%"
	case x > 0 && x < 10, x > 99 && x < 99.95:
		return fmt.Sprintf("%.1f%%", x)
	default:
		return fmt.Sprintf("%.0f%%", x)
	}
}

// formatTime writes nanoseconds as the tables do, so that a reader finds the figure there.
func formatTime(ns float64) string {
	if ns < leastWait {
		return "0 ns"
	}
	return scaled(ns, 1000, "ns", "µs", "ms", "s")
}

// formatSize writes a size exactly, with the tables' space before the unit.
func formatSize(size units.Bytes) string {
	text := quantity.FormatSize(size)
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	return number + " " + text[len(number):]
}

// scaled gives three significant digits in the first unit in which v is less than a step.
func scaled(v, step float64, names ...string) string {
	for len(names) > 1 && math.Round(v) >= step {
		v, names = v/step, names[1:]
	}
	decimals := 0
	if v < 9.995 {
		decimals = 2
	} else if v < 99.95 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, v, names[0])
}
