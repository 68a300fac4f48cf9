package hca

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// pacer holds an adapter's indices into the congestion control table. Its timer is never
// run: an index is brought up to date when it is used.
type pacer struct {
	*scenario.Congestion
	period, phase units.Tick // of the timer
	framing       units.Bytes
	ticksPerByte  float64
	throttles     map[throttleKey]*throttle // one that is missing is at the least index
}

// throttleKey names a queue pair or an SL.
type throttleKey uint64

type throttle struct {
	index   int
	expired int64      // how often the timer had, when index was right
	release units.Tick // of the next packet
}

func newPacer(sc *plan.Plan, id int, link *sim.Link) pacer {
	clock := sc.Chip.Clock
	period := clock.Ticks(units.Duration(sc.Congestion.Timer) * scenario.TimerUnit)
	// Adapters' timers are not in step.
	phase, _ := bits.Mul64(draw.New(sc.Run.Seed, id, draw.Timer).At(0), uint64(period))
	return pacer{
		Congestion: sc.Congestion, period: period, phase: units.Tick(phase), framing: link.Framing,
		ticksPerByte: 8 * float64(units.TicksPerCycle) * float64(clock) * float64(link.Rate.Seconds) / float64(link.Rate.Bits),
		throttles:    map[throttleKey]*throttle{},
	}
}

func (p *pacer) key(e *entry, peer units.LID, qp uint32, sl units.SL) throttleKey {
	switch {
	case p.PerSL:
		return throttleKey(sl)
	case e.plan.Pattern == scenario.Multicast: // all have one destination queue pair
		return throttleKey(peer)<<32 | multicastQP
	case e.plan.Op == scenario.UDSend: // one queue pair sends to every host
		return throttleKey(qp)
	}
	return throttleKey(peer)<<32 | throttleKey(qp)
}

// release returns the first cycle in which a packet may start.
func (p *pacer) release(k throttleKey) units.Cycle {
	if t := p.throttles[k]; t != nil {
		return t.release.Cycle()
	}
	return 0
}

// current returns a throttle with the timer's work done up to the given time.
func (p *pacer) current(k throttleKey, at units.Tick) *throttle {
	t, expired := p.throttles[k], int64((at+p.phase)/p.period)
	if t == nil {
		t = &throttle{index: p.Min, expired: expired}
		p.throttles[k] = t
	}
	if expired > t.expired {
		t.index, t.expired = int(max(int64(t.index)-(expired-t.expired), int64(p.Min))), expired
	}
	return t
}

// raise takes in a notification, and returns the new index.
func (p *pacer) raise(k throttleKey, at units.Tick) int {
	t := p.current(k, at)
	t.index = min(t.index+p.Increase, p.Limit)
	return t.index
}

// sent sets the pause that follows a packet, and returns the index that it used.
func (p *pacer) sent(k throttleKey, start units.Tick, length units.Bytes) int {
	restsFree := p.Table[p.Min].Multiplier == 0
	if restsFree && p.throttles[k] == nil {
		return p.Min
	}
	t := p.current(k, start)
	if restsFree && t.index == p.Min {
		delete(p.throttles, k)
		return p.Min
	}
	// A packet may start up to a cycle before its release. Counting from the later of the two keeps the rate exact.
	t.release = max(start, t.release) + units.Tick(p.wireTime(length)*(1+p.Table[t.index].Packets()))
	return t.index
}

// wireTime is in ticks.
func (p *pacer) wireTime(length units.Bytes) float64 {
	return float64(length+p.framing) * p.ticksPerByte
}
