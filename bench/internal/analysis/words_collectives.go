package analysis

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

func (e unfinishedJob) words() string {
	job, why := e.Unfinished(), ""
	switch {
	case job.Spec.Start >= e.Window.End.Tick():
		why = ", before its start"
	case job.Used == "":
		why = ", while it waited for a streaming tree"
	case job.Recovered != nil:
		why = "; " + recovered{e.Figures, job.Recovered}.words()
	case e.Packets.Dropped > 0:
		why = fmt.Sprintf(" and %s dropped", counted(e.Packets.Dropped, "packet"))
	}
	return fmt.Sprintf("Collective %s did not finish: the run ended with %s of it done%s", job.Name, percentDone(job.Progress), why)
}

func (e wrongJob) words() string { return fmt.Sprintf("The result of %s is wrong", e.Name) }

func (e jobTime) words() string {
	return fmt.Sprintf("Collective %s takes %s", e.Name, duration(e.TimeNS))
}

var boundTitles = map[result.Cause]string{
	result.CauseTreeWait: "Waiting for a streaming tree", result.CauseStraggler: "A straggler", result.CauseSenderLink: "The links' rate",
	result.CauseSharedLink: "A shared or slower link", result.CauseReceiver: "A receiver", result.CauseCreditLoop: "A credit loop",
	result.CauseLatency: "Latency", result.CauseEngineSlots: "The engines' room", result.CauseEngineWidth: "The engine's width",
	result.CauseBanks: "The banks' bandwidth", result.CauseUnknown: "No single cause",
	result.CauseRetransmission: "Retransmission", result.CauseCongestionControl: "Congestion control",
	result.CauseHostCPU: "A host's CPU", result.CauseHostBus: "A host's PCIe bus", result.CauseHostMessageRate: "An adapter's message rate",
	result.CauseHostHandshake: "Waiting for MPI's handshakes", result.CauseHostLatency: "The hosts' latency", result.CauseHostReduction: "Reducing on the hosts",
}

func (e boundJob) words() string {
	title := boundTitles[e.cause]
	if _, skewed := e.evidence.(skew); skewed {
		title = "Skew"
	}
	return fmt.Sprintf("%s bounds %s, which takes %s: %s", title, e.Name, duration(e.TimeNS), e.evidence.words())
}

func (e lockedTree) words() string {
	return "other jobs held the locks for " + duration(e.WaitedNS)
}

func (e straggler) words() string {
	return fmt.Sprintf("%s starts %s late", e.port.Node.Name, duration(e.ns))
}

func (e skew) words() string {
	return fmt.Sprintf("its hosts start up to %s apart", duration(e.ns))
}

func (e ownWire) words() string {
	return fmt.Sprintf("its packets hold the link of %s for %s", e.port.Node.Name, duration(e.ns))
}

func (e otherWire) words() string {
	return fmt.Sprintf("the link from %s to %s is %s full, and its own packets take %s of a host's link",
		e.port.Node.Name, e.port.Peer.Node.Name, percent(e.port.Busy), duration(e.ns))
}

func (e stalledWire) words() string {
	return fmt.Sprintf("the link from %s to %s lacks credit on VL %d for %s of the time", e.Node.Name, e.Peer.Node.Name, e.VL, percent(e.Stall())) +
		when(e.Peer.Node.Switch != nil, "; "+bindingCredit(e.Lane))
}

func (e steps) words() string {
	return fmt.Sprintf("it has %s of at least %s each", counted(int(e.count), "step"), duration(e.each))
}

func (e treeTrip) words() string {
	return fmt.Sprintf("a segment goes up its tree of depth %.0f and back in %s, and a host adds %s", e.depth, duration(e.trip), duration(e.host))
}

func (e fewSlots) words() string {
	return fmt.Sprintf("its %.0f segments have %s, and each holds one for a round trip of at least %s", e.segments, counted(int(e.slots), "slot"), duration(e.trip))
}

func (e narrowEngine) words() string {
	return fmt.Sprintf("at %s a cycle, %s combines for %s", text.ExactSize(e.port.Node.Switch.Aggregator.Width), e.port.Node.Name, duration(e.ns))
}

func (e noBound) words() string {
	return fmt.Sprintf("its packets take %s of a host's link, and %s", duration(e.ns), waits("packets", e.port.Net.Wait))
}

func (e jobResends) words() string {
	return fmt.Sprintf("it sends %s again, after %s and %s; %s",
		counted(e.RetransmittedPackets, "packet"), counted(e.Reliable.NAKs, "NAK"), counted(e.Reliable.Timeouts, "time-out"), e.why.words())
}

func (e jobPaced) words() string {
	return fmt.Sprintf("after %s, its hosts leave their links idle for %s of the run", counted(e.Notifications, "notification"), percent(e.Paused))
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
	return fmt.Sprintf("The link of %s is %s full, and its traffic shares it with %s: %s", e.Lane.Node.Name, percent(e.Lane.Busy), e.other, gets(e.Entry))
}
