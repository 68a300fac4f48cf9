package wave

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/tools/internal/selection"
)

func TestAnEngineMovesTheLevels(t *testing.T) {
	const scenario = `
chip: {ports: 4, sharp: {memory: 32KiB}}
traffic: [{load: 0.3, messages: 5}]
collectives: [{op: allreduce, algorithm: sharp-sat, hosts: 0-3, size: 64KiB, skew: 2us}]`
	dump, result, _ := record(t, scenario, "", window(0, selection.Forever))
	steps, _ := parse(t, dump)
	end := int64(result.Window.LengthNS * 1000) // the dump goes on while credit returns
	for _, p := range result.Ports {
		for _, vl := range p.VLs {
			input, _ := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.in.vl%d.occupancy_bytes", p.Port, vl.VL)], end)
			egress, _ := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.out.vl%d.egress_bytes", p.Port, vl.VL)], end)
			assert.InDelta(t, vl.Input.Mean, input, 1e-3)
			assert.InDelta(t, vl.Egress.Mean, egress, 1e-3)
		}
	}
	assert.Positive(t, result.Ports[0].VLs[0].Input.Mean)
}
