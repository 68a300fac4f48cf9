package traffic

import (
	"math"
	"math/bits"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// fineTime is a time in ticks with 32 bits of fraction, so that gaps add up without
// drift. It saturates at Never.
type fineTime struct {
	whole    units.Tick
	fraction uint32
}

func newFineTime(ticks float64) fineTime {
	if ticks >= float64(Never) {
		return fineTime{whole: Never}
	}
	whole, fraction := math.Modf(ticks)
	return fineTime{units.Tick(whole), uint32(math.Ldexp(fraction, 32))}
}

func (s fineTime) plus(t fineTime) fineTime {
	fraction := uint64(s.fraction) + uint64(t.fraction)
	return fineTime{min(s.whole+t.whole+units.Tick(fraction>>32), Never), uint32(fraction)}
}

// times multiplies by a draw from Stream.Exp.
func (s fineTime) times(exp uint64) fineTime {
	carry, part := bits.Mul64(uint64(s.fraction), exp)
	high, low := bits.Mul64(uint64(s.whole), exp)
	low, carry = bits.Add64(low, carry<<32|part>>32, 0)
	high += carry
	if high >= uint64(Never)>>32 {
		return fineTime{whole: Never}
	}
	return fineTime{units.Tick(high<<32 | low>>32), uint32(low)}
}

// shortTime is a fineTime under 1<<32 ticks in one word, which is quicker to multiply.
type shortTime uint64

// short returns 0 if s is too long.
func (s fineTime) short() shortTime {
	if s.whole >= 1<<32 {
		return 0
	}
	return shortTime(s.whole)<<32 | shortTime(s.fraction)
}

// times gives the same bits as fineTime.times.
func (s shortTime) times(exp uint64) fineTime {
	high, low := bits.Mul64(uint64(s), exp)
	return fineTime{units.Tick(high), uint32(low >> 32)}
}

// Timeline says when an entry is on: from Start to Stop, in the first Burst of
// each Period. An entry with no pauses has neither.
type Timeline struct {
	Start, Stop   units.Tick
	Period, Burst units.Tick
}

func newTimeline(t *plan.Traffic, clock units.Frequency) Timeline {
	line := Timeline{Start: clock.Ticks(t.Start), Stop: Never}
	if t.Stop != 0 {
		line.Stop = clock.Ticks(t.Stop)
	}
	if period, burst := clock.Ticks(t.Period), clock.Ticks(t.Burst); burst < period {
		line.Period, line.Burst = period, burst
	}
	return line
}

// On returns the time for which the entry is on between two instants.
func (l *Timeline) On(from, to units.Tick) units.Tick {
	return max(0, l.onBefore(to)-l.onBefore(from))
}

func (l *Timeline) onBefore(t units.Tick) units.Tick {
	t = max(0, min(t, l.Stop)-l.Start)
	if l.Period == 0 {
		return t
	}
	return t/l.Period*l.Burst + min(t%l.Period, l.Burst)
}

// phase is one stretch in which an entry is on. A source keeps the latest, so
// that only the first message of each stretch costs a division.
type phase struct {
	end    units.Tick // Stop at the latest
	offset units.Tick // from time spent on to the time of the run
}

// locate returns the phase in which the entry has been on for the given time.
// If that never happens, on plus the offset is not before the phase's end.
func (l *Timeline) locate(on units.Tick) phase {
	if l.Period == 0 {
		return phase{l.Stop, l.Start}
	}
	n := on / l.Burst
	if n > (l.Stop-l.Start)/l.Period {
		return phase{}
	}
	begin := l.Start + n*l.Period
	return phase{min(begin+l.Burst, l.Stop), begin - n*l.Burst}
}
