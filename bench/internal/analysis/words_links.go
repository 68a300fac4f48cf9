package analysis

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/internal/text"
)

func (noTraffic) words() string { return "Nothing limits the traffic: there was none in the window" }

func (e nothingArrived) words() string {
	return "No bottleneck can be named: no packet arrived in the window of " + duration(e.NS())
}

func (e unlimited) words() string {
	title, wait, busiest := "Nothing limits the traffic", e.Net.Wait, 0.0
	if i := slices.IndexFunc(e.Entries, func(e *measure.Entry) bool { return e.PingPong() && e.Packets > 0 && e.Plan.Load == 1 }); i >= 0 {
		title = "Only its round trip limits " + e.Entries[i].Name
	}
	for p := range e.Net.Ports {
		busiest = max(busiest, p.Busy)
	}
	return fmt.Sprintf("%s: the busiest wire is %s full and %s", title, percent(busiest), waits("packets", wait)) +
		when(wait.Total() >= 1, ", longest for "+longestFor(e.Net))
}

func (e noSingleCause) words() string {
	l := e.sender.Lane
	return fmt.Sprintf("No single cause stands out: %s, though the link of %s is %s full, it lacks credit %s of the time and %s",
		gets(e.sender.Entry), l.Node.Name, percent(l.Busy), percent(l.Stall()), waits(quoted(l, queuesBehind(e.figures, l))))
}

func senderLinks(l measure.Lane) string {
	return fmt.Sprintf("The senders' own links are full: %s sends %s of the time", l.Node.Name, percent(l.Busy))
}

func (e fullSenderLink) words() string {
	var offered float64
	for _, s := range e.Node.Senders {
		if !s.Entry.Reads() {
			offered += s.Offered
		}
	}
	words := senderLinks(e.Lane) + when(offered > 1+tolerance, " and is offered "+percent(offered)+" of its link's rate")
	for st := range e.figures.Streams.Over(e.Port) {
		if st.Sender.Entry.Reads() {
			words += ", answering reads of " + st.Sender.Entry.Name
			break
		}
	}
	return words + ", while " + waits(quoted(e.Lane, queuesBehind(e.figures, e.Lane)))
}

func (e linkFullOfACKs) words() string {
	return fmt.Sprintf("%s, and ACKs take about %s of its link, so %s", senderLinks(e.Lane), percent(e.share), gets(e.Entry))
}

func (e smallWindow) words() string {
	most, effect := counted(e.figures.Plan.Reliable.Window, "packet"), gets(e.Entry)
	if e.Reads() {
		most = counted(e.figures.Plan.Reliable.Reads, "read")
	}
	if idle := leastIdle(e.Entry); idle > 1-nearlyFull {
		effect = fmt.Sprintf("its hosts' links are idle for %s of the time or more", percent(idle))
	}
	return fmt.Sprintf("The transport window: a connection of %s may have %s outstanding, too few for its round trip, so %s", e.Name, most, effect)
}

// howFull says how full an overloaded wire is. Work with gaps fills it for only a part of the window.
func howFull(l measure.Lane) string {
	if l.Busy < nearlyFull {
		return "full while its senders are active"
	}
	return percent(l.Busy) + " full"
}

func (e oversubscribedOutput) words() string {
	l := e.Lane
	return fmt.Sprintf("Output %s is oversubscribed: its wire is %s and packets wait %s for it", portName(l.Port), howFull(l), duration(waitAt(l))) +
		when(l.Sending() < nearlyFull*l.Busy, fmt.Sprintf(" on VL %d, which has %s of it", l.VL, percent(l.Sending()))) + sendersHeldBy(e.figures, e.Lane).words()
}

