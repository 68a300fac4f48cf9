package buffers

// Shared is memory that input buffers borrow beyond their reserve. They do so through a Loan.
type Shared struct {
	config SharedConfig
	policy Policy
	lent   Bytes
	gaps   Bytes // what its VLs need beyond their reserves to fill their credit loops
	claim  claim
}

// claim keeps room for the next packet of the VL with the least loan among those that were refused.
// Loans move in whole packets, so without it the VLs that came first would keep several more than the rest.
type claim struct {
	by    *Loan
	level Bytes // the loan that the VL would have with that packet
	room  Bytes // the packet
	until Cycle
}

// headStartShare is the part, one in so many, of a pool's surplus that idle VLs hold as credit.
const headStartShare = 4

// NewShared returns a pool that has lent nothing. It panics if the pool names a policy that is not registered.
func NewShared(c SharedConfig) *Shared { return &Shared{config: c, policy: c.policy()} }

// Lent returns the bytes that packets hold or that credit has promised.
func (s *Shared) Lent() Bytes { return s.lent }

// most returns the blocks that the policy lets a VL have of some free memory.
func (s *Shared) most(l *Loan, free Bytes) Blocks {
	if s.config.Size == 0 {
		return 0
	}
	return Blocks(s.policy(s.config, l.config.VL, free) / l.config.Block)
}

// limit returns the most that a VL may have from the pool, given what it holds now.
func (s *Shared) limit(now Cycle, l *Loan, held Blocks) Blocks {
	free := s.config.Size - s.lent + l.bytes(held)
	most := s.most(l, free)
	if now < s.claim.until && l.bytes(most) > s.claim.level {
		most = max(Blocks(s.claim.level/l.config.Block), s.most(l, free-s.claim.room))
	}
	return most
}

// refuse gives the claim to a VL that wanted more than it holds, unless one with less has it.
func (s *Shared) refuse(now Cycle, l *Loan, held Blocks) {
	c := claim{by: l, level: l.bytes(held + l.flow.Packet), room: l.bytes(l.flow.Packet), until: now + l.config.Epoch}
	if s.config.Size > 0 && (now >= s.claim.until || c.level <= s.claim.level) {
		s.claim = c
	}
}

// claimedByAnother reports whether some other VL is short of the pool's memory.
func (s *Shared) claimedByAnother(now Cycle, l *Loan) bool {
	return now < s.claim.until && s.claim.by != l
}

// headStart returns a VL's part of the surplus: the memory that is left when every VL has filled its credit loop.
func (s *Shared) headStart(gap Blocks) int64 {
	if s.gaps == 0 {
		return 0
	}
	return int64(gap) * int64(max(s.config.Size-s.gaps, 0)) / (headStartShare * int64(s.gaps))
}
