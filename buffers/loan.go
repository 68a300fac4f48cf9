package buffers

// Flow is the size of a VL's packets, and the credit that keeps its link busy with them.
type Flow struct{ Packet, Loop Blocks }

// LoanConfig describes what a VL borrows from, and for which link.
type LoanConfig struct {
	Port, Chip *Shared // a pool that does not exist has size 0
	VL         VL
	Block      Bytes // the size of a credit block
	Epoch      Cycle // a round trip of the link
	Longest    Flow  // of the longest packets that the link allows
}

// Loan lets an input buffer grow into the pool of its port, and then into that
// of its chip. Packets must then enter and leave the buffer through the loan.
//
// Credit cannot be taken back, so a VL that borrowed all it could would strand the pool when it
// fell idle. It borrows for the packets that it holds, and for as much credit as it has lately been
// using, up to one credit loop. Only memory that no credit loop needs is lent ahead of any traffic.
type Loan struct {
	config    LoanConfig
	input     *Input
	reserve   Blocks
	headStart Blocks
	flow      Flow // of the last packet to arrive

	credit             Blocks // that it aims to keep outstanding
	fromPort, fromChip Blocks

	epoch              Cycle  // its number
	current, preceding Blocks // received in this epoch, and in the one before
}

// NewLoan returns the loan of an empty buffer, whose capacity becomes its reserve.
func NewLoan(input *Input, c LoanConfig) Loan {
	l := Loan{config: c, input: input, reserve: input.capacity, flow: c.Longest}
	c.Port.gaps += l.bytes(l.gap())
	c.Chip.gaps += l.bytes(l.gap())
	return l
}

// Start borrows the VL's head start, in cycle 0. Every loan on its pools must have been made.
func (l *Loan) Start() {
	gap := l.gap()
	l.headStart = Blocks(min(l.config.Port.headStart(gap)+l.config.Chip.headStart(gap), int64(gap)))
	l.borrow(0)
}

// Accept is Input.Accept, for a packet of a flow.
func (l *Loan) Accept(now Cycle, f Flow) bool {
	fits := l.input.store(f.Packet)
	l.advance(now)
	l.flow, l.current = f, min(l.current+f.Packet, CreditLimit)
	l.borrow(now)
	return fits
}

// Release is Input.Release.
func (l *Loan) Release(now Cycle, n Blocks) {
	l.input.used -= n
	l.advance(now)
	l.borrow(now)
}

// Borrowed returns the bytes that the VL has from both pools.
func (l *Loan) Borrowed() Bytes { return l.bytes(l.fromPort + l.fromChip) }

func (l *Loan) bytes(n Blocks) Bytes { return Bytes(n) * l.config.Block }

// couldHoldAnother reports whether the VL would have room for one more packet if no other borrowed.
func (l *Loan) couldHoldAnother() bool {
	port, chip := l.config.Port, l.config.Chip
	most := l.reserve + port.most(l, port.config.Size) + chip.most(l, chip.config.Size)
	return most/l.flow.Packet > (l.reserve+l.fromPort+l.fromChip)/l.flow.Packet
}

// gap returns what the reserve lacks of a credit loop.
func (l *Loan) gap() Blocks { return max(l.config.Longest.Loop-l.reserve, 0) }

// advance moves on to the epoch of a cycle. The credit aimed for falls by one packet however long the
// pause was: a VL that sent bursts will send more, and must not starve while it shows that again.
func (l *Loan) advance(now Cycle) {
	epoch := now / l.config.Epoch
	switch epoch - l.epoch {
	case 0:
		return
	case 1:
		l.current, l.preceding = 0, l.current
	default:
		l.current, l.preceding = 0, 0
	}
	l.epoch = epoch
	l.credit -= l.config.Longest.Packet
}

// borrow works the loan out anew, and tops up the credit.
func (l *Loan) borrow(now Cycle) {
	b, port, chip := l.input, l.config.Port, l.config.Chip
	need := b.used + max(b.granted-b.received, 0) - l.reserve
	l.credit = min(max(l.credit, l.reserve+l.headStart+l.current+l.preceding), l.flow.Loop)
	want := b.used + l.credit - l.reserve

	portLimit, chipLimit := port.limit(now, l, l.fromPort), chip.limit(now, l, l.fromChip)
	refused := want > portLimit+chipLimit
	if refused && (port.claimedByAnother(now, l) || chip.claimedByAnother(now, l)) {
		// Credit for part of a packet sends nothing, so that part is left to the VLs that are short.
		most := l.reserve + portLimit + chipLimit
		want = most - most%l.flow.Packet - l.reserve
	}
	fromPort := max(min(max(want, need), portLimit), need-l.fromChip, 0)
	fromChip := max(min(want-fromPort, chipLimit), need-fromPort, 0)

	port.lent += l.bytes(fromPort - l.fromPort)
	chip.lent += l.bytes(fromChip - l.fromChip)
	l.fromPort, l.fromChip = fromPort, fromChip
	if refused && l.couldHoldAnother() {
		port.refuse(now, l, fromPort)
		chip.refuse(now, l, fromChip)
	}
	b.capacity = l.reserve + fromPort + fromChip
	b.grant()
}
