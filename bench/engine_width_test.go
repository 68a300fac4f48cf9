package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestAWideDatapathWidensTheEngine(t *testing.T) {
	r := simulateLong(t, "{chip: {ports: 144, datapath: 128B}, link: {speed: XDR}, host: {adapter: ideal}, collectives: [{hosts: 0-7, size: 4MiB}]}")
	assert.InDelta(t, 782, r.Collectives[0].AlgbwGbps, 1, "an engine of 64 B gives 506 Gb/s")
	assert.Contains(t, string(r.Scenario), `"width":"128B"`)
}

func TestEachEngineFollowsItsOwnDatapath(t *testing.T) {
	const text = `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 4}
tiers: {spine: {datapath: 128B}}
chips: [{switches: leaf1, datapath: 96B}]
collectives: [{}]`
	widths := func(s *bench.Scenario) map[string]int {
		byName := map[string]int{}
		for _, chip := range s.Network().Switches {
			byName[chip.Name] = int(chip.Aggregator.Width)
		}
		return byName
	}
	for set, want := range map[string]map[string]int{
		"version=2":            {"leaf0": 64, "leaf1": 96, "spine0": 128, "spine1": 128},
		"version=1":            {"leaf0": 64, "leaf1": 64, "spine0": 64, "spine1": 64},
		"chip.sharp.width=16B": {"leaf0": 16, "leaf1": 16, "spine0": 16, "spine1": 16},
	} {
		s, err := bench.Parse("tiers", []byte(text), set)
		require.NoError(t, err)
		assert.Equal(t, want, widths(s), set)

		filledIn, err := s.MarshalJSON()
		require.NoError(t, err)
		s, err = bench.Parse("filled in", filledIn)
		require.NoError(t, err)
		assert.Equal(t, want, widths(s), "%s, filled in", set)
	}
}
