package wave

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

func TestACableBetweenSwitchesIsDrawnAtBothEnds(t *testing.T) {
	const tree = `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
traffic: [{load: 0.5, messages: 10}]`
	s, err := bench.Parse("tree.yaml", []byte(tree))
	require.NoError(t, err)
	dump, _, _ := record(t, tree, "", window(0, selection.Forever))
	signals, _ := parse(t, dump)
	net, edges := s.Network(), 0
	for _, l := range net.Links {
		for side, from := range l.Ends {
			to := l.Ends[1-side]
			if !net.IsSwitch(from.Node) || !net.IsSwitch(to.Node) {
				continue
			}
			out := signals[fmt.Sprintf("%s.port%d.out.wire_data", net.Name(from.Node), from.Port)]
			in := signals[fmt.Sprintf("%s.port%d.in.wire_data", net.Name(to.Node), to.Port)]
			require.Len(t, in, len(out))
			for i := 1; i < len(out); i++ {
				require.Equal(t, step{out[i].at + int64(l.Delay()), out[i].value}, in[i])
				edges++
			}
		}
	}
	assert.Greater(t, edges, 100)
}
