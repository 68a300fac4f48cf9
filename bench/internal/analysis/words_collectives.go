package analysis

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

func (e unfinishedJob) words() string {
	var why string
	switch {
	case e.job.Spec.Start >= e.Window.End.Tick():
		why = ", before its start"
	case e.job.Used == "":
		why = ", while it waited for a streaming tree"
	case e.Packets.Dropped > 0:
		why = fmt.Sprintf(" and %s dropped", counted(e.Packets.Dropped, "packet"))
	}
	return fmt.Sprintf("Collective %s did not finish: the run ended with %s of it done%s", e.job.Name, percent(e.job.Progress), why)
}

func (e wrongJob) words() string { return fmt.Sprintf("The result of %s is wrong", e.job.Name) }

func (e jobTime) words() string {
	return fmt.Sprintf("Collective %s takes %s", e.job.Name, duration(e.job.TimeNS))
}

var boundTitles = map[result.Cause]string{
	result.CauseTreeWait: "Waiting for a streaming tree", result.CauseStraggler: "A straggler", result.CauseSenderLink: "The links' rate",
	result.CauseSharedLink: "A shared or slower link", result.CauseReceiver: "A receiver", result.CauseCreditLoop: "A credit loop",
	result.CauseLatency: "Latency", result.CauseEngineSlots: "The engines' room", result.CauseEngineWidth: "The engine's width",
	result.CauseUnknown: "No single cause",
}

func (e boundJob) words() string {
	title := boundTitles[e.bound.cause]
	if _, skewed := e.bound.evidence.(skew); skewed {
		title = "Skew"
	}
	return fmt.Sprintf("%s bounds %s, which takes %s: %s", title, e.job.Name, duration(e.job.TimeNS), e.bound.evidence.words())
}

func (e lockedTree) words() string {
	return "other jobs held the locks for " + duration(e.job.WaitedNS)
}

func (e straggler) words() string {
	return fmt.Sprintf("%s starts %s late", e.host.Name, duration(e.ns))
}

func (e skew) words() string {
	return fmt.Sprintf("its hosts start up to %s apart", duration(float64(e)))
}

func (e ownWire) words() string {
	return fmt.Sprintf("its packets hold the link of %s for %s", e.host.Name, duration(e.ns))
}

func (e otherWire) words() string {
	return fmt.Sprintf("the link from %s to %s is %s full, and its own packets take %s of a host's link",
		e.port.Node.Name, e.port.Peer.Node.Name, percent(e.port.Busy), duration(e.own))
}

func (e stalledWire) words() string {
	l := measure.Lane(e)
	return fmt.Sprintf("the link from %s to %s lacks credit on VL %d for %s of the time", l.Node.Name, l.Peer.Node.Name, l.VL, percent(l.Stall())) +
		when(l.Peer.Node.Switch != nil, "; "+bindingCredit(l))
}

func (e steps) words() string {
	return fmt.Sprintf("it has %s of at least %s each", counted(int(e.count), "step"), duration(e.each))
}

func (e treeTrip) words() string {
	return fmt.Sprintf("a segment goes up its tree of depth %d and back in %s, and a host adds %s", e.depth, duration(e.trip), duration(e.host))
}

func (e fewSlots) words() string {
	return fmt.Sprintf("its %.0f segments have %s, and each holds one for a round trip of at least %s", e.segments, counted(e.slots, "slot"), duration(e.trip))
}

func (e narrowEngine) words() string {
	return fmt.Sprintf("at %s a cycle, %s combines for %s", text.ExactSize(e.node.Switch.Aggregator.Width), e.node.Name, duration(e.ns))
}

func (e noBound) words() string {
	return fmt.Sprintf("its packets take %s of a host's link, and %s", duration(e.own), waits("packets", e.wait))
}

func (e fullEngine) words() string {
	s, why := e.sender, ""
	if e.late != nil {
		why = ", as " + e.late.words()
	}
	return fmt.Sprintf("Packets of %s wait for the aggregation engine in the input buffer that %s shares: "+
		"its %s per port fill up%s, and %s lacks credit on VL %d for %s of the time",
		e.job.Name, s.Entry.Name, counted(e.job.Aggregation.Slots, "slot"), why, s.Lane.Node.Name, s.Lane.VL, percent(s.CreditStall))
}

func (e linkWithJob) words() string {
	l := e.sender.Lane
	return fmt.Sprintf("The link of %s is %s full, and its traffic shares it with collectives: %s", l.Node.Name, percent(l.Busy), gets(e.sender.Entry))
}
