package bench

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// waitedFor completes "packets wait for".
var waitedFor = [model.Causes]string{
	model.NoCredit: "credit", model.HeadOfLine: "the packet ahead of them", model.Crossbar: "the crossbar",
	model.VLArbitration: "other VLs", model.BusyWire: "a busy wire",
}

func (m *measurement) sayNone(r *Result) (Cause, string) {
	var busiest float64
	for _, p := range r.Ports {
		busiest = max(busiest, p.RxUtilization, p.TxUtilization)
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
	waiting := "packets do not wait in the chip"
	if total := r.Wait.Total(); total > 0 {
		waiting = fmt.Sprintf("packets wait %s in the chip, mostly for %s", formatTime(total), waitedFor[r.Wait.largest()])
	}
	return CauseNone, fmt.Sprintf("Nothing limits the traffic: the busiest wire is %s full and %s.", percent(busiest), waiting)
}

func (m *measurement) sayUnknown(s sender, q queues) (Cause, string) {
	return CauseUnknown, fmt.Sprintf(
		"No single cause stands out: %s, though the link of %s is %s full, it lacks credit %s of the time and packets wait %s in the chip.",
		gets(s.entry), m.net.Name(s.end.Node), percent(m.busy(s.end)), percent(s.source().CreditStall), formatTime(q.wait.Total()))
}

func (m *measurement) sayDrops(e *entryFigures, loss float64) (Cause, string) {
	return CauseDrops, fmt.Sprintf("Drops: %s loses %d packets (%s), the commonest reason being %s.",
		e.Name, e.DroppedPackets, percent(loss), e.dropReason)
}

func (m *measurement) saySenderLink(s sender) (Cause, string) {
	var offered float64
	for _, other := range m.sharing(s) {
		offered += other.source().Offered
	}
	excess := ""
	if offered > 1+tolerance {
		excess = fmt.Sprintf(" and is offered %s of its link's rate", percent(offered))
	}
	return CauseSenderLink, fmt.Sprintf("The senders' own links are full: %s sends %s of the time%s, while its packets wait %s in the chip.",
		m.net.Name(s.end.Node), percent(m.busy(s.end)), excess, formatTime(m.queuesOf(s).wait.Total()))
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
	return CauseReceiver, fmt.Sprintf("Receiver %s %s: port %d lacks credit on VL %d for %s of the time, its wire is %s full and packets wait %s for credit.",
		receiver, reason, o.end.Port, o.vl, percent(m.ofWindow(m.lane(o.end, o.vl).CreditStall)), percent(busy),
		formatTime(m.queues([]output{o}).wait.NoCredit))
}

func (m *measurement) sayCreditLoop(s sender) (Cause, string) {
	return CauseCreditLoop, fmt.Sprintf(
		"The credit loop is too long for its credit: %s lacks credit on VL %d for %s of the time while its packets wait %s in the input buffer; %s.",
		m.net.Name(s.end.Node), s.VL, percent(s.source().CreditStall), formatTime(m.inputWait(s)),
		m.bindingCredit(m.cable(s.end).peer, s.VL))
}

// bindingCredit says what bounds the credit that the port at e gives.
func (m *measurement) bindingCredit(e model.End, vl units.VL) string {
	buffer, limit := m.credit(e, vl)
	if buffer < limit {
		return fmt.Sprintf("the %s buffer binds", quantity.FormatSize(buffer))
	}
	return fmt.Sprintf("the %d-block limit of %s binds, so more memory will hardly help", model.CreditLimit, quantity.FormatSize(limit))
}

func (m *measurement) sayHeadOfLine(s sender, q queues) (Cause, string) {
	return CauseHeadOfLine, fmt.Sprintf(
		"Head-of-line blocking: packets spend %s of their %s in the chip's queues behind one bound for another output, and %s.",
		formatTime(q.wait.HeadOfLine), formatTime(q.wait.Total()), gets(s.entry))
}

func (m *measurement) sayCrossbar(s sender, q queues) (Cause, string) {
	input, why := m.cable(s.end), ""
	datapath := m.net.Switches[input.peer.Node].Datapath
	if speedUp := wireTime(datapath, input.link.Rate) / m.cyclesNS(1); speedUp < fullWire {
		why = fmt.Sprintf(", whose datapath has %s of the link's rate,", percent(speedUp))
	} else if copies := s.entry.plan.FanOut(s.Host); copies > 1 {
		why = fmt.Sprintf(", which each of their %d copies crosses,", copies)
	}
	return CauseCrossbar, fmt.Sprintf("Crossbar contention: packets wait %s for the crossbar%s while their outputs are %s full, and %s.",
		formatTime(q.wait.Crossbar), why, percent(q.busy), gets(s.entry))
}

func (m *measurement) sayOutputContention(s sender, q queues) (Cause, string) {
	return CauseOutputContention, fmt.Sprintf(
		"Contention for outputs: packets wait %s for wires that are %s full on average, which holds back their senders, and %s.",
		formatTime(q.wait.BusyWire+q.wait.VLArbitration+q.wait.NoCredit), percent(q.busy), gets(s.entry))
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
	if len(m.net.Switches) > 1 {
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

// formatTime gives nanoseconds to three significant digits, and no finer than a tenth.
func formatTime(ns float64) string {
	if ns < 10 {
		ns = math.Round(10*ns) / 10
	}
	unit := "ns"
	for _, larger := range []string{"us", "ms", "s"} {
		if ns < 999.5 {
			break
		}
		ns, unit = ns/1000, larger
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(ns, 'g', 3, 64), 64) // its own output always parses
	return strconv.FormatFloat(rounded, 'f', -1, 64) + " " + unit
}
