package share

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

func TestWhatTheArbiterMustHaveSeen(t *testing.T) {
	t.Parallel()
	const latency, length = 30, 1000 // the link takes 20 cycles for such a packet
	chip := fate.Chips(parse(t, "chip: {ports: 2, pipeline: 4}").Network())[0]
	for name, c := range map[string]struct {
		timed     bool
		gap, want units.Cycle
	}{
		"a line with times gives the start":                {true, 20, 1020 - latency - grace},
		"one without may be at the packet's end":           {false, 20, 1000 - latency - grace},
		"a slow bench takes longer for the longest packet": {false, 521, 1000 - latency - grace - 4*500},
	} {
		w := newWatch(chip.Cabled[1], &core{Chip: chip, longest: 4 * length})
		var seen units.Cycle
		for _, line := range []units.Cycle{1000, 1000 + c.gap} {
			p := &judge.Packet{Times: judge.Times{Cycle: 1000 - latency}, Length: length}
			seen, _ = w.transmit(&judge.Copy{Packet: p, Out: judge.Times{Cycle: line, Timed: c.timed}, Start: line, Started: c.timed})
		}
		assert.Equal(t, c.want, seen, name)
	}
}
