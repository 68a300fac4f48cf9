package judge

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// loan follows the credit that an input VL has yet to give back.
type loan struct {
	since   *Packet     // the first to come in after the VL last offered all its credit; nil if none has
	updated units.Cycle // when the VL last sent an update
	// unrepaired says that a packet may have overrun the buffer. Its credit returns only after an update with the sender's FCTBS.
	unrepaired bool
	overdrawn  bool // a packet has come in without credit since the VL last offered all
	// The lines of the last update that came in, and of the last packet that was dropped for its damage alone.
	updateIn, damagedDrop int
}

func (l *loan) lend(p *Packet) {
	if l.since == nil {
		l.since = p
	}
	if p.Credit < p.Blocks || p.Flags&packet.IgnoreCredit != 0 {
		l.unrepaired, l.overdrawn = true, true
	}
}

func (l *loan) advertise(now units.Cycle, shortfall fate.Blocks) {
	l.updated = now
	if shortfall <= 0 {
		l.since, l.overdrawn = nil, false
	}
}

// shortfall returns how many blocks less than at first an input VL offers.
func (s *Switch) shortfall(l *laneState) fate.Blocks {
	offered := l.in.unwrap(uint16(l.in.limit%creditModulus)) - l.in.sent // overruns may have wrapped the count
	return s.chip.Cabled[l.at.Port].FirstCredit(l.at.VL) - offered
}

const whatLeaks = "leaked credit"

// DamagedCredit is what an Auditor is told if RuleLeaked has held for a damaged packet that was dropped.
// The FCTBS of any later update would have returned that packet's credit, and so hidden a leak.
const DamagedCredit = "damaged-credit"

// leaked judges that an empty switch has given all credit back. It names the leak that may have begun first.
func (s *Switch) leaked(stuckFlows map[flowKey]bool) (first *Violation) {
	holdsStuck := map[fate.Lane]bool{}
	for key := range stuckFlows {
		holdsStuck[key.from] = true
	}
	for _, l := range s.used {
		port, short := s.chip.Cabled[l.at.Port], s.shortfall(l)
		s.held(RuleLeaked, l.in.sent > 0 && l.loan.since == nil)
		s.held(DamagedCredit, l.loan.damagedDrop > l.loan.updateIn && l.loan.since == nil &&
			!holdsStuck[l.at] && !l.loan.unrepaired && !s.mayEndEarly)
		switch since := l.loan.since; {
		case since == nil || short <= 0 || l.at.VL == units.VL15 || !port.Operational(l.at.VL):
		case holdsStuck[l.at]:
			s.report.Skip(whatLeaks, "some VLs hold packets that are stuck")
		case l.loan.unrepaired:
			s.report.Skip(whatLeaks, "a VL was sent packets without credit, and no credit-in with fctbs= followed")
		case s.mayEndEarly && short <= s.mayBeOnItsWay(l):
			s.report.Skip(whatLeaks, "the header has no stimulus line, so the bench need not have waited for the last packets' credit")
		case first == nil || since.Line < first.Line:
			first = l.loan.leak(port.FirstCredit(l.at.VL), short).at(since.Cycle, l.at).onLine(since.Line)
		}
	}
	return first
}

// leak describes a VL that is short of so many of all its blocks.
func (l *loan) leak(all, short fate.Blocks) *Violation {
	v := Violated(RuleLeaked, "the design is empty, and offers %d of its %d blocks", max(all-short, 0), all)
	if short > all {
		v.Detail += fmt.Sprintf(", with an FCCL that is %d behind the blocks sent to it", short-all)
	}
	v.Detail += fmt.Sprintf("; it has not offered all since packet %s came in, and %s", l.since.ID, l.lastUpdate())
	if l.overdrawn {
		v.Detail += ". Packets were sent without credit, so check that the design takes the FCTBS of each update for its count of blocks received"
	}
	return v
}

func (l *loan) lastUpdate() string {
	if l.updated < l.since.Cycle {
		return "has sent no update"
	}
	return fmt.Sprintf("sent its last update in cycle %d", l.updated)
}

// updateGrace is how long, beyond the scenario's timeout, a design may take to send an update.
const updateGrace = units.Cycle(2000)

// mayBeOnItsWay returns the blocks whose credit a sound design may not yet have advertised when it became empty: those of
// packets that left lately and after the last update, and of packets that were dropped behind all the others.
func (s *Switch) mayBeOnItsWay(l *laneState) (blocks fate.Blocks) {
	lately := s.last.Cycle - updateGrace - s.chip.Clock.Ticks(s.chip.Cabled[l.at.Port].Link.UpdateTimeout).Edge()
	var dropped []*transit
	settled, active := 0, units.Cycle(0) // the line of the last packet whose credit is due, and the VL's last sign of life
	for _, t := range s.done {
		if t.From != l.at {
			continue
		}
		active = max(active, t.Cycle, t.leaves)
		switch {
		case t.taken == nil:
			dropped = append(dropped, t)
		case t.leaves >= max(lately, l.loan.updated):
			blocks += t.Blocks
		default:
			settled = max(settled, t.Line)
		}
	}
	for _, t := range dropped {
		if t.Line > settled && active >= lately {
			blocks += t.Blocks
		}
	}
	return blocks
}
