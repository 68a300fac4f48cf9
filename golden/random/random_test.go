package random_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/random"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/testenv"
)

// chips is the default one, and others at the edges of what a scenario may say.
var chips = map[string]string{
	"small":       random.SmallChip,
	"ndr64":       "{}",
	"two ports":   "chip: {ports: 2, preset: qdr36}",
	"one VL":      "chip: {ports: 3, vls: 1, mtu: 256, buffer: {per_vl: 1KiB, egress: 512B}}\ntraffic: []",
	"15 VLs":      "chip: {ports: 4, vls: 15, vlarb: {capacity: 8, high: '0:1,1:1,2:1,3:1,4:1,5:1,6:1'}}",
	"tiny":        "chip: {ports: 4, buffer: {per_vl: 64B, egress: 64B, vl15: 64B}}\ntraffic: []",
	"big blocks":  "chip: {ports: 4, datapath: 100B}\nlink: {credit_block: 2KiB, fec: rs272, packet_spacing: 100B}",
	"pools":       "chip: {ports: 4, buffer: {per_vl: 5KiB, shared: 16KiB, chip_shared: 32KiB}}",
	"tiled":       "chip: {ports: 4, organisation: tiled, tiles: {row_buffer: 2KiB}}\ntraffic: []",
	"crosspoints": "chip: {ports: 3, organisation: crosspoint, queueing: fifo, forwarding: store-and-forward}",
	"one memory":  "chip: {ports: 3, organisation: shared-memory, buffer: {memory: 256KiB}}",
	"version 1":   "version: 1\nchip: {ports: 3, preset: edr36, clock: 850MHz}",
	"unlike ports": `chip: {ports: 7, preset: hdr40, buffer: {per_vl: [8KiB, 200KiB, 1KiB, 8KiB]}}
fabric: {hosts: 6}
links: [{hosts: [1, 4], speed: EDR, length: 30m, mtu: 1024}, {hosts: 2, vls: 2, buffer: {per_vl: 5000B}}]`,
}

func parse(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err)
	return s
}

func drawn(t *testing.T, chip *bench.Scenario, seed int64) string {
	t.Helper()
	text, err := random.Scenario(chip, seed)
	require.NoError(t, err)
	return string(text)
}

func TestScenariosKeepTheSiliconAndRunToTheirEnd(t *testing.T) {
	for name, text := range chips {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given := parse(t, text)
			for seed := range int64(testenv.Pick(10, 300)) {
				s := parse(t, drawn(t, given, seed))
				require.Empty(t, s.Warnings(), "seed %d", seed)
				require.True(t, s.Drains(), "seed %d", seed)
				sameSilicon(t, given.Network(), s.Network(), fmt.Sprint("seed ", seed))
				result, err := bench.Run(t.Context(), s, bench.Options{Workers: 1})
				require.NoError(t, err, "seed %d", seed)
				require.NotContains(t, []any{bench.StatusDeadlock, bench.StatusFailed}, result.Status, "seed %d", seed)
			}
		})
	}
}

func sameSilicon(t *testing.T, given, drawn *sim.Network, seed string) {
	t.Helper()
	core := func(s sim.Switch) sim.Switch {
		s.Ports, s.LFT, s.MFT = make([]*sim.PortSettings, len(s.Ports)), nil, nil
		return s
	}
	require.Equal(t, given.Clock, drawn.Clock, seed)
	require.Equal(t, core(given.Switches[0]), core(drawn.Switches[0]), seed)
	require.Equal(t, given.Switches[0].DataVLs(), drawn.Switches[0].DataVLs(), seed)
	limits := portmap.Of(given)[0]
	for number, p := range portmap.Of(drawn)[0] {
		limit := limits[number]
		if p == nil || limit == nil {
			continue
		}
		require.LessOrEqual(t, p.Link.Rate.Gbps(), limit.Link.Rate.Gbps(), seed)
		require.LessOrEqual(t, p.Link.VLs, limit.Link.VLs, seed)
		require.LessOrEqual(t, p.Link.MTU, limit.Link.MTU, seed)
		require.Equal(t, limit.Link.CreditBlock, p.Link.CreditBlock, seed)
		require.Equal(t, limit.Settings.Shared, p.Settings.Shared, seed)
		require.Equal(t, limit.Settings.Input[:p.Link.VLs], p.Settings.Input[:p.Link.VLs], seed)
		require.Equal(t, limit.Settings.Egress[:p.Link.VLs], p.Settings.Egress[:p.Link.VLs], seed)
		require.Equal(t, limit.Settings.Input[15], p.Settings.Input[15], seed)
	}
}

func TestScenariosCanBeExported(t *testing.T) {
	small := parse(t, random.SmallChip)
	for seed := range int64(testenv.Pick(10, 200)) {
		summary, err := rtl.Export(t.Context(), parse(t, drawn(t, small, seed)), filepath.Join(t.TempDir(), "vectors"))
		require.NoError(t, err, "seed %d", seed)
		assert.Greater(t, summary.Packets, 20, "seed %d", seed)
		assert.Less(t, summary.Packets, 5000, "seed %d", seed)
	}
}

func TestTheTextFollowsFromTheSiliconAndTheSeed(t *testing.T) {
	small := parse(t, random.SmallChip)
	text := drawn(t, small, 1)
	assert.Equal(t, text, drawn(t, small, 1))
	assert.Equal(t, text, drawn(t, parse(t, random.SmallChip, "traffic=[{size: 64B}]", "chip.sl2vl=1", "fabric.hosts=3", "run.seed=9"), 1))
	_, body, _ := strings.Cut(text, "version")
	assert.NotContains(t, strings.ReplaceAll(drawn(t, small, 11), "seed: 11", "seed: 1"), body)
}

func TestWhatVerifyCannotJudgeIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"fabric: {topology: ring}":                             "a fabric of topology ring",
		"link: {ber: 1e-3}":                                    "bit errors (link.ber)",
		"chip: {lifetimes: {switch: 10us}}":                    "lifetimes (chip.lifetimes)",
		"collectives: [{op: allreduce, algorithm: sharp-llt}]": "aggregation engines",
	} {
		_, err := random.Scenario(parse(t, text), 1)
		assert.ErrorContains(t, err, want)
	}
}