func (e periodicBurst) words() string {
	line, w := &e.entry.Plan.Timeline, e.Net.Window
	return fmt.Sprintf("A periodic burst: for %s in every %s, %s aims %s of a link's rate at %s, so packets wait %s for a wire that has room between bursts%s",
		duration(w.TicksNS(line.Burst)), duration(w.TicksNS(line.Period)), e.entry.Name,
		percent(e.gbps/e.Gbps()), portName(e.Port), duration(waitAt(e.Lane)), sendersHeldBy(e.figures, e.Lane).words())
}

func (e heldSenders) words() (effect string) {
	if e.hosts == 1 {
		effect = "; a sender lacks credit " + shareOfTime(e.stall, e.active)
	} else if e.hosts > 1 {
		effect = fmt.Sprintf("; %d senders lack credit %s", e.hosts, shareOfTime(e.stall, e.active))
	}
	if e.victim != nil {
		effect += fmt.Sprintf(", and %s although it goes elsewhere", gets(e.victim))
	}
	return effect
}

func (e fabricRoot) words() string {
	return fmt.Sprintf("%s%s; the root is %s, whose wire is %s and where packets wait %s",
		e.why.words(), when(e.figures.Adaptive(), ", which adaptive routing cannot help"), portName(e.Port), howFull(e.Lane), duration(waitAt(e.Lane)))
}

func (e hotHost) words() string {
	return fmt.Sprintf("A hot host: %s is offered %s of its link's rate by %s",
		e.port.Peer.Node.Name, percent(e.gbps/e.port.Gbps()), counted(e.senders, "sender"))
}

func (e slowLink) words() string {
	return fmt.Sprintf("A slow link: one sender aims %.4g Gb/s at its %.4g Gb/s", e.gbps, e.port.Gbps())
}

func (e sharedLink) words() string {
	return fmt.Sprintf("Static routing shares a link: %s aim %s of its rate at it, while the mean use of the %s is %s",
		counted(e.senders, "sender"), percent(e.gbps/e.port.Gbps()), trunkOf(e.port).words(), percent(trunkOf(e.port).meanBusy()))
}

func (t trunk) words() string {
	way := "out of"
	if t.inward {
		way = "into"
	}
	return fmt.Sprintf("%s %s %s", counted(len(t.links), "link"), way, t.node.Name)
}

func oversubscription(t trunk) string {
	return fmt.Sprintf("The %s tier is oversubscribed %.3g:1", t.node.Tier.Name, t.below/t.gbps)
}

func (e oversubscribedTier) words() string {
	t := trunkOf(e.port)
	return fmt.Sprintf("%s: %s of their rate is aimed at the %s, which no routing can carry", oversubscription(t), percent(e.gbps/t.gbps), t.words())
}

func (e fullAdaptiveTier) words() string {
	return fmt.Sprintf("%s: adaptive routing fills the %s to %s on average", oversubscription(e.trunk), e.trunk.words(), percent(e.meanBusy()))
}

func (e *spread) words() string {
	words := "no link lacks credit because of it"
	if e.Links > 0 {
		words = fmt.Sprintf("back-pressure spreads %s upstream, to %s and %s", counted(e.Hops, "hop"), counted(e.Links, "link"), counted(e.Senders, "sender"))
	}
	if len(e.Victims) == 0 {
		return words
	}
	v := e.Victims[0]
	who := e.root.Net.Hosts[v.Hosts[0]].Name
	if len(v.Hosts) > 1 {
		who = counted(len(v.Hosts), "sender")
	}
	return fmt.Sprintf("%s, and %s from %s runs at %s of the link rate although it does not cross the root", words, v.Name, who, percent(v.Throughput)) +
		when(len(e.Victims) > 1, fmt.Sprintf(" (the worst of %d such entries)", len(e.Victims)))
}

func (e starvedVL) words() string {
	return fmt.Sprintf("VL arbitration starves VL %d at %s: it has %s of a wire that is %s full, and %s",
		e.at.VL, portName(e.at.Port), percent(e.at.Sending()), percent(e.at.Busy), gets(e.sender.Entry))
}

