package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
)

func TestPoolLimitsAreLaidOverEachOther(t *testing.T) {
	s := mustLoad(t, `
chip: {buffer: {shared_alpha: 0.3, chip_shared: 4096B}}
links: [{hosts: 0-1, buffer: {shared: 2048B}}, {hosts: 1, buffer: {shared_cap: 512B}}]`)
	assert.Empty(t, s.Warnings)
	assert.Equal(t, sim.Pool{Size: 4096, Alpha: 4 * sim.AlphaOne}, s.Chip.Core.Shared)
	assert.Equal(t, sim.Pool{Size: 2048, Alpha: 307}, s.Ports[0].Lanes.Shared)
	assert.Equal(t, sim.Pool{Size: 2048, Cap: 512}, s.Ports[1].Lanes.Shared)
	assert.Zero(t, s.Ports[2].Lanes.Shared)

	text, err := s.MarshalJSON()
	require.NoError(t, err)
	again := mustLoad(t, string(text))
	assert.Equal(t, s.Ports, again.Ports)
	assert.Equal(t, s.Chip, again.Chip)
}

func TestUselessPoolKeysAreWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"chip: {buffer: {shared_cap: 1KiB, chip_shared: 1MiB}}":  "no effect without a pool",
		"chip: {buffer: {chip_shared_alpha: 1, shared: 1MiB}}":   "no effect without a pool",
		"links: [{hosts: 0, buffer: {shared_alpha: 1}}]":         "no effect without a pool",
		"chip: {buffer: {shared: 1KiB, shared_alpha: 0.015625}}": "lends nothing",
	} {
		warnings := mustLoad(t, text).Warnings
		require.Len(t, warnings, 1, text)
		assert.Contains(t, warnings[0], want)
	}
}
