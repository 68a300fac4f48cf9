package share

import (
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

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
