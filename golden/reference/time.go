package reference

import (
	"math/big"
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

const ticksPerCycle = 1000

func ceilDiv[T ~int64](a, b T) T { return (a + b - 1) / b }

// edge is the first clock edge at or after t.
func edge(t units.Tick) units.Cycle { return units.Cycle(ceilDiv(t, ticksPerCycle)) }

func startOf(c units.Cycle) units.Tick { return units.Tick(c) * ticksPerCycle }

// ticksIn converts a setting to ticks, rounding up.
func ticksIn(d units.Duration, clock units.Frequency) units.Tick {
	const picosecondsPerSecond = 1e12
	t := product(int64(d), int64(clock), ticksPerCycle)
	t.Add(t, big.NewInt(picosecondsPerSecond-1))
	return units.Tick(t.Div(t, big.NewInt(picosecondsPerSecond)).Int64())
}

func product(factors ...int64) *big.Int {
	p := big.NewInt(1)
	for _, f := range factors {
		p.Mul(p, big.NewInt(f))
	}
	return p
}

// instant is an exact time: whole ticks, and a fraction over its pace's denominator.
type instant struct {
	whole units.Tick
	part  uint64
}

func (t instant) roundedUp() units.Tick {
	if t.part > 0 {
		return t.whole + 1
	}
	return t.whole
}

func (t instant) before(u instant) bool {
	return t.whole < u.whole || t.whole == u.whole && t.part < u.part
}

// pace is the exact time of one byte: whole + part/over ticks.
type pace struct {
	whole      units.Tick
	part, over uint64
}

func newPace(rate units.Rate, clock units.Frequency) pace {
	whole, part := new(big.Int).QuoRem(product(8, rate.Seconds, int64(clock), ticksPerCycle), big.NewInt(rate.Bits), new(big.Int))
	return pace{units.Tick(whole.Int64()), part.Uint64(), uint64(rate.Bits)}
}

// after returns the time n bytes after t.
func (p pace) after(t instant, n units.Bytes) instant {
	high, low := bits.Mul64(uint64(n), p.part)
	low, carry := bits.Add64(low, t.part, 0)
	ticks, part := bits.Div64(high+carry, low, p.over)
	return instant{t.whole + units.Tick(n)*p.whole + units.Tick(ticks), part}
}

func (p pace) ticks(n units.Bytes) units.Tick { return p.after(instant{}, n).roundedUp() }

// wire carries one packet after another.
type wire struct {
	pace
	busyUntil   instant // F in docs/timing.md
	spacedUntil instant // N
}

func (w *wire) freeIn(c units.Cycle) bool { return w.busyUntil.whole < startOf(c+1) }

// takesDataIn reports whether both the last packet and the packet spacing let a data packet start in a cycle.
func (w *wire) takesDataIn(c units.Cycle) bool {
	return w.freeIn(c) && w.spacedUntil.whole < startOf(c+1)
}

// nextDataStart is nextStart for a data packet.
func (w *wire) nextDataStart(t units.Tick) instant {
	if start := w.nextStart(t); w.spacedUntil.before(start) {
		return start
	}
	return w.spacedUntil
}

// space idles until a data packet that is ready at t may start, and notes when the one after it may.
func (w *wire) space(t units.Tick, spacing units.Bytes) {
	w.busyUntil = w.nextDataStart(t)
	w.spacedUntil = w.after(w.busyUntil, spacing)
}

// nextStart is when a packet that is ready at t would start.
func (w *wire) nextStart(t units.Tick) instant {
	if w.busyUntil.whole < t {
		return instant{whole: t}
	}
	return w.busyUntil
}

// occupy takes the wire for n byte times, from t at the earliest.
func (w *wire) occupy(t units.Tick, n units.Bytes) (start, end instant) {
	start = w.nextStart(t)
	w.busyUntil = w.after(start, n)
	return start, w.busyUntil
}

// stream counts the bytes of one packet, framing included, that have passed a point of a wire.
type stream struct {
	start        instant
	passed, size units.Bytes
	notBefore    units.Tick // for the last byte, which replays hold up
}

// advance lets every byte pass that has done so by t.
func (s *stream) advance(p pace, t units.Tick) {
	most := s.size
	if t < s.notBefore {
		most--
	}
	for step := units.Bytes(64); step > 0 && s.start.whole < t; step /= 4 {
		for s.passed+step <= most && p.after(s.start, s.passed+step).roundedUp() <= t {
			s.passed += step
		}
	}
}

func (s *stream) complete() bool { return s.passed == s.size }
