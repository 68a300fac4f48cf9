package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// pool is a shared pool with a record of how much it has lent.
type pool struct {
	*buffers.Shared
	lent level
}

func newPool(config sim.Pool) *pool { return &pool{Shared: buffers.NewShared(config)} }

// loan is what a lane has borrowed from the pools of its port and its chip.
type loan struct {
	buffers.Loan
	port, chip *pool
	borrowed   level

	length units.Bytes  // of the last packet to arrive
	flow   buffers.Flow // of such packets
}

// lend lets the data lanes of a port borrow, if there is a pool for them.
func (c *chip) lend(p *switchPort, config sim.Pool) {
	if config.Size == 0 && c.config.Shared.Size == 0 {
		return
	}
	if c.loans == nil {
		c.loans = make([]*loan, len(c.areas))
	}
	own := newPool(config)
	c.portPools[p.index] = own
	terms := buffers.LoanConfig{
		Port: own.Shared, Chip: c.pool.Shared, Block: 1 << p.link.blockShift, Epoch: p.roundTrip(), Longest: p.flowOf(p.link.longest),
	}
	for vl := range (p.vls &^ vl15).All {
		l := p.lane(vl)
		l.borrows = true
		c.loans[l.number] = &loan{Loan: buffers.NewLoan(&l.input, terms), port: own, chip: c.pool}
	}
}

// startLoans gives each lane its head start, and schedules the update that advertises it.
func (c *chip) startLoans() {
	for i := range c.ports {
		p := &c.ports[i]
		for vl := range p.vls.All {
			l := p.lane(vl)
			if !l.borrows {
				continue
			}
			c.loans[l.number].Start()
			c.loans[l.number].measure(0)
			if l.hasNews() {
				c.announce(0, p, vl, l)
			}
		}
	}
}

// flowOf returns the blocks of a packet, and of all that the wire carries in a round trip and one more.
func (p *port) flowOf(length units.Bytes) buffers.Flow {
	blocks, time := units.BlocksOf(length, 1<<p.link.blockShift), p.wire.Time(length+p.link.framing)
	packets := int64((p.roundTrip().Tick()+time-1)/time) + 1
	return buffers.Flow{Packet: blocks, Loop: units.Blocks(min(packets*int64(blocks), int64(sim.CreditLimit)))}
}

func (l *loan) accept(now units.Cycle, in *port, length units.Bytes) bool {
	if length != l.length {
		l.length, l.flow = length, in.flowOf(length)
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
	l.borrowed.set(now, int64(l.Borrowed()))
	l.port.lent.set(now, int64(l.port.Lent()))
	l.chip.lent.set(now, int64(l.chip.Lent()))
}

// restartLoans starts the window for the chip's pools and loans.
func (c *chip) restartLoans(now units.Cycle) {
	for _, l := range c.loans {
		if l != nil {
			l.borrowed.restart(now)
			l.port.lent.restart(now)
			l.chip.lent.restart(now)
		}
	}
}
