package plan

import (
	"cmp"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// replayCell is what retransmission checks and sends again on a link without FEC.
	replayCell units.Bytes = 128
	// negligible is the errors a second below which a link is simulated as perfect: one in 30,000 years.
	negligible = 1e-12
	// spacingBits is what is kept of the spacing of errors, whose last bits differ between processors.
	spacingBits = 24
)

// echo returns the time from sending a bit to hearing the far end's answer.
func echo(l *scenario.Link) units.Duration { return 2 * l.Sim.Delay() }

// replayBuffer returns the bytes that a sender must keep until they are acknowledged.
func replayBuffer(l *scenario.Link) units.Bytes {
	if !l.Retransmission {
		return 0
	}
	return units.Bytes(math.Ceil(float64(echo(l)) * l.Sim.Rate.Gbps() / float64(8*units.Nanosecond)))
}

// errorUnit returns the ticks that one error spoils: the span, rounded up until it shares no factor with the
// 1000 ticks of a cycle. Packets start on clock edges, which then meet a codeword at every phase equally often,
// as they do in silicon, where the SerDes has a clock of its own.
func errorUnit(span units.Duration, clock units.Frequency) units.Tick {
	unit := clock.Ticks(span)
	for unit%2 == 0 || unit%5 == 0 {
		unit++
	}
	return unit
}

// keepAlive returns the cycles between the updates that repair lost credit.
func keepAlive(l *scenario.Link, clock units.Frequency) units.Cycle {
	return clock.Cycles(cmp.Or(l.KeepAlive, l.KeepAlivePeriod()))
}

// bitErrors returns the link's errors as an engine takes them.
func bitErrors(l *scenario.Link, clock units.Frequency) sim.Errors {
	if l.BER == 0 {
		return sim.Errors{}
	}
	left := l.Errors(l.BER)
	if left.PerSecond < negligible {
		return sim.Errors{}
	}
	timeOf := func(n units.Bytes) units.Duration {
		return units.Duration(math.Round(transferTime(n, l.Sim.Rate.Gbps())))
	}
	e := sim.Errors{Unit: errorUnit(left.Span, clock), KeepAlive: keepAlive(l, clock)}
	unitsPerSecond := float64(clock) * float64(units.TicksPerCycle) / float64(e.Unit)
	fraction, exponent := math.Frexp(unitsPerSecond / left.PerSecond)
	e.Spacing = math.Ldexp(math.Round(math.Ldexp(fraction, spacingBits)), exponent-spacingBits)
	if l.Retransmission {
		again := e.Unit
		if left.Span == 0 {
			again = clock.Ticks(timeOf(replayCell))
		}
		e.Replay = int64((clock.Ticks(echo(l)) + again + e.Unit - 1) / e.Unit)
	}
	return e
}
