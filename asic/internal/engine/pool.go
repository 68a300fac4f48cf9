package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// pool is a shared pool with a record of how much it has lent.
type pool struct {
	*buffers.Shared
	lent level
}

func newPool(config model.Pool) *pool { return &pool{Shared: buffers.NewShared(config)} }

func (p *pool) measure(now units.Cycle) { p.lent.set(now, int64(p.Lent())) }

// loan is what a lane has borrowed from the pools of its port and its chip.
type loan struct {
	buffers.Loan
	port, chip *pool
	epoch      units.Cycle // the length of one
}

// lend lets the data lanes of a port borrow, if there is a pool for them.
func (c *chip) lend(p *switchPort, config model.Pool) {
	if config.Size == 0 && c.config.Shared.Size == 0 {
		return
	}
	if c.loans == nil {
		c.loans = make([]*loan, len(c.areas))
	}
	own := newPool(config)
	c.portPools[p.index] = own
	for vl := range (p.vls &^ vl15).All {
		l := p.lane(vl)
		l.borrows = true
		c.loans[l.number] = &loan{buffers.NewLoan(&l.input, 1<<l.shift, own.Shared, c.pool.Shared), own, c.pool, p.roundTrip()}
	}
}

func (l *loan) accept(now units.Cycle, n units.Blocks) bool {
	fits := l.Accept(n, int64(now/l.epoch))
	l.port.measure(now)
	l.chip.measure(now)
	return fits
}

func (l *loan) release(now units.Cycle, n units.Blocks) {
	l.Release(n, int64(now/l.epoch))
	l.port.measure(now)
	l.chip.measure(now)
}

func (l *loan) repair(now units.Cycle, n units.Blocks) {
	l.Repair(n, int64(now/l.epoch))
	l.port.measure(now)
	l.chip.measure(now)
}

// pools yields the chip's pool and those of its ports.
func (c *chip) pools(yield func(*pool) bool) {
	for _, p := range c.portPools {
		if p != nil && !yield(p) {
			return
		}
	}
	yield(c.pool)
}
