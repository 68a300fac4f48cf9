package units

import (
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBlocksRoundUp(t *testing.T) {
	for n, want := range map[Bytes]Blocks{0: 0, 1: 1, 64: 1, 65: 2, 4122: 65} {
		assert.Equal(t, want, BlocksOf(n, 64), "%d bytes", n)
	}
}

func TestVLMask(t *testing.T) {
	m := VL(3).Mask() | VL15.Mask() | VL(1).Mask()
	assert.Equal(t, []VL{1, 3, 15}, slices.Collect(m.All))
	assert.Empty(t, slices.Collect(VLMask(0).All))
	assert.Equal(t, VL(1), m.First())
	assert.True(t, m.Has(VL15))
	assert.False(t, m.Has(0))
	visits := 0
	m.All(func(VL) bool { visits++; return false })
	assert.Equal(t, 1, visits)
}

func TestMulticastRange(t *testing.T) {
	for lid, want := range map[LID]bool{0: false, 0xBFFF: false, 0xC000: true, 0xFFFE: true, 0xFFFF: false} {
		assert.Equal(t, want, lid.Multicast(), "%#x", lid)
	}
}

func TestEdgesRoundUpAndCyclesDown(t *testing.T) {
	for tick, want := range map[Tick][2]Cycle{
		0: {0, 0}, 1: {0, 1}, 999: {0, 1}, 1000: {1, 1}, 1001: {1, 2},
		Never.Tick() + 1: {Never, Never + 1},
	} {
		assert.Equal(t, want, [2]Cycle{tick.Cycle(), tick.Edge()}, "tick %d", tick)
	}
}

func TestConversions(t *testing.T) {
	assert.Equal(t, Tick(30_000), GHz.Ticks(30*Nanosecond))
	assert.Equal(t, Cycle(13), (250 * MHz).Cycles(50*Nanosecond))
	assert.Equal(t, Duration(333), (3 * GHz).Duration(1000))
	assert.Equal(t, 1.5, (1500 * Picosecond).Nanoseconds())
	assert.InDelta(t, 54.545, Rate{Bits: 600e9, Seconds: 11}.Gbps(), 0.001)
}

func TestClockArithmeticIsExactBeyond64Bits(t *testing.T) {
	scale := func(x, by, over, roundUp int64) int64 {
		n := new(big.Int).Mul(big.NewInt(x), big.NewInt(by))
		return n.Div(n.Add(n, big.NewInt(roundUp)), big.NewInt(over)).Int64()
	}
	rapid.Check(t, func(t *rapid.T) {
		hertz := rapid.Int64Range(int64(10*MHz), int64(20*GHz)).Draw(t, "clock")
		d := rapid.Int64Range(0, int64(24*3600*Second)).Draw(t, "picoseconds")
		ticks := Frequency(hertz).Ticks(Duration(d))
		require.Equal(t, scale(d, hertz, 1e9, 1e9-1), int64(ticks))
		require.Equal(t, scale(int64(ticks), 1e9, hertz, 0), int64(Frequency(hertz).Duration(ticks)))
	})
}
