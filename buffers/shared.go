package buffers

import "github.com/ibchip/ibchip/internal/model"

// SharedConfig describes a shared pool: its Size, and either a static Cap on what
// one VL borrows or, with Cap 0, a dynamic threshold of Alpha/1024 times what stays free.
type SharedConfig = model.Pool

// Shared is memory that input buffers borrow beyond their reserve.
type Shared struct {
	config SharedConfig
	lent   Bytes
}

// NewShared returns a pool that has lent nothing.
func NewShared(c SharedConfig) *Shared { return &Shared{config: c} }

// Lent returns the bytes that packets hold or that credit has promised.
func (s *Shared) Lent() Bytes { return s.lent }

// relend takes back what a VL holds, and lends it what it wants as far as the
// limit allows, but no less than it needs. It needs no more than it holds.
func (s *Shared) relend(held, need, want Blocks, block Bytes) Blocks {
	s.lent -= Bytes(held) * block
	free := s.config.Size - s.lent
	limit := min(free, s.config.Cap)
	if s.config.Cap == 0 {
		limit = free * Bytes(s.config.Alpha) / Bytes(model.AlphaOne+s.config.Alpha)
	}
	held = max(min(want, Blocks(limit/block)), need, 0)
	s.lent += Bytes(held) * block
	return held
}

// Loan lets an input buffer grow into the pool of its port, and then into that
// of its chip. Packets must then enter and leave the buffer through the loan.
//
// Credit cannot be taken back, so a VL that borrowed all it could would strand
// the pool when it fell idle. It borrows only for the packets that it holds, and
// for as much credit as it has lately been using.
type Loan struct {
	input      *Input
	port, chip *Shared
	block      Bytes
	reserve    Blocks

	fromPort, fromChip Blocks

	epoch              int64
	current, preceding Blocks // received in this epoch, and in the one before
}

// NewLoan returns the loan of an empty buffer, whose capacity becomes its reserve.
// block is the size of its blocks. A pool that does not exist has size 0.
func NewLoan(input *Input, block Bytes, port, chip *Shared) Loan {
	return Loan{input: input, port: port, chip: chip, block: block, reserve: input.capacity}
}

// Accept is Input.Accept. epoch is the time, counted in round trips of the link.
func (l *Loan) Accept(n Blocks, epoch int64) bool {
	fits := l.input.store(n)
	l.advance(epoch)
	l.current = min(l.current+n, CreditLimit)
	l.topUp()
	return fits
}

// Release is Input.Release.
func (l *Loan) Release(n Blocks, epoch int64) {
	l.input.used -= n
	l.advance(epoch)
	l.topUp()
}

// Repair is Input.Repair.
func (l *Loan) Repair(n Blocks, epoch int64) {
	l.input.received += n
	l.Release(0, epoch)
}

func (l *Loan) advance(epoch int64) {
	switch epoch - l.epoch {
	case 0:
	case 1:
		l.current, l.preceding = 0, l.current
	default:
		l.current, l.preceding = 0, 0
	}
	l.epoch = epoch
}

func (l *Loan) topUp() {
	b := l.input
	need := b.used + max(b.granted-b.received, 0) - l.reserve
	want := b.used + min(l.reserve+l.current+l.preceding, CreditLimit) - l.reserve
	l.fromPort = l.port.relend(l.fromPort, need-l.fromChip, max(want, need), l.block)
	l.fromChip = l.chip.relend(l.fromChip, need-l.fromPort, want-l.fromPort, l.block)
	b.capacity = l.reserve + l.fromPort + l.fromChip
	b.grant()
}
