// Package meter adds up what the blocks of a node do over time, and records their events.
// Sums change only when a level does, so an idle cycle costs nothing.
package meter

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Tally adds up a count, such as the packets in a queue, over the cycles. It keeps no time of its
// own: each change is booked as if it lasted for ever, and reading takes off what has not yet
// passed. It may wrap round on the way, which does no harm.
type Tally int64

// Add changes the count from a cycle on.
func (t *Tally) Add(from units.Cycle, change int64) { *t -= Tally(int64(from) * change) }

// Until returns the sum over the cycles before end, given the count now.
func (t Tally) Until(end units.Cycle, count int64) int64 { return int64(t) + int64(end)*count }

// Restart forgets the cycles before now, given the count now.
func (t *Tally) Restart(now units.Cycle, count int64) { *t = -Tally(int64(now) * count) }

// Window is the measured cycles, as seen from the cycle at which the figures are read.
type Window struct {
	Start, End units.Cycle
	Now        units.Cycle // End, or later if nothing has changed since
}

// Mean returns the mean over the window of a value whose sum over the cycles is given.
func (w Window) Mean(area float64) float64 {
	if w.End <= w.Start {
		return 0
	}
	return area / float64(w.End-w.Start)
}

// Level follows a value over time, for its mean and its peak. A value that lasts less than a cycle is not seen.
type Level struct {
	value, peak int64
	since       units.Cycle
	area        float64 // the sum of the value over the cycles
}

// Set changes the value to some bytes.
func (l *Level) Set(now units.Cycle, value units.Bytes) {
	l.area += float64(float64(now-l.since) * float64(l.value))
	if l.value > l.peak && now != l.since {
		l.peak = l.value
	}
	l.value, l.since = int64(value), now
}

// Value returns the value now.
func (l *Level) Value() units.Bytes { return units.Bytes(l.value) }

// Add changes the value by some bytes.
func (l *Level) Add(now units.Cycle, change units.Bytes) { l.Set(now, units.Bytes(l.value)+change) }

// Restart forgets the cycles before now.
func (l *Level) Restart(now units.Cycle) { *l = Level{value: l.value, since: now} }

// Report returns the mean and the peak up to the end of a window.
func (l Level) Report(w Window) sim.Occupancy {
	l.Add(max(w.End, l.since), 0)
	return sim.Occupancy{Mean: w.Mean(l.area), Peak: units.Bytes(l.peak)}
}

// OneIf turns a condition into a number, which spares a branch that is hard to predict.
func OneIf[T ~uint64 | ~int64 | ~int32](condition bool) T {
	var n T
	if condition {
		n = 1
	}
	return n
}
