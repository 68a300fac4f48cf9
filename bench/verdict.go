package bench

import (
	"github.com/ibchip/ibchip/bench/internal/host"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// The thresholds of the verdict. docs/results.md states how they are used.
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
	// starvedShare is the part of an equal share under which a VL is starved.
	starvedShare = 0.4
	// heavyLoss is the share of an entry's packets above which drops come first.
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
		return m.sayDrops(lossy, loss)
	}
	if loss >= heavyLoss {
		cause, sentence := m.holdUp(r, lossy, loss)
		return cause, m.withLoss(sentence, lossy, loss)
	}
	return m.holdUp(r, lossy, loss)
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
	if cause, sentence, found := m.transportVerdict(r); found {
		return cause, sentence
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
		if cause, sentence := m.sayDrops(lossy, loss); cause != CauseDrops {
			return cause, sentence
		}
	}
	if s, found := m.busiestSender(); found && !m.sharesLinkWithJob(s) && m.fillsItsLink(s) {
		return m.saySenderLink(s)
	}
	if cause, sentence, found := m.sayStandingQueue(); found {
		return m.withOutage(cause, sentence)
	}
	if loss > 0 {
		return m.sayDrops(lossy, loss)
	}
	if cause, sentence, found := m.sayLostPing(); found {
		return cause, sentence
	}
	return m.sayNone(r)
}

// sayStandingQueue names an overloaded output whose queue has not yet reached a sender.
func (m *measurement) sayStandingQueue() (cause Cause, sentence string, found bool) {
	if m.adaptive() {
		if cause, sentence, found = m.sayLastLink(fullWire / nearlyFull); found {
			return cause, sentence, true
		}
		return m.sayFullTrunk(fullWire / nearlyFull)
	}
	q, found := m.fullOutput()
	if found && m.isFabric() {
		cause, sentence = m.sayFullLink(q.worst)
	} else if found {
		cause, sentence = m.sayOversubscribed(q)
	}
	return cause, sentence, found
}

// diagnose finds out why a sender gets less than it wants.
func (m *measurement) diagnose(s sender) (Cause, string) {
	if _, blocked := m.blockedByEngine(s); blocked {
		return m.sayEngineBlocks(s)
	}
	if m.sharesLinkWithJob(s) {
		return m.saySharedWithJob(s)
	}
	if m.isFabric() {
		return m.diagnoseFabric(s)
	}
	q := m.queuesOf(s)
	stall, sending := s.source().CreditStall, m.busy(s.end)
	active := min(1, stall+sending)
	queued, explained := q.wait.Total() >= q.packetTime, stall > 0 && m.waitingExplainsStall(s.output())
	// A sender that is on for part of the window can keep an output at work for that part only.
	throughout := func(share float64) bool {
		return queued && (share >= fullWire || explained && share >= fullWire*active)
	}
	outputBusy, outputStall := m.busy(q.worst.end), m.ofWindow(m.lane(q.worst.end, q.worst.vl).CreditStall)

	switch cause := q.wait.largest(); {
	case cause == model.NoCredit && explained && outputStall > 0,
		!throughout(outputBusy) && throughout(outputBusy+outputStall) && outputStall > tolerance*active:
		return m.sayReceiver(q)
	case throughout(outputBusy) && m.overloaded(q.worst):
		if m.starved(q.worst.end, q.worst.vl) {
			return m.sayStarved(s, q.worst.end, q.worst.vl)
		}
		return m.sayOversubscribed(q)
	case m.limitedByItsLink(s):
		return m.sayOwnLink(s)
	case stall > 0 && stall > tolerance*active/2 && !explained:
		return m.sayCreditLoop(s)
	case !queued && !explained:
		return m.sayUnknown(s, q)
	case cause == model.HeadOfLine:
		return m.sayHeadOfLine(s, q)
	case cause == model.Crossbar:
		return m.sayCrossbar(s, q)
	default:
		return m.sayOutputContention(s, q)
	}
}

// sender is one sender of one entry.
type sender struct {
	host.Sender
	entry    *entryFigures
	position int
	end      model.End
}

func (s sender) source() SourceResult { return s.entry.Sources[s.position] }

