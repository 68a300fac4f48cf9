package judge

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// mostCapacity is a data VL's reserve and all that it may borrow.
func (s *Switch) mostCapacity(p units.Port, vl units.VL) fate.Blocks {
	block := s.chip.Cabled[p].Block(vl)
	return s.chip.Cabled[p].Reserve(vl) + fate.Blocks((s.chip.Settings(p).Shared.Most(block)+s.chip.Shared.Most(block))/block)
}

// leastBorrowed returns a lower bound on what a VL has borrowed, for its packets and its credit.
func (s *Switch) leastBorrowed(at fate.Lane) units.Bytes {
	in := s.lane(at).in
	beyond := s.least(at) + max(in.limit-in.sent, 0) - s.chip.Cabled[at.Port].Reserve(at.VL)
	return units.Bytes(max(beyond, 0)) * s.chip.Cabled[at.Port].Block(at.VL)
}

// poolExcess returns the bytes by which all the VLs together have promised more than the pools hold.
func (s *Switch) poolExcess() units.Bytes {
	byPort := make([]units.Bytes, len(s.chip.Cabled))
	for _, l := range s.used {
		byPort[l.at.Port] += l.borrowed
	}
	over := -s.chip.Shared.Size
	for i, p := range s.chip.Ports {
		over += max(byPort[i+1]-p.Shared.Size, 0)
	}
	return over
}

// checkPools follows an update. What other VLs owed at their last update is
// worked out anew only when it would be held against this one.
func (s *Switch) checkPools(e *portEvent) *Violation {
	at := e.lane()
	l := s.lane(at)
	l.borrowed = s.leastBorrowed(at)
	if l.borrowed == 0 || s.poolExcess() <= 0 {
		return nil
	}
	for _, state := range s.used {
		if state.borrowed > 0 {
			state.borrowed = s.leastBorrowed(state.at)
		}
	}
	if over := s.poolExcess(); over > 0 {
		return Violated(RuleBeyondBuffer, "with FCCL %d, the VLs hold or offer at least %d bytes more than their reserves and the shared pools have", e.FCCL, over)
	}
	return nil
}
