package reference

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

const alphaUnit = 1024

// pool is shared memory. One that does not exist has size 0.
type pool struct {
	model.Pool
	lent   units.Bytes
	levels levels
}

// limit is the most blocks that a VL may have, given that it has own of them now.
func (p *pool) limit(own blocks, block units.Bytes) blocks {
	free := p.Size - p.lent + units.Bytes(own)*block
	if p.Cap > 0 {
		return blocks(min(free, p.Cap) / block)
	}
	return blocks(int64(free) * p.Alpha / (alphaUnit + p.Alpha) / int64(block))
}

func (p *pool) sample() { p.levels.sample(p.lent) }

func (p *pool) occupancy(window units.Cycle) model.Occupancy {
	o := p.levels.occupancy(window)
	o.P99 = 0
	return o
}

// loans is what a data VL of a switch has borrowed.
type loans struct {
	port, chip         *pool
	fromPort, fromChip blocks
	reserve            blocks
	epoch              units.Cycle
	arrivals           map[units.Cycle]blocks // by the number of the epoch
}

func (p *port) epoch() units.Cycle {
	return 2*edge(p.delay) + p.wireCycles(p.link.MTU+overhead) + p.updateTimeout
}

// usePools lets the data VLs of a switch port borrow.
func (p *port) usePools(chip *pool) {
	p.pool.Pool = p.settings.Shared
	for _, l := range p.dataLanes() {
		l.loans = &loans{port: &p.pool, chip: chip, reserve: l.capacity, epoch: p.epoch(), arrivals: map[units.Cycle]blocks{}}
	}
}

// borrow follows every arrival, of n blocks, and every release, for which n is 0.
func (r *receiver) borrow(n blocks, now units.Cycle) {
	l := r.loans
	if l == nil {
		return
	}
	epoch := now / l.epoch
	l.arrivals[epoch] += n
	recent := l.arrivals[epoch] + l.arrivals[epoch-1]
	for past := range l.arrivals {
		if past < epoch-1 {
			delete(l.arrivals, past)
		}
	}

	need := r.used + max(r.granted-r.received, 0) - l.reserve
	want := r.used + min(l.reserve+recent, maxCredit) - l.reserve
	fromPort := max(min(max(want, need), l.port.limit(l.fromPort, r.block)), need-l.fromChip, 0)
	fromChip := max(min(want-fromPort, l.chip.limit(l.fromChip, r.block)), need-fromPort, 0)

	l.port.lent += units.Bytes(fromPort-l.fromPort) * r.block
	l.chip.lent += units.Bytes(fromChip-l.fromChip) * r.block
	l.fromPort, l.fromChip = fromPort, fromChip
	r.capacity = l.reserve + fromPort + fromChip
}

func (p *port) checkPools(chip *pool) {
	if p.pool.lent > p.pool.Size || chip.lent > chip.Size {
		p.fail(0, "a pool has lent more than it has")
	}
}
