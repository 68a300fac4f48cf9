package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

func TestWithheldCreditHoldsPacketsBack(t *testing.T) {
	const text = `
chip: {ports: 2}
links: [{hosts: 1, host: {buffer: 128B, withhold: [{vls: %d, until: %s}]}}]
packets: [{from: 0, to: 1, size: 36B, count: 5}]`
	stuck := simulate(t, text, 0, "never")
	assert.Equal(t, bench.StatusDeadlock, stuck.Status)
	assert.EqualValues(t, 2, stuck.Packets.Delivered, "the credit that the switch had at the start")
	assert.EqualValues(t, 3, stuck.Packets.InFlight)

	late, otherVL := simulate(t, text, 0, "5us"), simulate(t, text, 1, "never")
	assert.EqualValues(t, 5, late.Packets.Delivered)
	assert.Greater(t, int(late.Cycles), 5000)
	assert.EqualValues(t, 5, otherVL.Packets.Delivered)
	assert.Less(t, int(otherVL.Cycles), 1000)
}
