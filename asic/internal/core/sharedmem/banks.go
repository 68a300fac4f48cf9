package sharedmem

import "github.com/ibchip/ibchip/internal/units"

// cells is a number of memory cells.
type cells int64

// banks is the write ports of all banks, or their read ports. A packet's cells are
// spread over the banks in turn, so together they serve one packet after the other.
type banks struct {
	count cells
	next  cells // the first free slot; a cycle has one for each bank
	moved cells // in the measured window
}

// book takes the next n free slots.
func (b *banks) book(now units.Cycle, n cells) {
	b.next = max(b.next, cells(now)*b.count) + n
	b.moved += n
}

// freeAt returns the first cycle with a free slot.
func (b *banks) freeAt() units.Cycle { return units.Cycle(b.next / b.count) }

// doneAt returns the first cycle with no slot booked.
func (b *banks) doneAt() units.Cycle { return units.Cycle((b.next + b.count - 1) / b.count) }
