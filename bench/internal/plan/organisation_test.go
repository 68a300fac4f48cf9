package plan

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
)

func TestWhatAnOrganisationLacksIsRefusedByName(t *testing.T) {
	const tree = "fabric: {topology: fat-tree, hosts: 128}, "
	for _, c := range []struct{ text, place, hint string }{
		{"chip: {tiles: {size: 8}}", "chip.tiles.size", "only with organisation tiled"},
		{"chip: {buffer: {cell: 64B}}", "chip.buffer.cell", "other than crossbar"},
		{"chip: {organisation: tiled, buffer: {crosspoint: 8KiB}}", "chip.buffer.crosspoint", "only with organisation crosspoint"},
		{"chip: {organisation: crosspoint, buffer: {banks: 4}}", "chip.buffer.banks", "only with organisation shared-memory"},
		{"chip: {organisation: shared-memory, read_ports: 2}", "chip.read_ports", "only with organisation crossbar"},
		{tree + "tiers: {spine: {tiles: {size: 4}}}", "tiers.spine.tiles.size", "only with organisation tiled"},
		{tree + "chip: {organisation: tiled}, tiers: {leaf: {iterations: 3}}", "tiers.leaf.iterations", "only with organisation crossbar"},

		{"chip: {organisation: tiled, tiles: {size: 7}}", "chip.tiles.size", "7 does not divide the 64 ports; use one of 1, 2, 4, 8, 16, 32, 64"},
		{tree + "chip: {organisation: tiled}, tiers: {spine: {tiles: {size: 5}}}", "tiers.spine.tiles.size", `does not divide the 64 ports of "spine0";`},
		{"fabric: {topology: fat-tree, hosts: 32, split: true}, chip: {ports: 8, organisation: tiled, tiles: {size: 8}}", "chip.tiles.size",
			`the 12 ports of "leaf0", since each of its 4 split ports counts as two`},
		{"chip: {organisation: tiled, tiles: {column_buffer: 4122B}}", "chip.tiles.column_buffer", "use at least 4160B"},
		{"chip: {organisation: crosspoint, buffer: {crosspoint: [8KiB, 8KiB]}}", "chip.buffer.crosspoint", "2 sizes for 4 VLs"},
		{"chip: {organisation: crosspoint, buffer: {crosspoint: 64B, cell: 128B}}", "chip.buffer.crosspoint", "less than a cell"},
		{"fabric: {topology: ring, switches: 100, hosts: 100}, chip: {organisation: crosspoint, ports: 254, vls: 15}", "chip.organisation", "100 million queues"},
	} {
		_, err := load("{" + c.text + ", traffic: [{}]}")
		assert.ErrorContains(t, err, c.place+": ", c.text)
		assert.ErrorContains(t, err, c.hint, c.text)
	}
}

func TestDefaultsFollowThePortsAndTheDatapath(t *testing.T) {
	for preset, want := range map[string]struct{ tile, banks int }{"qdr36": {6, 3}, "hdr40": {8, 20}, "ndr64": {8, 64}, "xdr144": {12, 72}} {
		chip := func(organisation string) sim.Switch {
			return mustLoad(t, fmt.Sprintf("{chip: {preset: %s, organisation: %s}, traffic: [{}]}", preset, organisation)).Network().Switches[0]
		}
		tiled := chip("tiled")
		assert.Equal(t, want.tile, tiled.Tiles.Size, preset)
		assert.Equal(t, tiled.Datapath, tiled.Cell, preset)
		assert.Equal(t, want.banks, chip("shared-memory").Banks, preset)
	}
}

func TestAnEgressQueueIsOnePacketOnlyInASharedMemory(t *testing.T) {
	const tree = "{fabric: {topology: fat-tree, hosts: 128}, traffic: [{}], %s}"
	for keys, want := range map[string][2]sim.Bytes{
		"tiers: {spine: {organisation: shared-memory}}":                                  {16384, 4224},
		"chip: {organisation: shared-memory}, tiers: {spine: {organisation: tiled}}":     {4224, 16384},
		"chip: {buffer: {egress: 9000}}, tiers: {spine: {organisation: shared-memory}}":  {9000, 9000},
		"chip: {organisation: shared-memory, mtu: 2048}, tiers: {leaf: {mtu: 4096}}":     {4224, 2176},
		"chip: {organisation: shared-memory}, tiers: {spine: {buffer: {egress: 10000}}}": {4224, 10000},
	} {
		p := mustLoad(t, fmt.Sprintf(tree, keys))
		filledIn, err := json.Marshal(p)
		require.NoError(t, err)
		for _, p := range []*Plan{p, mustLoad(t, string(filledIn))} {
			switches := p.Network().Switches
			assert.Equal(t, want, [2]sim.Bytes{switches[0].Ports[0].Egress[0], switches[len(switches)-1].Ports[0].Egress[0]}, keys)
		}
	}
}
