package engine

import (
	"bytes"

	"github.com/ibchip/ibchip/internal/units"
)

// slot is what happens in one cycle at up to 64 ports. A chip's first slot for a cycle has the packets of all.
type slot struct {
	packets [2]queue  // by packetStage, in the order in which they were put in
	ports   [2]uint64 // by portStage
}

// The stages that are scheduled by packet, by port, and for the whole chip.
type (
	packetStage uint8
	portStage   uint8
	chipStage   uint8
)

const (
	receiveStage packetStage = iota
	requestStage
)

const (
	releaseStage portStage = iota
	transmitStage
)

const (
	creditStage chipStage = 1 << iota // an update must be read as it arrives
	aggregateStage
	scheduleStage // a link or the tables change
	lifetimeStage
)

// wheelSize is the cycles ahead for which a calendar has a slot: enough for a cable of about 130 m at 1 GHz.
const wheelSize = 1024

// calendar remembers what a chip does when. Waking a block with nothing to do is always harmless.
type calendar struct {
	now    units.Cycle           // the cycle being simulated, or the next one to be
	wheels [4]*[wheelSize]slot   // one for every 64 ports
	rare   *[wheelSize]chipStage // nil if the chip has none of these stages

	far      []farWake // a min-heap of the packets and chip stages beyond the wheel
	farCount uint64

	busy [wheelSize]byte // 1 where something wakes
}

type farWake struct {
	at     units.Cycle
	number uint64 // keeps packets of one cycle in order
	cell   *cell
	stage  packetStage
	chip   chipStage // if there is no cell
}

func (c *calendar) init(ports int, rare bool) {
	for i := range (ports + 63) / 64 {
		c.wheels[i] = new([wheelSize]slot)
	}
	if rare {
		c.rare = new([wheelSize]chipStage)
	}
}

func position(at units.Cycle) uint { return uint(at) % wheelSize }

// mark makes the chip step in a cycle within the wheel, and returns that cycle's position.
func (c *calendar) mark(at units.Cycle) uint {
	c.busy[position(at)] = 1
	return position(at)
}

// wake schedules a stage of a port. at is after now, or is now and the stage has not run yet.
// A wake-up beyond the wheel comes early, so these stages ask again for whatever is not yet due.
func (c *calendar) wake(at units.Cycle, s portStage, port uint8) {
	if at-c.now >= wheelSize {
		at = c.now&^(wheelSize/2-1) + wheelSize/2 // on a grid, so that those who ask again and again share one
	}
	c.wheels[port>>6][c.mark(at)].ports[s] |= 1 << (port & 63)
}

// near returns the list of a stage in a cycle, or nil if that lies beyond the wheel.
func (c *calendar) near(at units.Cycle, s packetStage) *queue {
	if at-c.now >= wheelSize {
		return nil
	}
	return &c.wheels[0][c.mark(at)].packets[s]
}

// schedule makes a packet take a step when it is due.
func (c *calendar) schedule(s packetStage, cell *cell) {
	if q := c.near(cell.Value.due, s); q != nil {
		q.Push(cell)
	} else {
		c.pushFar(farWake{at: cell.Value.due, cell: cell, stage: s})
	}
}

// wakeChip schedules a stage of the whole chip.
func (c *calendar) wakeChip(at units.Cycle, s chipStage) {
	if at-c.now >= wheelSize {
		c.pushFar(farWake{at: at, chip: s})
	} else {
		c.rare[c.mark(at)] |= s
	}
}

// skipTo passes over cycles in which nothing wakes.
func (c *calendar) skipTo(at units.Cycle) { c.now = max(c.now, at) }

// next returns the first cycle with a wake-up, or Never.
func (c *calendar) next() units.Cycle {
	if c.busy[position(c.now)] != 0 {
		return c.now
	}
	return c.search()
}

func (c *calendar) search() units.Cycle {
	next, from := units.Never, position(c.now)
	if len(c.far) > 0 {
		next = c.far[0].at
	}
	if i := bytes.IndexByte(c.busy[from:], 1); i >= 0 {
		return min(next, c.now+units.Cycle(i))
	}
	if i := bytes.IndexByte(c.busy[:from], 1); i >= 0 {
		return min(next, c.now+units.Cycle(wheelSize-from)+units.Cycle(i))
	}
	return next
}

// open starts the cycle that next returned.
func (c *calendar) open(now units.Cycle) {
	c.now = now
	if len(c.far) > 0 {
		c.bringNear()
	}
}

// close ends the cycle that open started. Its stages have emptied its slots.
func (c *calendar) close() {
	c.busy[position(c.now)] = 0
	c.now++
}

// bringNear moves this cycle's far wake-ups into the wheel, ahead of the packets that were put there after them.
func (c *calendar) bringNear() {
	if c.far[0].at != c.now {
		return
	}
	s := &c.wheels[0][position(c.now)]
	later := s.packets
	s.packets = [2]queue{}
	for len(c.far) > 0 && c.far[0].at == c.now {
		if w := c.popFar(); w.cell != nil {
			s.packets[w.stage].Push(w.cell)
		} else {
			c.wakeChip(c.now, w.chip)
		}
	}
	for stage := range later {
		for !later[stage].Empty() {
			s.packets[stage].Push(later[stage].Pop())
		}
	}
}

// cells yields the packets that wait for a stage.
func (c *calendar) cells(yield func(packetStage, *cell) bool) {
	for i, busy := range &c.busy {
		for stage := 0; busy != 0 && stage < len(slot{}.packets); stage++ {
			for cell := range c.wheels[0][i].packets[stage].All {
				if !yield(packetStage(stage), cell) {
					return
				}
			}
		}
	}
	for _, w := range c.far {
		if w.cell != nil && !yield(w.stage, w.cell) {
			return
		}
	}
}

func (w *farWake) before(other *farWake) bool {
	return w.at < other.at || w.at == other.at && w.number < other.number
}

// The heap is written out because container/heap would allocate for each wake-up.
func (c *calendar) pushFar(w farWake) {
	c.farCount++
	w.number = c.farCount
	c.far = append(c.far, w)
	for i := len(c.far) - 1; i > 0 && c.far[i].before(&c.far[(i-1)/2]); i = (i - 1) / 2 {
		c.far[(i-1)/2], c.far[i] = c.far[i], c.far[(i-1)/2]
	}
}

func (c *calendar) popFar() farWake {
	top, last := c.far[0], len(c.far)-1
	c.far[0] = c.far[last]
	c.far = c.far[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && c.far[child+1].before(&c.far[child]) {
			child++
		}
		if !c.far[child].before(&c.far[i]) {
			break
		}
		c.far[i], c.far[child] = c.far[child], c.far[i]
	}
	return top
}
