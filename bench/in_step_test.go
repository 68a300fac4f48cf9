package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAllToAllGainsNothingAtLoadOneUnlessInStep(t *testing.T) {
	const text = `
chip: {ports: 32, buffer: {per_vl: 32KiB}}
traffic: [{pattern: all-to-all, size: 64KiB}]
run: {warmup: 100us, duration: 400us}`
	throughput := func(sets ...string) float64 { return underControl(t, text, sets...).Traffic[0].Throughput }
	full, below := throughput(), throughput("traffic.load=0.95")
	t.Logf("%.3f at load 1, and %.3f at 0.95", full, below)
	assert.InDelta(t, below, full, 0.02)
	assert.InDelta(t, throughput("traffic.pattern=uniform"), full, 0.03)
	assert.Greater(t, throughput("traffic.in_step=true"), 0.99)
}

func TestConstantArrivalsComeTogetherOnlyInStep(t *testing.T) {
	const text = "traffic: [{pattern: incast, load: 0.01, arrivals: constant}]\nrun: {warmup: 10us, duration: 100us}"
	const packetNS = 82.5
	alone := benchtest.Measured(t, text, "traffic.from=1").Traffic[0].Latency.Mean
	// Seven packets that come at once wait for three others on average.
	assert.InDelta(t, alone+3*packetNS, benchtest.Measured(t, text, "traffic.in_step=true").Traffic[0].Latency.Mean, 5)
	apart := benchtest.Measured(t, text).Traffic[0]
	assert.InDelta(t, alone, apart.Latency.Mean, packetNS/2)
	assert.InDelta(t, 0.01, apart.MinThroughput, 0.001)
}
