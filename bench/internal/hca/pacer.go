package hca

import (
	"math/bits"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// paceKey names what is paced as one: a queue pair or an SL.
type paceKey uint64

// pacer is an algorithm that sets an adapter's rates. An index is how far it has slowed a key down, for the figures.
type pacer interface {
	// release returns the first cycle in which a packet may start. Only sent changes it.
	release(k paceKey) units.Cycle
	// sent sets the pause that follows a packet, which takes wireTime ticks.
	sent(k paceKey, start units.Tick, wireTime float64) (index int)
	// notified takes in a congestion notification.
	notified(k paceKey, at units.Tick) (index int)
}

// tablePacer is InfiniBand's pacer. Notifications raise an index into the congestion control table, and a
// timer lowers it. The timer is never run: an index is brought up to date when it is used.
type tablePacer struct {
	*scenario.Congestion
	period, phase units.Tick           // of the timer
	throttles     map[paceKey]throttle // one that is missing is at the least index
}

type throttle struct {
	index   int
	expired int64      // how often the timer had expired when index was last brought up to date
	release units.Tick // of the next packet
}

func newTablePacer(p *plan.Plan, host int) *tablePacer {
	period := p.Chip.Clock.Ticks(units.Duration(p.Congestion.Timer) * scenario.TimerUnit)
	// Adapters' timers are not in step.
	phase, _ := bits.Mul64(draw.New(p.Run.Seed, host, draw.Timer).At(0), uint64(period))
	return &tablePacer{Congestion: p.Congestion, period: period, phase: units.Tick(phase), throttles: map[paceKey]throttle{}}
}

func (p *tablePacer) release(k paceKey) units.Cycle { return p.throttles[k].release.Cycle() }

// current returns a throttle with the timer's work done up to the given time.
func (p *tablePacer) current(k paceKey, at units.Tick) throttle {
	t := p.throttles[k]
	passed := max(0, int64((at+p.phase)/p.period)-t.expired)
	t.index, t.expired = int(max(int64(t.index)-passed, int64(p.Min))), t.expired+passed
	return t
}

func (p *tablePacer) notified(k paceKey, at units.Tick) int {
	t := p.current(k, at)
	t.index = min(t.index+p.Increase, p.Limit)
	p.throttles[k] = t
	return t.index
}

func (p *tablePacer) sent(k paceKey, start units.Tick, wireTime float64) int {
	t := p.current(k, start)
	if t.index == p.Min && p.Interval(p.Min) == 1 {
		delete(p.throttles, k)
		return p.Min
	}
	// A packet may start up to a cycle before its release. Counting from the later of the two keeps the rate exact.
	t.release = max(start, t.release) + units.Tick(wireTime*p.Interval(t.index))
	p.throttles[k] = t
	return t.index
}
