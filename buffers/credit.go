package buffers

// CreditLimit is the most blocks that a receiver has outstanding on a VL: half
// the range of a Counter, so that "ahead" and "behind" can be told apart.
const CreditLimit = Blocks(2048)

// Counter is a count of blocks modulo 4096, as flow-control packets carry it.
type Counter uint16

const counterMask = 1<<12 - 1

// Credit is the sender's side of one VL's flow control. The zero value has no credit.
type Credit struct {
	FCTBS Counter // blocks sent
	FCCL  Counter // the limit that the receiver last advertised
}

// Covers reports whether a packet of n blocks may start.
func (c *Credit) Covers(n Blocks) bool {
	return (c.FCCL-c.FCTBS-Counter(n))&counterMask <= Counter(CreditLimit)
}

// Spend counts a packet of n blocks as sent.
func (c *Credit) Spend(n Blocks) { c.FCTBS = (c.FCTBS + Counter(n)) & counterMask }

// Available returns the blocks that may still be sent. It is negative if more were sent than the limit allows.
func (c *Credit) Available() Blocks {
	n := Blocks((c.FCCL - c.FCTBS) & counterMask)
	if n > CreditLimit {
		n -= counterMask + 1
	}
	return n
}

// CounterOf returns a count of blocks as flow-control packets carry it.
func CounterOf(n Blocks) Counter { return Counter(n) & counterMask }
