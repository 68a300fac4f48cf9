package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/sim"
)

func TestAPoolLendsNoMoreThanItMay(t *testing.T) {
	const scenario = `
chip: {ports: 2, buffer: {per_vl: 4160B, shared: 96KiB}}
link: {length: 30m}
traffic: [{from: 0, to: 1, load: 1}]
run: {warmup: 0ns, duration: 5us}`
	n, es := sound(t, scenario, nil)
	lastUpdate := 0
	for i, e := range es {
		if e.Kind == sim.CreditOut && e.Node == 0 {
			lastUpdate = i
		}
	}
	es[lastUpdate].FCCL += 65
	assert.ErrorContains(t, judge(n, es), "and the link's credit loop takes")

	es[lastUpdate].FCCL -= 65
	n.Switches[0].Ports[0].Shared.Size /= 8
	assert.ErrorContains(t, judge(n, es), "the shared pools are overdrawn")
}
