package drive_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestARunEndsWithItsFiniteWork(t *testing.T) {
	r := benchtest.Measured(t, "traffic: [{from: 0, to: 1, messages: 50, start: 3us}, {load: 0.5}]")
	assert.Empty(t, r.Warnings)
	assert.EqualValues(t, 50, r.Traffic[0].MessagesCompleted)
	assert.Positive(t, r.Traffic[1].MessagesCompleted)

	r = benchtest.Measured(t, "collectives: [{size: 64KiB, start: 2us}]\ntraffic: [{load: 0.5}]")
	require.True(t, r.Collectives[0].Correct)
	const check = 128 // ns, at 1 GHz
	assert.InDelta(t, 2000+r.Collectives[0].TimeNS+check/2, r.Window.LengthNS, check/2+1)
}

const slowChip = "chip: {clock: 10MHz, datapath: 4KiB}\nlink: {speed: SDR, width: 1x}\n"

func TestARunGivesUpOnStarvedWork(t *testing.T) {
	const hog = "{name: hog, from: 0, to: 1, sl: 1}"
	for _, work := range []string{
		"traffic: [" + hog + ", {from: 2, to: 1, messages: 3, start: 1ms}]",
		"traffic: [" + hog + "]\ncollectives: [{hosts: 0-1, algorithm: ring, size: 8, transport: unreliable, start: 1ms}]",
	} {
		r := benchtest.Measured(t, slowChip+work, `chip.vlarb={high: "1:255", low: "0:1", high_limit: 255}`)
		assert.Contains(t, strings.Join(r.Warnings, "\n"), "the run gave up", work)
		assert.InDelta(t, 11e6, r.Window.LengthNS, 0.1e6, work)
		assert.NotEqual(t, bench.StatusInterrupted, r.Status)
	}
}

func TestWorkThatIsNotYetDueIsNotStarved(t *testing.T) {
	r := benchtest.Measured(t, slowChip+"traffic: [{from: 0, to: 1}]\ncollectives: [{hosts: 0-3, algorithm: ring, size: 16, start: 12ms, stragglers: {hosts: 2, delay: 12ms}}]")
	assert.True(t, r.Collectives[0].Correct, r.Warnings)
	assert.Greater(t, r.Window.LengthNS, 24e6)
}
