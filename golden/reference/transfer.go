package reference

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// transfer moves a packet's bytes from one memory of a chip to the next, a datapath's width in each cycle.
type transfer struct {
	*resident
	after       *transfer // which writes the bytes that this one reads; nil if it reads the input buffer
	start, done units.Cycle
	moved       units.Bytes
	unwritten   cells // that the banks of a shared memory have yet to take
	void        bool  // the packet has outlived its lifetime, so none of its bytes need move
}

// startTransfer starts to read a packet that an earlier transfer stored, or that is in its input buffer if that is nil.
func (c *chip) startTransfer(r *resident, after *transfer) *transfer {
	stored := edge(r.tail)
	if after != nil {
		stored = after.done
	}
	now := c.e.now
	t := &transfer{resident: r, after: after, start: now, done: max(now+c.cross(r.packet.Length), stored+1)}
	c.transfers = append(c.transfers, t)
	return t
}

// cancel makes a transfer that starts now end in the next cycle, without moving its packet.
func (t *transfer) cancel() { t.void, t.done = true, t.start+1 }

// inProgress is false for nil, which stands for no transfer so far.
func (t *transfer) inProgress(now units.Cycle) bool { return t != nil && now < t.done }

func (t *transfer) complete() bool { return t.void || t.moved == t.packet.Length && t.unwritten == 0 }

// endTransfers ends those whose bytes are across, which must be when the rules said.
func (c *chip) endTransfers() {
	c.transfers = slices.DeleteFunc(c.transfers, func(t *transfer) bool {
		if t.complete() != (t.done == c.e.now) {
			t.from.fail(t.packet.VL, "a transfer due in cycle %d has moved %d of %d bytes, and %d cells wait for a bank",
				t.done, t.moved, t.packet.Length, t.unwritten)
		}
		return t.complete()
	})
}

// moveBytes does one cycle's work of every transfer. The latest goes first, so that no byte moves twice in a cycle.
func (c *chip) moveBytes() {
	for _, t := range slices.Backward(c.transfers) {
		available := t.usable()
		if t.after != nil {
			available = t.after.moved
		}
		t.moved = min(t.moved+c.Datapath, available)
	}
}

// inputBus is the one way out of an input buffer, in a chip that has no crossbar.
type inputBus struct {
	transfer *transfer // the latest
	copies   int       // that it moves
}

func (b *inputBus) release(now units.Cycle) {
	if t := b.transfer; t != nil && t.done == now {
		t.from.finish(t.resident, b.copies)
		t.countReread()
	}
}

// countReread follows the end of a transfer out of an input buffer, for all the copies that it moved.
func (t *transfer) countReread() {
	if t.unfinished > 0 {
		r := &t.from.byVL[t.packet.VL].rereads
		r.Count, r.Bytes = r.Count+1, r.Bytes+t.packet.Length
	}
}
