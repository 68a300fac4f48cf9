package validation

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
)

// Host 0 multicasts as fast as it can to all others. Each unicast flow asks for less than its fair share of every link.
func TestMulticastStarvesNoUnicast(t *testing.T) {
	t.Parallel()
	for _, o := range sim.Organisations() {
		var settings []string
		if o == sim.SharedMemory {
			settings = []string{"chip.buffer.memory=256KiB"} // so that its queues fill in the warm-up
		}
		for _, flow := range []string{"from: 0, to: 5", "from: 0, to: 1-7", "from: 1, to: 5", "from: 1-7, to: 1-7"} {
			for sl := range 2 {
				r := simulate(t, fmt.Sprintf(`
chip: {ports: 8, vls: 2, organisation: %s}
traffic:
  - {%s, sl: %d, load: 0.25, arrivals: constant}
  - {pattern: multicast, op: ud-send, from: 0, load: 1}
run: {warmup: 30us, duration: 40us}`, o, flow, sl), settings...)
				assert.InDelta(t, 0.25, r.Traffic[0].MinThroughput, 0.0125, "%s: unicast %s on SL %d", o, flow, sl)
				assert.Greater(t, r.Traffic[1].Throughput, 0.25, "%s: multicast beside unicast %s on SL %d", o, flow, sl)
			}
		}
	}
}
