package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// Each packet crosses two cables of the ring, which join ports 3 and 4.
const twoHopRing = `
chip: {ports: 4, vls: 2, buffer: {per_vl: 9KiB}}
fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}
traffic: [{pattern: shift, offset: 4}]
run: {warmup: 0us, duration: 30us}`

func TestTheSearchForCreditLoopsFollowsTablesByInput(t *testing.T) {
	for tables, loops := range map[string]bool{
		"[]":                              true,
		"[{in: 3-4, out: 3-4, sl2vl: 1}]": false,
		"[{in: 1-2, sl2vl: 1}]":           false,
		"[{in: 1-4, sl2vl: 1}]":           true, // on VL 1
	} {
		r := runFailing(t, twoHopRing, "chip.sl2vl_by_input="+tables)
		assert.Equal(t, loops, r.Status == "deadlock", tables)
		light := runFailing(t, twoHopRing, "chip.sl2vl_by_input="+tables, "traffic.traffic0.load=0.05")
		assert.Equal(t, loops, light.BottleneckCause == bench.CauseDeadlockRisk, tables)
	}
}

func TestTheVerdictFollowsTablesByInput(t *testing.T) {
	r := runFailing(t, `
chip: {ports: 3, vls: 2, sl2vl_by_input: [{in: 1, out: 3, sl2vl: 1}]}
links: [{hosts: 2, length: 200m, medium: fibre, host: {buffer: 16KiB}}]
traffic: [{from: 0, to: 2}]
run: {warmup: 10us, duration: 20us}`)
	require.Equal(t, bench.CauseReceiver, r.BottleneckCause, r.Bottleneck)
	assert.Contains(t, r.Bottleneck, "lacks credit on VL 1")
}