func (e shortOfCredit) words() string {
	l := e.at
	fill := meanwhile(l, l.Far().Stats().Input.Mean/float64(farBuffer(l)))
	if l.Node.Host != nil {
		return fmt.Sprintf("The credit loop is too long for its credit: %s %s while its input buffer is %s full on average; %s",
			l.Node.Name, lacksCredit(l), fill, bindingCredit(l))
	}
	return fmt.Sprintf("The credit loop between two switches is too long for its credit: the root is %s, "+
		"which %s while the buffer behind its %s of cable is %s full on average (%s)",
		portName(l.Port), lacksCredit(l), duration(l.Link.Cable.Nanoseconds()), fill, bindingCredit(l))
}

func (e slowReceiver) words() string {
	l, host := e.at, e.at.Peer.Node
	reason, port := fmt.Sprintf("is short of credit (%s)", bindingCredit(l)), fmt.Sprintf("port %d", l.Number)
	var remedy string
	if e.resource == hostDrain && drainsByBus(e.figures, host) {
		reason, remedy = fmt.Sprintf("takes only the %.4g Gb/s of its PCIe bus", host.Host.Drain.Gbps()), "; raise host.adapter.pcie"
	} else if e.resource == hostDrain {
		reason = fmt.Sprintf("drains slowly, at %.4g Gb/s", host.Host.Drain.Gbps())
	}
	if l.Net.IsFabric() {
		port = "the root, " + portName(l.Port) + ","
	}
	return fmt.Sprintf("Receiver %s %s: %s %s, its wire is %s full and packets wait %s for credit",
		host.Name, reason, port, lacksCredit(l), meanwhile(l, l.Busy), duration(queuesAt(l).wait.NoCredit)) + remedy
}

// bindingCredit says what bounds the credit that a lane gets.
func bindingCredit(l measure.Lane) string {
	if pool := bindingPool(l); pool != "" {
		return pool
	}
	if buffer := farBuffer(l); buffer < creditLimit(l) {
		return fmt.Sprintf("the %s buffer binds", text.ExactSize(buffer))
	}
	return fmt.Sprintf("the %d-block limit of %s binds, so more memory will hardly help", sim.CreditLimit, text.ExactSize(creditLimit(l)))
}

func (e nearlyAsTight) words() string {
	at := e.at
	return "nearly as tight is " + [resourceKinds]string{
		senderWire:      fmt.Sprintf("the link of %s, which is %s full", at.Node.Name, percent(at.Busy)),
		outputWire:      fmt.Sprintf("the wire of %s, which is %s full", portName(at.Port), percent(at.Busy)),
		crossbarPort:    "the crossbar of " + at.Node.Name,
		bus:             "a bus of " + at.Node.Name,
		furtherReads:    "the reading of multicast packets in " + at.Node.Name,
		memoryBanks:     "the banks' bandwidth in " + at.Node.Name,
		switchCredit:    "the credit loop of " + linkName(at.Port),
		hostCredit:      "the receive buffer of " + at.Peer.Node.Name,
		hostDrain:       "the drain rate of " + at.Peer.Node.Name,
		fifoHead:        "head-of-line blocking in " + at.Node.Name,
		rowHead:         "row blocking in " + at.Node.Name,
		transportWindow: "the transport window",
		insideModel:     "the inside of " + at.Node.Name,
		hostCPU:         "the CPU of " + at.Node.Name,
		hostBus:         "the PCIe bus of " + at.Node.Name,
		hostMessageRate: "the message rate of " + at.Node.Name,
		sendQueue:       "the latency of " + at.Node.Name,
	}[e.resource]
}

func (e heldInModel) words() string {
	behind := queuesBehind(e.figures, e.from)
	return fmt.Sprintf("Inside %s: packets from %s wait %s there and hold their credit, while their outputs are %s full, and %s",
		e.from.Peer.Node.Name, e.from.Node.Name, duration(behind.wait.Total()), percent(behind.busy), gets(e.sender.Entry))
}
