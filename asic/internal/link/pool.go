package link

import (
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// Pool is a shared pool, with a record of how much it has lent.
type Pool struct {
	shared *buffers.Shared
	lent   meter.Level
}

// NewPool returns a pool that has lent nothing. Its size may be 0.
func NewPool(config sim.Pool) *Pool { return &Pool{shared: buffers.NewShared(config)} }

// Report returns what the pool has lent.
func (p *Pool) Report(w meter.Window) sim.Occupancy { return p.lent.Report(w) }

// loan is what a VL has borrowed from the pools of its port and its chip.
type loan struct {
	buffers.Loan
	port, chip *Pool
	timing     *Timing
	borrowed   meter.Level

	length units.Bytes  // of the last packet to arrive
	flow   buffers.Flow // of such packets
}

// Borrow lets the data VLs grow into two pools. StartLoans must follow, once every port of the chip has had this call.
func (c *Credits) Borrow(port, chip *Pool) {
	timing := c.port.Timing
	c.loans = make([]loan, c.dataVLs)
	for vl := range c.port.DataVLs.All {
		l := &c.lanes[vl]
		terms := buffers.LoanConfig{
			Port: port.shared, Chip: chip.shared, VL: vl,
			Block: timing.config.CreditBlock, Epoch: timing.RoundTrip(), Longest: flowOf(timing, timing.Longest),
		}
		l.borrows, c.loans[vl] = true, loan{Loan: buffers.NewLoan(&l.input, terms), port: port, chip: chip, timing: timing}
	}
}

// StartLoans gives each VL its head start, and schedules the update that advertises it.
func (c *Credits) StartLoans() {
	for vl := range c.port.DataVLs.All {
		c.loans[vl].Start()
		c.loans[vl].measure(0)
		if l := &c.lanes[vl]; l.hasNews() {
			c.scheduleUpdate(0, vl, l)
		}
	}
}

// flowOf returns the blocks of a packet, and those of all that the wire carries in a round trip and one packet more.
func flowOf(timing *Timing, length units.Bytes) buffers.Flow {
	blocks, time := units.BlocksOf(length, timing.config.CreditBlock), timing.idle.Time(timing.config.WireBytes(length))
	packets := int64((timing.RoundTrip().Tick()+time-1)/time) + 1
	return buffers.Flow{Packet: blocks, Loop: units.Blocks(min(packets*int64(blocks), int64(sim.CreditLimit)))}
}

func (l *loan) accept(now units.Cycle, length units.Bytes) bool {
	if length != l.length {
		l.length, l.flow = length, flowOf(l.timing, length)
	}
	fits := l.Accept(now, l.flow)
	l.measure(now)
	return fits
}

func (l *loan) release(now units.Cycle, n units.Blocks) {
	l.Release(now, n)
	l.measure(now)
}

func (l *loan) measure(now units.Cycle) {
	l.borrowed.Set(now, l.Borrowed())
	l.port.lent.Set(now, l.port.shared.Lent())
	l.chip.lent.Set(now, l.chip.shared.Lent())
}

func (l *loan) restart(now units.Cycle) {
	l.borrowed.Restart(now)
	l.port.lent.Restart(now)
	l.chip.lent.Restart(now)
}
