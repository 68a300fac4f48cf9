package crossbar

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheOneWordISLIPMakesTheSameMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := AllocatorConfig{Algorithm: ISLIP, Ports: rapid.SampledFrom([]int{2, 5, 63, 64}).Draw(t, "ports"), Iterations: rapid.IntRange(1, 4).Draw(t, "iterations")}
		oneWord, err := NewAllocator(c)
		require.NoError(t, err)
		require.IsType(t, &oneWordISLIP{}, oneWord.policy)
		general, _ := NewAllocator(c)
		general.policy = newSeparable(c, &islip{grantFrom: make([][16]uint8, c.Ports)})
		for range 8 {
			for range rapid.SampledFrom([]int{1, 2, 2 * c.Ports}).Draw(t, "outputs") {
				out := rapid.IntRange(0, c.Ports-1).Draw(t, "out")
				inputs := Inputs{bits.RotateLeft64(rapid.Uint64().Draw(t, "inputs"), -out%3)}
				general.Request(out, VL(inputs[0]%3), &inputs)
				oneWord.Request(out, VL(inputs[0]%3), &inputs)
			}
			require.Equal(t, general.Allocate(0), oneWord.Allocate(0))
			require.Equal(t, general.round.free, oneWord.round.free)
		}
	})
}
