package serdes_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/serdes"
)

var fdr = link(serdes.FDR, 4, serdes.NoFEC).DataRate()

// exact returns the ticks that n bytes take, as a fraction that cannot overflow.
func exact(rate serdes.Rate, clock serdes.Frequency, n serdes.Bytes) *big.Rat {
	t := big.NewRat(8*int64(n)*rate.Seconds, rate.Bits)
	return t.Mul(t, big.NewRat(1000*int64(clock), 1))
}

func roundUp(t *big.Rat) serdes.Tick {
	down := new(big.Int).Div(new(big.Int).Neg(t.Num()), t.Denom())
	return serdes.Tick(-down.Int64())
}

func TestMillionsOfPacketsLoseNothingToRounding(t *testing.T) {
	for _, clock := range []serdes.Frequency{1e9, 333_333_333, 1_234_567_891} {
		wire := serdes.NewWire(fdr, clock)
		var total serdes.Bytes
		var head, tail serdes.Tick
		for i := range serdes.Bytes(2_000_000) {
			n, before := 28+i%4097, tail
			head, tail = wire.Send(0, n)
			if head != before {
				require.Equal(t, before, head, "packet %d at %d Hz", i, clock)
			}
			total += n
		}
		assert.Equal(t, roundUp(exact(fdr, clock, total)), tail, "%d Hz", clock)
	}
}

func TestAGapDropsTheFraction(t *testing.T) {
	wire := serdes.NewWire(fdr, 1e9) // a byte takes 146 2/3 ticks
	send := func(earliest serdes.Tick) [3]serdes.Tick {
		head, tail := wire.Send(earliest, 1)
		return [3]serdes.Tick{head, tail, wire.Free()}
	}
	assert.Equal(t, [3]serdes.Tick{0, 147, 146}, send(0))
	assert.Equal(t, [3]serdes.Tick{147, 294, 293}, send(146), "the wire is busy for part of tick 146")
	assert.Equal(t, [3]serdes.Tick{294, 441, 440}, send(294))
}

func TestWireAgreesWithFractions(t *testing.T) {
	links := everyLink()
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.SampledFrom(links).Draw(t, "link").DataRate()
		clock := serdes.Frequency(rapid.Int64Range(int64(sim.MinClock), int64(sim.MaxClock)).Draw(t, "clock"))
		wire, free := serdes.NewWire(rate, clock), new(big.Rat)
		for range 20 {
			n := serdes.Bytes(rapid.IntRange(1, 8446).Draw(t, "bytes"))
			earliest := wire.Free() + serdes.Tick(rapid.IntRange(-2, 2).Draw(t, "gap"))
			if start := big.NewRat(int64(earliest), 1); start.Cmp(free) > 0 {
				free = start
			}
			head, tail := wire.Send(earliest, n)
			require.Equal(t, roundUp(free), head)
			require.Equal(t, roundUp(free.Add(free, exact(rate, clock, n))), tail)
			require.Equal(t, roundUp(exact(rate, clock, n)), wire.Time(n))
		}
	})
}

func TestNothingOverflowsWithinTheLimits(t *testing.T) {
	const most = 64 << 10
	rates := []serdes.Rate{{Bits: 1e6, Seconds: 1}, {Bits: 100e12 - 1, Seconds: 1}}
	for _, l := range everyLink() {
		rates = append(rates, l.DataRate())
	}
	for _, rate := range rates {
		for _, clock := range []serdes.Frequency{sim.MinClock, sim.MinClock + 1, 12_499_999_999, sim.MaxClock - 1, sim.MaxClock} {
			wire := serdes.NewWire(rate, clock)
			assert.Equal(t, roundUp(exact(rate, clock, most)), wire.Time(most), "%v at %d Hz", rate, clock)
			wire.Send(1<<62, most)
			_, tail := wire.Send(0, most)
			assert.Equal(t, 1<<62+roundUp(exact(rate, clock, 2*most)), tail, "%v at %d Hz", rate, clock)
		}
	}
}
