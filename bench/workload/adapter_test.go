package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAWorkloadThatKeepsItsCPUBusyIsBlamedOnIt(t *testing.T) {
	r := benchtest.Measured(t, `{host: {adapter: {post: 500ns, latency: 200ns}}, run: {warmup: 50us, duration: 100us},
		traffic: [{workload: endless, op: send, params: {open: 32}}]}`)
	assert.Equal(t, bench.CauseHostCPU, r.BottleneckCause, r.Bottleneck)
	assert.InEpsilon(t, len(r.Traffic[0].Sources)*100_000/500, r.Traffic[0].MessagesCompleted, 0.05)
}
