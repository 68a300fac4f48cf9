package bench

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/internal/units"
)

// The thresholds of the verdict. docs/reference/verdict.md states how they are used.
const (
	// fullWire is the utilization of a full wire. Credit updates take some of the rest.
	fullWire   = 0.98
	nearlyFull = 0.9
	// A sender is held back if it lacks credit for this share of the time in which
	// it has packets. Finite work at load 1 is never saturated, so its stalls are
	// the only sign; a sender below load 1 can catch up.
	finiteStall   = 0.02
	endlessStall  = 0.1
	openLoopStall = 0.25
	// leastUse is the use under which no limit is named.
	leastUse = 0.3
	// nearlyUsed is the use from which a second limit is named, if it has nine tenths of the first one's tightness.
	nearlyUsed = 0.85
	// heavyLoss is the share of an entry's packets or messages from which its losses come first.
	heavyLoss = 0.01
)

// trafficVerdict names what limits the traffic entries. In a lossless network every limit ends at some
// sender, so it starts from the one that fares worst and follows its packets.
func (m *measurement) trafficVerdict(r *Result) (Cause, string) {
	if r.Status == StatusDeadlock {
		return m.sayDeadlock(r)
	}
	if e := m.failed(); e != nil {
		return m.sayFailed(r, e)
	}
	// A reliable entry makes up for its losses, at a cost that may be far higher.
	lossy, loss := m.lossiest()
	if loss >= heavyLoss && m.lossComesFirst(lossy, loss) {
		if retry := m.retryFault(); retry.share > 0 && lossy.Reliable != nil {
			return retry.cause, retry.sentence
		}
		return m.sayLoss(lossy)
	}
	cause, sentence := m.holdUp(r, lossy, loss)
	if loss >= heavyLoss || loss > 0 && lossy.lostMessages() > 0 {
		sentence = m.withLoss(sentence, lossy)
	}
	return cause, sentence
}

// holdUp is the verdict when little is lost, or far more is held back than lost.
func (m *measurement) holdUp(r *Result, lossy *entryFigures, loss float64) (Cause, string) {
	s, short := m.worstSender()
	least := tolerance
	if short {
		least = culpable * m.shortfall(s)
	}
	if f, found := m.worstFault(least); found {
		return f.cause, f.sentence
	}
	if e := m.windowBound(); e != nil && !short {
		return CauseWindow, m.windowWords(e)
	}
	if short {
		if cause, sentence, found := m.sayAcks(s); found {
			return cause, sentence
		}
		return m.withOutage(m.diagnose(s))
	}
	if s, found := m.engineVictim(); found {
		return m.sayEngineBlocks(s)
	}
	// Packets lost to a fault say more than a wire that is full.
	if loss > 0 {
		if cause, sentence := m.sayLoss(lossy); cause != CauseDrops {
			return cause, sentence
		}
	}
	if s, found := m.busiestSender(); found && !m.sharesLinkWithJob(s) && m.fillsItsLink(s) {
		return m.saySenderLink(s.output())
	}
	if q, found := m.fullOutput(); found {
		cause, sentence := m.sayFullWire(q.worst)
		if m.isFabric() {
			sentence = m.withSpread(sentence, m.trace(), q.worst)
		}
		return m.withOutage(cause, sentence)
	}
	if loss > 0 {
		return m.sayLoss(lossy)
	}
	if cause, sentence, found := m.sayLostPing(); found {
		return cause, sentence
	}
	return m.sayNone(r)
}

// diagnose finds out why a sender gets less than it wants.
func (m *measurement) diagnose(s sender) (Cause, string) {
	if _, blocked := m.blockedByEngine(s); blocked {
		return m.sayEngineBlocks(s)
	}
	if m.sharesLinkWithJob(s) {
		return m.saySharedWithJob(s)
	}
	v := m.surveyFor(s)
	l, next := v.tightest(s)
	if l.use < leastUse {
		return m.sayUnknown(s, m.queuesOf(s))
	}
	cause, sentence := m.sayLimit(s, l)
	if m.net.IsSwitch(l.at.end.Node) {
		sentence = m.withSpread(sentence, v.usage, l.at)
	}
	if next.closeBehind(l) {
		sentence = continued(sentence, "; nearly as tight is "+m.limitName(next))
	}
	return cause, sentence
}

