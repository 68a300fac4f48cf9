package tables

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestTheSummaryShowsEachCore(t *testing.T) {
	const (
		stalled = "links: [{hosts: 2, host: {drain: 50Gb/s}}], traffic: [{from: 5, to: 2-3}], "
		tree    = "fabric: {topology: fat-tree, hosts: 8}, traffic: [{load: 0.9}], "
	)
	for text, lines := range map[string][]string{
		stalled + "chip: {ports: 8, organisation: tiled}": {
			`Chip .*, voq, tiled 4 × 4, 64 B cells`, `SRAM .* 1 MiB of row buffers, 512 KiB of column buffers,.*`,
			`row +VL 0, port 6 → 1-4 +16 KiB .* 12.2 KiB`, `column +VL 0, port 5-8 → 3 +8 KiB .* 4.06 KiB`,
			`Total +No credit +Row blocking +Datapath +VL arbitration +Busy wire`,
		},
		stalled + "chip: {ports: 8, organisation: tiled, queueing: fifo}": {`Total +No credit +Head-of-line +Row blocking +Datapath .*`},
		stalled + "chip: {ports: 8, organisation: crosspoint}": {
			`Chip .*, voq, crosspoint, 64 B cells`, `crosspoint +VL 0, port 6 → 3 +8 KiB .*`, `Total +No credit +Head-of-line +Datapath .*`,
		},
		stalled + "chip: {ports: 8, organisation: shared-memory, buffer: {memory: 128KiB}}": {
			`Chip .*, voq, shared-memory, 8 banks, 128 B cells`, `0 +6 +64 KiB .* 3 +68.1 KiB .*`, `shared +all ports; banks .*% writing, .*% reading +128 KiB .*`,
		},
		tree + "chip: {ports: 4, organisation: crosspoint}": {`Chip .*, voq, crosspoint, 64 B cells`, `spine\d crosspoint +VL 0, .*`},
		tree + "chip: {ports: 4, queueing: fifo}, tiers: {leaf: {organisation: shared-memory}}, chips: [{switches: spine1, organisation: tiled}]": {
			`Chip .*, fifo`, `Inside +leaf: shared-memory, 4 banks, 128 B cells`, `Inside +spine: 1 of tiled 2 × 2, 64 B cells; 1 of crossbar`,
			`leaf\d shared +all ports.*`, `spine1 row .*`,
		},
	} {
		s, err := bench.Parse("test", []byte("{run: {warmup: 20us, duration: 20us}, "+text+"}"))
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		out := render(t, r, Options{Ports: true})
		for _, line := range lines {
			assert.Regexp(t, "(?m)^"+line+"$", out, text)
		}
	}
}
