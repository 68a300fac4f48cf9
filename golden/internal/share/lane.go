package share

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// fifo is a queue that reuses its memory.
type fifo[T any] struct {
	items []T
	first int
}

func (f *fifo[T]) empty() bool { return f.first == len(f.items) }
func (f *fifo[T]) head() T     { return f.items[f.first] }
func (f *fifo[T]) clear()      { f.items, f.first = f.items[:0], 0 }
func (f *fifo[T]) push(item T) { f.items = append(f.items, item) }

func (f *fifo[T]) pop() T {
	item := f.head()
	f.first++
	if 2*f.first >= len(f.items) {
		f.items, f.first = f.items[:copy(f.items, f.items[f.first:])], 0
	}
	return item
}

// news is something that the pins have shown, and that the arbiter may not have seen yet.
type news[T any] struct {
	at    units.Cycle
	value T
}

// backlog is what one output VL provably has to send, and has credit for.
type backlog struct {
	copies   int         // inside the switch
	seen     units.Bytes // that the arbiter has seen, less those sent; below 0 if packets left sooner than they had to
	arrivals fifo[news[units.Bytes]]

	limit, seenLimit, spent fate.Blocks
	updates                 fifo[news[fate.Blocks]]
}

// update takes an FCCL, and reports whether it takes credit back.
func (b *backlog) update(at units.Cycle, limit fate.Blocks) (withdrawn bool) {
	withdrawn = limit < b.limit
	if withdrawn {
		b.seenLimit = min(b.seenLimit, limit)
		b.updates.clear()
	}
	if limit != b.limit {
		b.updates.push(news[fate.Blocks]{at, limit})
	}
	b.limit = limit
	return withdrawn
}

// see shows the arbiter all that had come in by a cycle.
func (b *backlog) see(until units.Cycle) {
	for !b.arrivals.empty() && b.arrivals.head().at <= until {
		b.seen += b.arrivals.pop().value
	}
	for !b.updates.empty() && b.updates.head().at <= until {
		b.seenLimit = b.updates.pop().value
	}
}

// sendable returns the bytes that the VL could send, in whatever order its packets come.
func (b *backlog) sendable(out *portmap.Port, vl units.VL, l lengths) float64 {
	if b.seen <= 0 || vl == units.VL15 {
		return float64(max(b.seen, 0))
	}
	credit, most, block := b.seenLimit-b.spent, out.Blocks(vl, l.longest), out.Block(vl)
	byPackets := float64(credit/most) * float64(l.shortest)
	byBlocks := float64(credit-most+1) * float64(block) * l.fill(block)
	return max(min(float64(b.seen), max(byPackets, byBlocks)), 0)
}

// deadline says that a VL must have started so many bytes in all before its output has sent so many.
type deadline struct{ bytes, before float64 }

// account holds a VL to its guarantee. It earns its share of every byte that the output sends, as far as
// it could have used that, and must be paid within the guarantee's delay. Being ahead buys it nothing.
type account struct {
	earned    float64 // in all; it counts only while there are deadlines
	deadlines fifo[deadline]
	opened    sent // when it last began to be owed something
}

// sent is what an output had sent when a cycle began.
type sent struct {
	cycle units.Cycle
	total units.Bytes
	byVL  [16]units.Bytes
}

// earn credits a VL for a packet of any VL that follows those in before.
func (a *account) earn(vl units.VL, before *sent, length units.Bytes, sendable float64, g guarantee) {
	paid := float64(before.byVL[vl])
	if a.deadlines.empty() {
		a.earned, a.opened = paid, *before
	}
	if earned := min(a.earned+g.share*float64(length), paid+sendable); earned > a.earned {
		a.earned = earned
		a.deadlines.push(deadline{earned, float64(before.total+length) + g.delay})
	}
}

// missed forgets the deadlines that are met, and returns the first of the others if it has passed.
func (a *account) missed(vl units.VL, now *sent) (deadline, bool) {
	const rounding = 0.01 // of a byte, in the sums of floats
	for !a.deadlines.empty() {
		if d := a.deadlines.head(); d.bytes > float64(now.byVL[vl])+rounding {
			return d, d.before < float64(now.total)
		}
		a.deadlines.pop()
	}
	return deadline{}, false
}
