package analysis

import (
	"cmp"
	"math"

	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/result"
)

// resource is a kind of thing that a designer can have more of. Of two that are equally tight, the first is named.
type resource int

const (
	senderWire resource = iota
	outputWire
	crossbarPort
	switchCredit
	hostCredit
	hostDrain
	fifoHead
	transportWindow
	resourceKinds
)

// resources says how the verdict treats each kind.
var resources = [resourceKinds]struct {
	// onset is the power of its use that gives its tightness. Where packets come at random, a crossbar
	// costs throughput before it is fully used, and a loop of credit or ACKs sooner still.
	onset float64
	// arbitrated says that VLs share it by the arbitration tables, which may be the true cause.
	arbitrated bool
	// explain returns the finding for when it is a sender's tightest limit.
	explain func(*measure.Figures, *measure.Sender, limit) *finding
}{
	senderWire:      {1, true, explainSenderWire},
	outputWire:      {1, true, explainOutputWire},
	crossbarPort:    {0.9, true, contendedAs(result.CauseCrossbar)},
	switchCredit:    {0.7, false, explainSwitchCredit},
	hostCredit:      {0.7, false, explainReceiver},
	hostDrain:       {1, false, explainReceiver},
	fifoHead:        {1, false, contendedAs(result.CauseHeadOfLine)},
	transportWindow: {0.7, false, explainWindow},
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
	return l.tightness >= nearlyFull*first.tightness && l.use >= nearlyUsed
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
	switch kind := resources[l.resource]; {
	case l.use < leastUse:
		return found(result.CauseUnknown, noSingleCause{s, queuesBehind(f, s.Lane)})
	case kind.arbitrated && starved(l.at):
		it = found(result.CauseVLArbitration, starvedVL{l.at, s.Entry})
	default:
		it = kind.explain(f, s, l)
	}
	if l.at.Node.Switch != nil && hasRoots(f) {
		it.addSpread(f, v.usage, l.at)
	}
	if next.closeBehind(l) {
		it.note(nearlyAsTight(next))
	}
	return it
}

func explainSenderWire(f *measure.Figures, _ *measure.Sender, l limit) *finding {
	return explainSenderLink(f, l.at)
}

func explainOutputWire(f *measure.Figures, s *measure.Sender, l limit) *finding {
	if (l.use >= nearlyFull || !steady(s.Entry)) && overloaded(f, l.at) {
		return explainOverload(f, l.at)
	}
	return contendedAs(result.CauseOutputContention)(f, s, l)
}

func contendedAs(cause result.Cause) func(*measure.Figures, *measure.Sender, limit) *finding {
	return func(f *measure.Figures, s *measure.Sender, l limit) *finding {
		return found(cause, contention{cause, s, l, queuesBehind(f, l.from), f.Adaptive()})
	}
}

func explainSwitchCredit(_ *measure.Figures, _ *measure.Sender, l limit) *finding {
	return found(result.CauseCreditLoop, shortOfCredit(l.at))
}

func explainReceiver(_ *measure.Figures, _ *measure.Sender, l limit) *finding {
	return found(result.CauseReceiver, slowReceiver{l.at, l.resource == hostDrain})
}

func explainWindow(f *measure.Figures, s *measure.Sender, _ limit) *finding {
	return found(result.CauseWindow, smallWindow{s.Entry, f.Plan.Reliable})
}
