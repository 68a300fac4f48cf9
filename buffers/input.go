package buffers

// Input is the input buffer of one VL, with the receiver's side of its flow control.
//
// Invariant: advertised <= granted <= received + min(free, CreditLimit), and
// neither advertised nor granted ever falls. The three wrap round, and only their differences count.
type Input struct {
	capacity, used                Blocks
	received, granted, advertised Blocks
}

// NewInput returns an empty buffer whose first credit is already advertised.
func NewInput(capacity Blocks) Input {
	b := Input{capacity: capacity}
	b.grant()
	b.advertised = b.granted
	return b
}

// Accept stores a packet of n blocks, or reports an overrun. The blocks of an overrun
// do not count as received: keep their sum, and Repair it when the sender's next flow-control packet comes.
func (b *Input) Accept(n Blocks) bool {
	fits := b.store(n)
	if b.capacity > CreditLimit { // otherwise the packet takes exactly the credit that it had
		b.grant()
	}
	return fits
}

func (b *Input) store(n Blocks) bool {
	fits := b.used+n <= b.capacity
	if fits {
		b.received += n
		b.used += n
	}
	return fits
}

// Pass is Accept followed at once by Release. It changes nothing if the packet does not fit.
func (b *Input) Pass(n Blocks) bool {
	if b.used+n > b.capacity {
		return false
	}
	b.received += n
	b.grant()
	return true
}

// Repair counts as received n blocks that were lost on the wire or in an overrun, as the FCTBS of a flow-control packet shows.
func (b *Input) Repair(n Blocks) {
	b.received += n
	b.grant()
}

// Release frees the n blocks of a packet that has left.
func (b *Input) Release(n Blocks) {
	b.used -= n
	b.grant()
}

// grant tops up the credit. It never falls, since a Loan leaves room for all that has been granted.
func (b *Input) grant() { b.granted = b.received + min(b.capacity-b.used, CreditLimit) }

// Used returns the blocks that packets hold.
func (b *Input) Used() Blocks { return b.used }

// ABR returns the count of blocks received.
func (b *Input) ABR() Counter { return Counter(b.received) & counterMask }

// Granted returns the FCCL that an update would carry now.
func (b *Input) Granted() Counter { return Counter(b.granted) & counterMask }

// Pending returns the credit that is granted and not yet advertised.
func (b *Input) Pending() Blocks { return b.granted - b.advertised }

// Advertise returns the FCCL for a flow-control packet. No credit is pending afterwards.
func (b *Input) Advertise() Counter {
	b.advertised = b.granted
	return b.Granted()
}
