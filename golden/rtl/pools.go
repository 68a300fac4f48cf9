package rtl

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

func (c *chip) hasPools() bool {
	return c.Shared.Size > 0 || slices.ContainsFunc(c.Ports, func(p *sim.PortSettings) bool { return p.Shared.Size > 0 })
}

// mostCapacity is a data VL's reserve and all that it may borrow.
func (c *chip) mostCapacity(p units.Port, vl units.VL) blocks {
	block := c.cabled[p].Block(vl)
	return c.cabled[p].Reserve(vl) + blocks((c.settings(p).Shared.Most(block)+c.Shared.Most(block))/block)
}

// leastBorrowed returns a lower bound on what a VL has borrowed, for its packets and its credit.
func (s *switchJudge) leastBorrowed(at lane) units.Bytes {
	in := s.lane(at).in
	beyond := s.least(at) + max(in.limit-in.sent, 0) - s.cabled[at.port].Reserve(at.vl)
	return units.Bytes(max(beyond, 0)) * s.cabled[at.port].Block(at.vl)
}

// poolExcess returns the bytes by which all the VLs together have promised more than the pools hold.
func (s *switchJudge) poolExcess() units.Bytes {
	byPort := make([]units.Bytes, len(s.cabled))
	for at, l := range s.lanes {
		byPort[at.port] += l.borrowed
	}
	over := -s.Shared.Size
	for i, p := range s.Ports {
		over += max(byPort[i+1]-p.Shared.Size, 0)
	}
	return over
}

// checkPools follows an update. What other VLs owed at their last update is
// worked out anew only when it would be held against this one.
func (s *switchJudge) checkPools(e *sim.Event) *Violation {
	at := lane{e.Port, e.VL}
	l := s.lane(at)
	l.borrowed = s.leastBorrowed(at)
	if l.borrowed == 0 || s.poolExcess() <= 0 {
		return nil
	}
	for other, state := range s.lanes {
		if state.borrowed > 0 {
			state.borrowed = s.leastBorrowed(other)
		}
	}
	if over := s.poolExcess(); over > 0 {
		return violated(ruleBeyondBuffer, "with FCCL %d, the VLs hold or offer at least %d bytes more than their reserves and the shared pools have", e.FCCL, over)
	}
	return nil
}

func writePools(f *folder, c *chip) {
	f.hex("pools.hex", "size[63:0] cap[63:0] alpha[31:0], for the chip and then by port", func(w *bufio.Writer) {
		word := func(p sim.Pool) { fmt.Fprintf(w, "%016x_%016x_%08x\n", p.Size, p.Cap, p.Alpha) }
		word(c.Shared)
		for _, p := range c.Ports {
			word(p.Shared)
		}
	})
}
