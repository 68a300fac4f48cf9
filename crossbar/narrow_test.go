package crossbar_test

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/islip"
)

func TestTheOneWordISLIPMakesTheSameMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ports, iterations := rapid.SampledFrom([]int{2, 5, 63, 64}).Draw(t, "ports"), rapid.IntRange(1, 4).Draw(t, "iterations")
		general, err := crossbar.NewAllocator(crossbar.AllocatorConfig{Algorithm: crossbar.ISLIP, Ports: ports, Iterations: iterations})
		require.NoError(t, err)
		narrow, all := islip.Allocator{Iterations: iterations}, ^uint64(0)>>(64-ports)
		for range 6 {
			var asking uint64
			for out := range ports {
				if inputs := bits.RotateLeft64(rapid.Uint64().Draw(t, "inputs"), -out%3) & all; inputs != 0 {
					vl := crossbar.VL(inputs % 3)
					general.Request(out, vl, &crossbar.Inputs{inputs})
					narrow.Request(out, vl, inputs)
					asking |= 1 << out
				}
			}
			matched, free := narrow.Match(asking, all)
			for _, m := range general.Allocate(0) {
				require.EqualValues(t, m.In, narrow.Partner[m.Out])
				matched, free = matched^1<<m.Out, free^1<<m.In
			}
			require.Equal(t, [2]uint64{0, all}, [2]uint64{matched, free})
		}
	})
}

func TestChargingAnUnopposedVLIsCharging(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entry := rapid.Custom(func(t *rapid.T) crossbar.Entry {
			return crossbar.Entry{VL: crossbar.VL(rapid.IntRange(0, 3).Draw(t, "vl")), Weight: rapid.Uint8Range(1, 4).Draw(t, "weight")}
		})
		low := rapid.SliceOfN(entry, 1, 6).Draw(t, "low")
		quick := crossbar.NewVLArbiter(crossbar.Tables{Low: low})
		general := quick
		for range 30 {
			vl, words := rapid.SampledFrom(low).Draw(t, "ready").VL, 8*rapid.IntRange(1, 6).Draw(t, "words")
			require.True(t, quick.Unopposed(vl.Mask()))
			quick.ChargeUnopposed(vl, words)
			general.Charge(vl.Mask(), words)
			require.Equal(t, general, quick)
		}
	})
}
