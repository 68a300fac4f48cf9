package measure

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/portload"
	"github.com/ibchip/ibchip/internal/units"
)

func TestAShortTransferInALongSliceIsNotTakenForLatency(t *testing.T) {
	const span = 16 * portload.FirstSpan
	port := &Port{Node: &Node{}, Number: 1}
	log := &portload.Log{Span: span, Ports: []portload.Port{{End: port.End(), Stalled: make([]portload.Series, 1)}}}
	log.Add(&log.Ports[0], span, 1000, []units.Cycle{0})
	j := &linkJudge{log: log, ports: map[sim.End]*portload.Port{port.End(): &log.Ports[0]}}
	for cycles, want := range map[units.Cycle]linkState{1000: linksUnresolved, 2000: linksSlack, span: linksSlack} {
		assert.Equal(t, want, j.judge([]hop{{Lane: port.Lane(0)}}, 0, 1, cycles.Tick()).state, cycles)
	}
}
