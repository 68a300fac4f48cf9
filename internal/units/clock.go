package units

import "math/bits"

// Duration is a length of time in picoseconds.
type Duration int64

// Common durations.
const (
	Picosecond  Duration = 1
	Nanosecond           = 1000 * Picosecond
	Microsecond          = 1000 * Nanosecond
	Millisecond          = 1000 * Microsecond
	Second               = 1000 * Millisecond
)

// Nanoseconds returns d in nanoseconds.
func (d Duration) Nanoseconds() float64 { return float64(d) / float64(Nanosecond) }

// Frequency is a clock rate in hertz.
type Frequency int64

// Common frequencies.
const (
	MHz Frequency = 1e6
	GHz Frequency = 1e9
)

// picosecondTicks is the clock at which a tick lasts one picosecond.
const picosecondTicks = uint64(GHz)

// Ticks returns d in ticks of this clock, rounded up.
func (f Frequency) Ticks(d Duration) Tick {
	hi, lo := bits.Mul64(uint64(d), uint64(f))
	q, r := bits.Div64(hi, lo, picosecondTicks)
	if r != 0 {
		q++
	}
	return Tick(q)
}

// Cycles returns d in cycles of this clock, rounded up.
func (f Frequency) Cycles(d Duration) Cycle { return f.Ticks(d).Edge() }

// Duration returns t, which is not negative, in picoseconds, rounded down.
func (f Frequency) Duration(t Tick) Duration {
	hi, lo := bits.Mul64(uint64(t), picosecondTicks)
	q, _ := bits.Div64(hi, lo, uint64(f))
	return Duration(q)
}
