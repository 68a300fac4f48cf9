package analysis

import (
	"cmp"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// resource is a kind of thing that a designer can have more of. Of two that are equally tight, the first is named.
type resource int

const (
	senderWire resource = iota
	outputWire
	crossbarPort
	bus
	furtherReads
	memoryBanks
	switchCredit
	hostCredit
	hostDrain
	rowHead
	fifoHead
	transportWindow
	insideModel
	hostCPU // this and the rest lie in a host's adapter or software
	hostBus
	hostMessageRate
	sendQueue // the messages that software keeps posted
	resourceKinds
)

// resources says how the verdict treats each kind.
var resources = [resourceKinds]struct {
	// onset is the power of its use that gives its tightness. Where packets come at random, a crossbar
	// costs throughput before it is fully used, and a loop of credit or ACKs sooner still. Buses and banks hardly do.
	onset float64
	// arbitrated says that VLs share it by the arbitration tables, which may be the true cause.
	arbitrated bool
	cause      result.Cause
}{
	senderWire:      {1, true, result.CauseSenderLink},
	outputWire:      {1, true, result.CauseOutputContention}, // unless it is overloaded
	crossbarPort:    {0.9, true, result.CauseCrossbar},
	bus:             {2, true, result.CauseBus},
	furtherReads:    {1, false, result.CauseMulticastReads},
	memoryBanks:     {2, false, result.CauseBanks},
	switchCredit:    {0.7, false, result.CauseCreditLoop},
	hostCredit:      {0.7, false, result.CauseReceiver},
	hostDrain:       {1, false, result.CauseReceiver},
	fifoHead:        {1, false, result.CauseHeadOfLine},
	rowHead:         {1, false, result.CauseRowBlocking},
	transportWindow: {0.7, false, result.CauseWindow},
	insideModel:     {1, false, result.CauseModel},
	hostCPU:         {1, false, result.CauseHostCPU},
	hostBus:         {1, false, result.CauseHostBus},
	hostMessageRate: {1, false, result.CauseHostMessageRate},
	sendQueue:       {2, false, result.CauseHostLatency}, // unless handshakes take longer
}

const (
	// leastUse is the use under which no limit is named.
	leastUse = 0.3
	// nearlyUsed is the use from which a second limit is named, if it has nine tenths of the first one's tightness.
	nearlyUsed = 0.85
)

// limit is a resource on the way of some traffic.
type limit struct {
	resource
	// use is how much of the resource is in use, and tightness how nearly it binds this traffic: at 1 it does.
	// They differ where other traffic has more than its fair share, which it would give up.
	use, tightness float64
	at             measure.Lane // that has the resource, or leads to it
	from           measure.Lane // that brings the traffic into the switch of at; the zero value if at is a host's
}

// closeBehind reports whether lifting a tighter limit alone may do little. Blocking in a FIFO grows with the load, so it counts sooner.
func (l limit) closeBehind(first limit) bool {
	if l.resource == fifoHead {
		return l.tightness >= nearlyUsed*first.tightness
	}
	return l.tightness >= nearlyFull*first.tightness && (l.use >= nearlyUsed || l.resource == rowHead)
}

// limits is the tightest limit of each kind.
type limits [resourceKinds]limit

func (all *limits) keep(l limit) {
	if l.tightness > all[l.resource].tightness {
		all[l.resource] = l
	}
}

// add adds a resource of which a share is in use.
func (all *limits) add(r resource, use float64, at, from measure.Lane) {
	if use > 0 {
		all.keep(limit{r, use, math.Pow(use, resources[r].onset), at, from})
	}
}

// merge adds the limits further on, of which the traffic that comes from a lane feels a part.
func (all *limits) merge(further limits, felt float64, from measure.Lane) {
	for _, l := range further {
		l.tightness *= felt
		l.from = cmp.Or(l.from, from)
		all.keep(l)
	}
}

// tightestLimit names the resource that most nearly binds a sender. It always has a finding.
func tightestLimit(f *measure.Figures, s *measure.Sender) (it *finding) {
	v := surveyFor(f, s)
	l, next := v.tightest(s)
	switch kind, e := resources[l.resource], (limited{f, s, l}); {
	case l.use < leastUse, l.resource == outputWire && l.use < nearlyFull && waitsElsewhere(queuesBehind(f, l.from).wait):
		return found(result.CauseUnknown, noSingleCause(e))
	case kind.arbitrated && starved(l.at):
		it = found(result.CauseVLArbitration, starvedVL(e))
	case l.resource >= hostCPU:
		it = explainHost(e)
	case l.resource == senderWire:
		it = found(kind.cause, fullSenderLink{f, l.at})
	case l.resource == outputWire && (l.use >= nearlyFull || !steady(s.Entry)) && overloaded(f, l.at):
		it = explainOverload(f, l.at)
	case l.resource == switchCredit:
		it = found(kind.cause, shortOfCredit(e))
	case l.resource == hostCredit || l.resource == hostDrain:
		it = found(kind.cause, slowReceiver(e))
		if l.resource == hostDrain && drainsByBus(f, l.at.Peer.Node) {
			it.cause = result.CauseHostBus
		}
		it.addBehind(l.at)
	case l.resource == transportWindow:
		it = found(kind.cause, smallWindow{f, s.Entry})
	case l.resource == insideModel:
		it = found(kind.cause, heldInModel(e))
	case l.resource == outputWire:
		it = explainContention(e)
	case l.resource == furtherReads:
		it = found(kind.cause, readAgain(e))
	case l.resource == bus:
		it = found(kind.cause, slowBus(e))
	case l.resource == memoryBanks:
		it = found(kind.cause, fewBanks(e))
	case l.resource == rowHead:
		it = found(kind.cause, blockedRow(e))
	default: // a crossbar or a FIFO
		it = found(kind.cause, contention(e))
		if l.at.Node.Switch.Organisation != sim.FlatCrossbar {
			it.note(fifoRemedy(e))
		}
	}
	if l.at.Node.Switch != nil && hasRoots(f) {
		it.addSpread(f, v.usage, l.at)
	}
	if named := next.resource == rowHead && it.cause == result.CauseRowBlocking; !named && next.closeBehind(l) {
		it.note(nearlyAsTight{f, s, next})
	}
	return it
}

// explainContention is for packets that meet at outputs which are not overloaded. Memory can help only if their wires have time to spare.
func explainContention(e limited) *finding {
	const spare = 0.95
	if e.use < fullWire && queuesBehind(e.figures, e.from).busy < spare {
		if it := coreOf(e.at.Node).tooSmall(e); it != nil {
			return it
		}
	}
	it := found(result.CauseOutputContention, contention(e))
	it.addBehind(e.at)
	return it
}

// addBehind notes what the output that it names does to the inside of its switch.
func (it *finding) addBehind(out measure.Lane) {
	if effect := coreOf(out.Node).behind(out); effect != nil {
		it.note(effect)
	}
}

// waitsElsewhere reports whether packets wait, but next to none of that is for an output. A wire that has room to spare is then not the cause.
func waitsElsewhere(w result.Wait) bool {
	return w.BusyWire+w.VLArbitration+w.NoCredit+w.InModel < w.Total()/100
}
