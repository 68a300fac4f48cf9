package engine

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// stage is a step of a cycle. Stages run in this order.
type stage uint8

const (
	receiveStage stage = iota
	releaseStage
	requestStage
	transmitStage
	allocateStage
	hostReceiveStage
	hostTransmitStage
)

// slot holds, for each stage, the ports among 64 that wake in one cycle. It fills one cache line.
type slot [8]uint64

// calendar remembers which ports of a chip, and which of its hosts, wake when.
// Wake-ups are bits, so their order within a cycle is that of stage and port.
// Waking a block with nothing to do is always harmless.
type calendar struct {
	now   units.Cycle // the cycle being simulated, or the next one to be
	size  units.Cycle // of the wheel: a power of two, 64 or more
	words int         // slots per cycle
	slots []slot
	busy  mask.Mask // wheel positions with a wake-up
	far   []farWake // a min-heap of wake-ups beyond the wheel
}

type farWake struct {
	at    units.Cycle
	index uint8
	stage stage
}

// newCalendar returns a calendar whose wheel reaches at least horizon cycles ahead, within reason.
func newCalendar(ports int, horizon units.Cycle) calendar {
	size := units.Cycle(1) << bits.Len64(uint64(min(max(horizon, 63), 4095)))
	words := mask.Words(ports)
	return calendar{size: size, words: words, slots: make([]slot, int(size)*words), busy: mask.New(int(size))}
}

// wake schedules a stage of the port with this index. at is after now, or is now
// and the stage has not run yet.
func (c *calendar) wake(at units.Cycle, s stage, index uint8) {
	if at-c.now >= c.size {
		c.wakeFar(farWake{at, index, s})
		return
	}
	position := int(at & (c.size - 1))
	c.busy.Set(position)
	c.slots[position*c.words+int(index>>6)][s&7] |= 1 << (index & 63)
}

// next returns the first cycle with a wake-up.
func (c *calendar) next() units.Cycle {
	next := units.Never
	if len(c.far) > 0 {
		next = c.far[0].at
	}
	start := c.now & (c.size - 1)
	if w := c.busy[start>>6] >> (start & 63); w != 0 {
		return min(next, c.now+units.Cycle(bits.TrailingZeros64(w)))
	}
	if position := c.busy.From(int(start)); position != mask.None {
		return min(next, c.now+(units.Cycle(position)-start)&(c.size-1))
	}
	return next
}

// open starts a cycle, which is not after next, and returns its wake-ups.
func (c *calendar) open(now units.Cycle) []slot {
	c.now = now
	for len(c.far) > 0 && c.far[0].at == now {
		w := c.popFar()
		c.wake(w.at, w.stage, w.index)
	}
	position := int(now&(c.size-1)) * c.words
	return c.slots[position : position+c.words]
}

// close ends the cycle that open started.
func (c *calendar) close(slots []slot) {
	for i := range slots {
		slots[i] = slot{}
	}
	c.busy.Clear(int(c.now & (c.size - 1)))
	c.now++
}

// woken is the wake-ups of one stage.
type woken struct {
	slots []slot
	stage stage
}

// all yields the index of each woken port in ascending order.
func (w woken) all(yield func(int) bool) {
	for i := range w.slots {
		for b := w.slots[i][w.stage&7]; b != 0; b &= b - 1 {
			if !yield(i<<6 | bits.TrailingZeros64(b)) {
				return
			}
		}
	}
}

// The heap is written out because container/heap would allocate for each wake-up.
func (c *calendar) wakeFar(w farWake) {
	if w.at >= units.Never {
		return
	}
	c.far = append(c.far, w)
	for i := len(c.far) - 1; i > 0 && c.far[(i-1)/2].at > c.far[i].at; i = (i - 1) / 2 {
		c.far[(i-1)/2], c.far[i] = c.far[i], c.far[(i-1)/2]
	}
}

func (c *calendar) popFar() farWake {
	top, last := c.far[0], len(c.far)-1
	c.far[0] = c.far[last]
	c.far = c.far[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && c.far[child+1].at < c.far[child].at {
			child++
		}
		if c.far[i].at <= c.far[child].at {
			break
		}
		c.far[i], c.far[child] = c.far[child], c.far[i]
	}
	return top
}