// sayLimit puts a limit into words.
func (m *measurement) sayLimit(s sender, l limit) (Cause, string) {
	switch o := l.at; {
	case l.resource <= crossbarPort && m.starved(o):
		return m.sayStarved(s, o)
	case l.resource == senderWire:
		return m.saySenderLink(o)
	case l.resource == outputWire && (l.use >= nearlyFull || !s.entry.steady()) && m.overloaded(o):
		return m.sayFullWire(o)
	case l.resource == outputWire:
		return m.sayInsideSwitch(s, CauseOutputContention, l)
	case l.resource == crossbarPort:
		return m.sayInsideSwitch(s, CauseCrossbar, l)
	case l.resource == fifoHead:
		return m.sayInsideSwitch(s, CauseHeadOfLine, l)
	case l.resource == switchCredit && m.net.IsSwitch(o.end.Node):
		return m.sayLongCable(o)
	case l.resource == switchCredit:
		return m.sayCreditLoop(o)
	case l.resource == transportWindow:
		return CauseWindow, m.windowWords(s.entry)
	default:
		return m.sayReceiver(o, l.resource == hostDrain)
	}
}

// sender is one sender of one entry.
type sender struct {
	hca.Sender
	entry    *entryFigures
	position int
	end      sim.End
}

// senderKey identifies a sender.
type senderKey struct {
	entry    *entryFigures
	position int
}

func (k senderKey) sender(m *measurement) sender {
	h := k.entry.senders[k.position]
	return sender{h, k.entry, k.position, m.hostEnd(h.Host)}
}

func (s sender) key() senderKey { return senderKey{s.entry, s.position} }

func (s sender) source() SourceResult { return s.entry.Sources[s.position] }

func (s sender) output() output { return output{s.end, s.VL} }

// fillsItsLink reports whether the sender's link is full of packets that get
// through. A backlogged sender is idle before and after its work, hence its margin.
func (m *measurement) fillsItsLink(s sender) bool {
	full, sending := fullWire, m.busy(s.end)
	if s.entry.plan.Backlogged() {
		full = nearlyFull
	}
	if q := m.queuesOf(s); q.wait.Total() >= q.packetTime && m.delivered(s.end) < nearlyFull*sending {
		return false
	}
	return sending >= full
}

// senders yields every sender of every entry.
func (m *measurement) senders(yield func(sender) bool) {
	for _, e := range m.entries {
		for i := range e.senders {
			if !yield(senderKey{e, i}.sender(m)) {
				return
			}
		}
	}
}

// most returns the sender with the highest score above 0, and the first of equals.
func (m *measurement) most(score func(sender) float64) (best sender, found bool) {
	var highest float64
	for s := range m.senders {
		if x := score(s); x > highest {
			best, highest = s, x
		}
	}
	return best, highest > 0
}

// worstSender returns the sender that falls shortest in the most saturated entry,
// or else the one that is most held back by credit. Options.VerdictOn may choose the entry.
func (m *measurement) worstSender() (sender, bool) {
	var worst *entryFigures
	for _, e := range m.entries {
		if e.Name == m.verdictOn || m.verdictOn == "" && e.Saturated && (worst == nil || e.DeliveredShare < worst.DeliveredShare) {
			worst = e
		}
	}
	return m.most(func(s sender) float64 {
		source := s.source()
		if worst != nil {
			if s.entry != worst {
				return 0
			}
			if source.Offered == 0 {
				return 1
			}
			return 2 - min(1, source.Throughput/source.Offered) + tolerance*source.CreditStall
		}
		if !m.heldBack(s) {
			return 0
		}
		return source.CreditStall
	})
}

func (m *measurement) heldBack(s sender) bool {
	threshold := openLoopStall
	if s.entry.endless() {
		threshold = endlessStall
	} else if s.entry.plan.Backlogged() {
		threshold = finiteStall
	}
	stall := s.source().CreditStall
	return stall > 0 && stall >= threshold*min(1, stall+m.busy(s.end))
}