func (s sender) output() output { return output{s.end, s.VL} }

func (m *measurement) limitedByItsLink(s sender) bool {
	return (m.busy(s.end) >= fullWire || s.source().CreditStall < tolerance) && m.fillsItsLink(s) || m.overbooked(s)
}

// fillsItsLink reports whether the sender's link is full of packets that get
// through. A backlogged sender is idle before and after its work, hence its margin.
func (m *measurement) fillsItsLink(s sender) bool {
	full, sending := fullWire, m.busy(s.end)
	if s.entry.plan.Backlogged() {
		full = nearlyFull
	}
	if q := m.queuesOf(s); q.wait.Total() >= q.packetTime && m.delivered(s) < nearlyFull*sending {
		return false
	}
	return sending >= full
}

// overbooked reports whether the sender's host loses more to offering above its
// link's rate than to anything in the network.
func (m *measurement) overbooked(s sender) bool {
	delivered := m.delivered(s)
	return delivered >= nearlyFull && m.steadyLoads()[s.Host]-1 > max(tolerance, 1-delivered)
}

// most returns the sender with the highest score above 0, and the first of equals.
func (m *measurement) most(score func(sender) float64) (best sender, found bool) {
	var highest float64
	for _, e := range m.entries {
		for i, h := range e.senders {
			s := sender{h, e, i, m.hostEnd(h.Host)}
			if x := score(s); x > highest {
				best, highest = s, x
			}
		}
	}
	return best, highest > 0
}

// worstSender returns the sender that falls shortest in the most saturated entry,
// or else the one that is most held back by credit.
func (m *measurement) worstSender() (sender, bool) {
	var worst *entryFigures
	for _, e := range m.entries {
		if e.Saturated && (worst == nil || e.DeliveredShare < worst.DeliveredShare) {
			worst = e
		}
	}
	return m.most(func(s sender) float64 {
		source := s.source()
		if worst != nil {
			if s.entry != worst {
				return 0
			}
			return 1 + source.CreditStall + max(0, source.Offered-source.Throughput)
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
		if s.source().Throughput == 0 {
			return 0
		}
		return m.busy(s.end) + s.source().Throughput*tolerance // the entry that fills the link
	})
}

// delivered returns the throughput of the sender's host over all entries.
func (m *measurement) delivered(s sender) (throughput float64) {
	for _, other := range m.sendersAt(s.end) {
		throughput += other.source().Throughput
	}
	return throughput
}

// credit returns the most bytes of credit that the port at e can have outstanding on a VL.
func (m *measurement) credit(e model.End, vl units.VL) (buffer, limit units.Bytes) {
	return m.net.Settings(e).Input[vl] + m.loanOf(e, vl).available, units.Bytes(model.CreditLimit) * m.cable(e).link.CreditBlock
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

	chip, arrival := &m.net.Switches[c.peer.Node], wireTime(length, c.link.Rate)
	idle := m.cyclesNS(chip.Pipeline+units.Cycle(chip.Iterations)) + min(arrival, m.cyclesNS(units.Cycle(length/chip.Datapath)))
	if chip.StoreAndForward {
		idle += arrival
	}
	return max(0, held*m.windowNS()/float64(lane.SentPackets)-max(idle, arrival))
}

func meanPacket(lane model.LaneStats, link *model.Link) (units.Bytes, units.Blocks) {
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

// starved reports whether a VL gets far less than an equal share of a port.
func (m *measurement) starved(e model.End, vl units.VL) bool {
	own, total, lanes := m.lane(e, vl).Sent, units.Bytes(0), 1
	for _, l := range m.lanes(e) {
		if total += l.Sent; l.VL != vl && l.Sent > own {
			lanes++
		}
	}
	return float64(own)*float64(lanes) < starvedShare*float64(total) && lanes > 1
}

// lossiest returns the entry that loses the largest share of its packets.
func (m *measurement) lossiest() (worst *entryFigures, loss float64) {
	for _, e := range m.entries {
		if share := e.ShareOfPackets(e.DroppedPackets); share > loss {
			worst, loss = e, share
		}
	}
	return worst, loss
}
