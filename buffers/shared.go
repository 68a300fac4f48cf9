package buffers

// SharedConfig describes a shared pool. The zero value is no pool.
type SharedConfig struct {
	Size  Bytes
	Cap   Bytes // the most that one VL borrows; 0 for the dynamic threshold
	Alpha int64 // the dynamic threshold: a VL borrows up to Alpha/AlphaOne times what stays free
}

// AlphaOne is the Alpha with which a VL borrows as much as stays free.
const AlphaOne = 1024

// Most returns what one VL may borrow, in whole blocks, while no other borrows.
func (c SharedConfig) Most(block Bytes) Bytes {
	most := min(c.Size, c.Cap)
	if c.Cap == 0 {
		most = c.Size * Bytes(c.Alpha) / Bytes(AlphaOne+c.Alpha)
	}
	return most / block * block
}

// Shared is memory that input buffers borrow beyond their reserve. They do so through a Loan.
type Shared struct {
	config SharedConfig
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

// NewShared returns a pool that has lent nothing.
func NewShared(c SharedConfig) *Shared { return &Shared{config: c} }

// Lent returns the bytes that packets hold or that credit has promised.
func (s *Shared) Lent() Bytes { return s.lent }

// limit returns the most that a VL may have from the pool, given that it has held now.
func (s *Shared) limit(now Cycle, held Blocks, block Bytes) Blocks {
	free := s.config
	free.Size -= s.lent - Bytes(held)*block
	most := free.Most(block)
	if now < s.claim.until && most > s.claim.level {
		free.Size -= s.claim.room
		most = max(s.claim.level, free.Most(block))
	}
	return Blocks(most / block)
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