func (m *measurement) busiestSender() (sender, bool) {
	return m.most(func(s sender) float64 {
		if s.source().Throughput == 0 || s.entry.reads() {
			return 0
		}
		return m.busy(s.end) + s.source().Throughput*tolerance // the entry that fills the link
	})
}

// delivered returns the throughput of the host at e over all entries.
func (m *measurement) delivered(e sim.End) (throughput float64) {
	for _, other := range m.sendersAt(e) {
		if !other.entry.reads() {
			throughput += other.source().Throughput
		}
	}
	return throughput
}

// credit returns the most bytes of credit that the port at e can have outstanding on a VL.
func (m *measurement) credit(e sim.End, vl units.VL) (buffer, limit units.Bytes) {
	return m.net.Settings(e).Input[vl] + m.loanOf(e, vl).available, units.Bytes(sim.CreditLimit) * m.cable(e).link.CreditBlock
}

// inputWait returns the nanoseconds for which an output's packets stay in the
// input buffer beyond what they would in an idle chip, by Little's law.
func (m *measurement) inputWait(o output) float64 {
	lane, c := m.lane(o.end, o.vl), m.cable(o.end)
	if lane.SentPackets == 0 {
		return 0
	}
	length, blocks := meanPacket(lane, c.link)
	held := m.lane(c.peer, o.vl).Input.Mean / float64(units.Bytes(blocks)*c.link.CreditBlock)
	return max(0, held*m.windowNS()/float64(lane.SentPackets)-m.idleStay(c.peer.Node, length, c.link))
}

// idleStay returns the nanoseconds for which a packet from a link stays in the input buffer of an idle switch.
func (m *measurement) idleStay(node sim.NodeID, length units.Bytes, link *sim.Link) float64 {
	chip, arrival := &m.net.Switches[node], wireTime(length, link.Rate)
	idle := m.cyclesNS(chip.Pipeline+units.Cycle(chip.Iterations)) + min(arrival, m.cyclesNS(units.Cycle(length/chip.Datapath)))
	if chip.StoreAndForward {
		idle += arrival
	}
	return max(idle, arrival)
}

func meanPacket(lane sim.LaneStats, link *sim.Link) (units.Bytes, units.Blocks) {
	length := lane.Sent/units.Bytes(lane.SentPackets) - link.Framing
	return length, units.BlocksOf(length, link.CreditBlock)
}

// waitingExplainsStall splits the rate that an output loses in two: what the credit
// loop would cost in an idle chip, and what waiting adds. It reports whether the
// second is the larger.
func (m *measurement) waitingExplainsStall(o output) bool {
	lane, c := m.lane(o.end, o.vl), m.cable(o.end)
	if lane.SentPackets == 0 {
		return m.lane(c.peer, o.vl).Input.Mean > 0
	}
	sending := m.utilization(o.end, lane.Sent)
	active := min(1, m.ofWindow(lane.CreditStall)+sending)

	buffer, limit := m.credit(c.peer, o.vl)
	_, blocks := meanPacket(lane, c.link)
	packets := max(1, units.Blocks(min(buffer, limit)/c.link.CreditBlock)/blocks)
	// The time for which a packet holds its credit, if all credit is in use.
	holding := float64(packets) * active * m.windowNS() / float64(lane.SentPackets)

	achieved, wait := sending/active, m.inputWait(o)
	if wait >= holding {
		return true
	}
	unhindered := achieved * holding / (holding - wait)
	return unhindered-achieved > 1-unhindered
}

// lossiest returns the entry that loses the largest share of its packets or of its messages.
func (m *measurement) lossiest() (worst *entryFigures, loss float64) {
	for _, e := range m.entries {
		if share := max(e.ShareOfPackets(e.DroppedPackets), e.lostMessages()); share > loss && (m.verdictOn == "" || e.Name == m.verdictOn) {
			worst, loss = e, share
		}
	}
	return worst, loss
}
