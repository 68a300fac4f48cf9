package engine

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

// stage is a step of a cycle. Stages run in this order.
type stage uint8

const (
	receiveStage stage = iota
	releaseStage
	requestStage
	aggregateStage
	transmitStage
	allocateStage
)

// slot holds, for each stage, the ports among 64 that wake in one cycle. It fills one cache line.
type slot [8]uint64

// Bounds on the cycles of a wheel.
const (
	shortestWheel = 64
	longestWheel  = 64 * 64
)

// calendar remembers which ports of a chip wake when.
// Wake-ups are bits, so their order within a cycle is that of stage and port.
// Waking a block with nothing to do is always harmless.
type calendar struct {
	now    units.Cycle               // the cycle being simulated, or the next one to be
	size   units.Cycle               // of each wheel: a power of two
	wheels [][]slot                  // one for every 64 ports
	busy   [longestWheel / 64]uint64 // the positions with a wake-up
	far    []farWake                 // wake-ups beyond the wheel
	heaped int                       // far[:heaped] is a min-heap
}

type farWake struct {
	at    units.Cycle
	alarm *alarm
	stage stage
}

// alarm is one port's place in a calendar.
type alarm struct {
	calendar *calendar
	wheel    []slot
	bit      uint64
}

// newCalendar returns a calendar whose wheel reaches at least horizon cycles ahead, within bounds.
func newCalendar(ports int, horizon units.Cycle) calendar {
	c := calendar{size: 1 << bits.Len64(uint64(min(max(horizon, shortestWheel-1), longestWheel-1)))}
	for range (ports + 63) / 64 {
		c.wheels = append(c.wheels, make([]slot, c.size))
	}
	return c
}

func (c *calendar) alarm(index uint8) alarm {
	return alarm{calendar: c, wheel: c.wheels[index>>6], bit: 1 << (index & 63)}
}

// wake schedules a stage. at is after now, or is now and the stage has not run yet.
func (a *alarm) wake(at units.Cycle, s stage) {
	if c := a.calendar; int(at-c.now) < len(a.wheel) {
		position := uint(at) & uint(len(a.wheel)-1)
		a.wheel[position][s&7] |= a.bit
		c.busy[position/64%64] |= 1 << (position % 64)
	} else {
		c.far = append(c.far, farWake{at, a, s})
	}
}

// next returns the first cycle with a wake-up, or Never.
func (c *calendar) next() units.Cycle {
	next := units.Never
	if len(c.far) > 0 {
		c.heapFar()
		next = min(next, c.far[0].at)
	}
	// The first word is read twice: from now on, and at last for the positions before now.
	for at := c.now; at < c.now+c.size; at = (at | 63) + 1 {
		if w := c.busy[at&(c.size-1)>>6&63] >> (at & 63); w != 0 {
			return min(next, at+units.Cycle(bits.TrailingZeros64(w)))
		}
	}
	return next
}

// open starts the cycle that next returned, and returns its position in the wheels.
func (c *calendar) open(now units.Cycle) int {
	c.now = now
	for len(c.far) > 0 && c.far[0].at == now {
		w := c.popFar()
		w.alarm.wake(now, w.stage)
	}
	return int(now & (c.size - 1))
}

// close ends the cycle that open started.
func (c *calendar) close(position int) {
	for _, wheel := range c.wheels {
		wheel[position] = slot{}
	}
	c.busy[position>>6&63] &^= 1 << (position & 63)
	c.now++
}

// woken is the wake-ups of one stage in one cycle.
type woken struct {
	calendar *calendar
	position int
	stage    stage
}

// all yields the index of each woken port in ascending order.
func (w woken) all(yield func(int) bool) {
	for i, wheel := range w.calendar.wheels {
		for b := wheel[w.position][w.stage&7]; b != 0; b &= b - 1 {
			if !yield(i<<6 | bits.TrailingZeros64(b)) {
				return
			}
		}
	}
}

// The heap is written out because container/heap would allocate for each wake-up.
func (c *calendar) heapFar() {
	for ; c.heaped < len(c.far); c.heaped++ {
		for i := c.heaped; i > 0 && c.far[(i-1)/2].at > c.far[i].at; i = (i - 1) / 2 {
			c.far[(i-1)/2], c.far[i] = c.far[i], c.far[(i-1)/2]
		}
	}
}

func (c *calendar) popFar() farWake {
	top, last := c.far[0], len(c.far)-1
	c.far[0] = c.far[last]
	c.far, c.heaped = c.far[:last], last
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
