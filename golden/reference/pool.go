package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

const alphaUnit = 1024

// pool is shared memory. One that does not exist has size 0.
type pool struct {
	sim.Pool
	lent   units.Bytes
	levels levels
	users  []*receiver

	claimant              *receiver
	claimLevel, claimRoom units.Bytes
	claimEnds             units.Cycle
}

// threshold is the most bytes that the cap or alpha gives of so many free ones.
func (p *pool) threshold(free units.Bytes) units.Bytes {
	if p.Cap > 0 {
		return min(free, p.Cap)
	}
	return units.Bytes(int64(free) * p.Alpha / (alphaUnit + p.Alpha))
}

// limit is the most blocks that a VL may have, given that it has own of them now.
func (p *pool) limit(own blocks, block units.Bytes, now units.Cycle) blocks {
	free := p.Size - p.lent + units.Bytes(own)*block
	limit := p.threshold(free)
	if now < p.claimEnds {
		limit = min(limit, max(p.claimLevel, p.threshold(free-p.claimRoom)))
	}
	return blocks(limit / block)
}

// claim reserves room for one more packet of a VL that was refused a loan, and that has own blocks of the pool.
func (p *pool) claim(r *receiver, own blocks, now units.Cycle) {
	level := units.Bytes(own+r.loans.packet) * r.block
	if p.Size == 0 || now < p.claimEnds && p.claimLevel < level {
		return
	}
	p.claimant = r
	p.claimLevel, p.claimRoom, p.claimEnds = level, units.Bytes(r.loans.packet)*r.block, now+r.loans.epoch
}

// headStart is what the pool lends at cycle 0 to a VL whose reserve is gap blocks short of its credit loop.
func (p *pool) headStart(gap blocks) blocks {
	var all units.Bytes
	for _, r := range p.users {
		all += units.Bytes(r.loans.gap) * r.block
	}
	if gap == 0 || p.Size <= all {
		return 0
	}
	return gap * blocks(p.Size-all) / blocks(4*all)
}

func (p *pool) sample() { p.levels.sample(p.lent) }

// occupancy leaves out the cycles that were sampled after the window's end, in which nothing changed.
func (p *pool) occupancy(window, after units.Cycle) sim.Occupancy {
	o := p.levels.without(p.lent, after).occupancy(window)
	o.P99 = 0
	return o
}

// loans is what a data VL of a switch has borrowed. The names are those of the rules for pools in docs/timing.md.
type loans struct {
	port, chip         *pool
	fromPort, fromChip blocks
	reserve            blocks
	gap, headStart     blocks
	aim, longest       blocks
	borrowedIn         units.Cycle // the number of an epoch
	epoch              units.Cycle
	arrivals           map[units.Cycle]blocks // by the number of the epoch
	packet, loop       blocks                 // by the last packet to arrive
	loopOf             func(length units.Bytes) blocks
}

// epoch is the longest round trip of credit on the link.
func (p *port) epoch() units.Cycle {
	return 2*edge(p.delay) + p.wireCycles(p.link.MTU+overhead) + p.updateTimeout
}

// loop is the credit that keeps the link busy with packets of one length.
func (p *port) loop(length units.Bytes) blocks {
	packets := ceilDiv(p.epoch().Tick(), p.wire.ticks(p.wireBytes(length))) + 1
	return min(blocks(packets)*blocks(ceilDiv(length, p.link.CreditBlock)), maxCredit)
}

// usePools lets the data VLs of a switch port borrow.
func (p *port) usePools(chip *pool) {
	p.pool.Pool = p.settings.Shared
	longest := p.link.MTU + overhead
	for _, l := range p.dataLanes() {
		l.loans = &loans{
			port: &p.pool, chip: chip, reserve: l.capacity, gap: max(p.loop(longest)-l.capacity, 0),
			epoch: p.epoch(), arrivals: map[units.Cycle]blocks{}, loopOf: p.loop,
			longest: l.blocksOf(longest), packet: l.blocksOf(longest), loop: p.loop(longest),
		}
		p.pool.users, chip.users = append(p.pool.users, &l.receiver), append(chip.users, &l.receiver)
	}
}

// takeHeadStarts comes before the stages of cycle 0.
func (p *port) takeHeadStarts() {
	for _, r := range p.pool.users {
		l := r.loans
		l.headStart = min(l.port.headStart(l.gap)+l.chip.headStart(l.gap), l.gap)
		r.borrow(0)
		r.regrant(0)
	}
}

// noteArrival comes before the borrowing that follows an arrival.
func (r *receiver) noteArrival(length units.Bytes, now units.Cycle) {
	if l := r.loans; l != nil {
		l.packet, l.loop = r.blocksOf(length), l.loopOf(length)
		l.arrivals[now/l.epoch] += l.packet
	}
}

// borrow follows every arrival and every release.
func (r *receiver) borrow(now units.Cycle) {
	l := r.loans
	if l == nil {
		return
	}
	epoch := now / l.epoch
	recent := l.arrivals[epoch] + l.arrivals[epoch-1]
	for past := range l.arrivals {
		if past < epoch-1 {
			delete(l.arrivals, past)
		}
	}
	if epoch > l.borrowedIn {
		l.aim, l.borrowedIn = l.aim-l.longest, epoch
	}
	l.aim = min(max(l.aim, l.reserve+l.headStart+recent), l.loop)

	portLimit, chipLimit := l.port.limit(l.fromPort, r.block, now), l.chip.limit(l.fromChip, r.block, now)
	need := r.used + max(r.granted-r.received, 0) - l.reserve
	want := r.used + l.aim - l.reserve
	refused := want > portLimit+chipLimit
	for _, p := range []*pool{l.port, l.chip} {
		if refused && now < p.claimEnds && p.claimant != r {
			want = (l.reserve+portLimit+chipLimit)/l.packet*l.packet - l.reserve
		}
	}
	fromPort := max(min(max(want, need), portLimit), need-l.fromChip, 0)
	fromChip := max(min(want-fromPort, chipLimit), need-fromPort, 0)

	l.port.lent += units.Bytes(fromPort-l.fromPort) * r.block
	l.chip.lent += units.Bytes(fromChip-l.fromChip) * r.block
	l.fromPort, l.fromChip = fromPort, fromChip
	r.capacity = l.reserve + fromPort + fromChip
	alone := l.reserve + blocks(l.port.threshold(l.port.Size)/r.block) + blocks(l.chip.threshold(l.chip.Size)/r.block)
	if refused && alone/l.packet > r.capacity/l.packet {
		l.port.claim(r, fromPort, now)
		l.chip.claim(r, fromChip, now)
	}
}

// borrowed is the bytes that the VL has from both pools.
func (r *receiver) borrowed() units.Bytes {
	if r.loans == nil {
		return 0
	}
	return units.Bytes(r.loans.fromPort+r.loans.fromChip) * r.block
}

func (p *port) checkPools(chip *pool) {
	if p.pool.lent > p.pool.Size || chip.lent > chip.Size {
		p.fail(0, "a pool has lent more than it has")
	}
}
