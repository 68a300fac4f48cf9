package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

const controlOn = "congestion_control: {enabled: true}\n"

func TestCongestionControlRefusals(t *testing.T) {
	for set, want := range map[string]string{
		"threshold=16":         "use 0 to 15",
		"ccti_timer=0":         "use 1 to 65535",
		"ccti_timer=0 packets": "use 1 to 65535",
		"ccti_limit=128":       "beyond the table's last index, which is 127",
		"ccti_min=200":         "beyond ccti_limit",
		"table=0:0,7":          "is not shift:multiplier",
		"table=4:1":            "use 0 to 3",
		"table=0:16384":        "use 0 to 16383",
		"table=[]":             "it has 0 entries",
		"victim_mask=65":       "not a set of ports from 1 to 64",
		"victim_mask=0":        "not a set of ports from 1 to 64",
		"sls=16":               "not a set of SLs from 0 to 15",
		"sls=0x0":              "it names no SL",
		"control=port":         "is not known",
	} {
		_, err := load(controlOn, "congestion_control."+set)
		assert.ErrorContains(t, err, want, set)
	}
}

func TestCongestionControlWarnsOfWhatItLeavesAlone(t *testing.T) {
	warnings := func(text string) string { return strings.Join(mustLoad(t, text).Warnings, "\n") }
	assert.Contains(t, warnings("congestion_control: {threshold: 3}"), "add enabled: true")
	assert.Contains(t, warnings(controlOn+"collectives: [{}]"), "collectives ignore marks")
	assert.Empty(t, warnings("congestion_control: {enabled: false, threshold: 3}"))
}

func TestEntriesThatSlowNothingAreWarnedOf(t *testing.T) {
	warnings := func(sets ...string) string { return strings.Join(mustLoad(t, controlOn, sets...).Warnings, "\n") }
	assert.Contains(t, warnings("congestion_control.table=0:3"), "0:3, has no effect, because index 0 never delays")
	assert.Contains(t, warnings("congestion_control.table=0:0,3:1,1:3"), "3:1 slows nothing")
	assert.Empty(t, warnings("congestion_control.table=0:0,0:0,0:1,0:2"))
	assert.Empty(t, warnings("congestion_control.table=0:3,3:1", "version=1"))
}

func TestNotificationsNeedALaneBack(t *testing.T) {
	const plain = "links: [{hosts: 0, sl2vl: [0, 15]}]\ntraffic: [{from: 1, to: 0, sl: 1}]\n"
	assert.NotContains(t, strings.Join(mustLoad(t, plain).Warnings, "\n"), "notification")
	assert.Contains(t, strings.Join(mustLoad(t, controlOn+plain).Warnings, "\n"), "the congestion notification of traffic.traffic0")
}

func TestNotificationsNeedARouteBack(t *testing.T) {
	const oneWay = `Unicast lids [0-4] of switch Lid 3 guid 0x0200000100000000 ('a'):
0x0001 001
0x0002 002
Unicast lids [0-4] of switch Lid 4 guid 0x0200000100000001 ('b'):
0x0002 001
`
	path := filepath.Join(t.TempDir(), "lfts")
	require.NoError(t, os.WriteFile(path, []byte(oneWay), 0o600))
	text := fmt.Sprintf("fabric: {switches: [{name: a, hosts: 1, ports: 2}, {name: b, hosts: 1, ports: 2}], cables: [[a, b]], lfts: %q}\n", path) +
		"traffic: [{from: 0, to: 1}]\n"
	mustLoad(t, text)
	mustLoad(t, text+controlOn, "congestion_control.sls=1")
	_, err := load(text + controlOn)
	assert.ErrorContains(t, err, "which congestion notifications need")
}

func TestCongestionControlDefaults(t *testing.T) {
	c := mustLoad(t, controlOn).Congestion
	assert.Equal(t, sim.Marking{Threshold: 32 * units.KiB, Victims: true}, c.Marking(1, 4096, true))
	assert.False(t, c.Marking(1, 4096, false).Victims)
	require.Len(t, c.Table, 128)
	for i, d := range c.Table[1:] {
		assert.Greater(t, c.Interval(i+1), c.Interval(i))
		assert.LessOrEqual(t, d.Multiplier, 16383)
	}
	for index, share := range map[int]float64{0: 1, 1: 0.89, 8: 0.5, 24: 0.25, 32: 0.167, 64: 0.027, 96: 0.004, 127: 0.0006} {
		assert.InEpsilon(t, share, 1/c.Interval(index), 0.03, index)
	}
	first := mustLoad(t, controlOn, "version=1")
	for index := range c.Table {
		assert.InDelta(t, c.Interval(index), first.Congestion.Interval(index), 0, "version 1 has the same rates")
	}
	assert.NotRegexp(t, "table_sets|least_step", filledIn(t, first))
}

func TestTheDefaultTimerOutlastsTwoPacketsOfEachConnectionToAHost(t *testing.T) {
	// A full packet takes 0.08 units of the timer at NDR, and 1 at QDR.
	for text, want := range map[string]int{
		"traffic: [{}]":                                                                         10,
		"traffic: [{pattern: permutation}]":                                                     3,
		"traffic: [{pattern: incast, from: 1-16}]":                                              3,
		"traffic: [{pattern: incast, from: 1-50}]":                                              8,
		"traffic: [{pattern: incast, from: 2-51, to: 0-1, qps: 4}]":                             16,
		"traffic: [{from: 1-50, to: 0}, {from: 1-50, to: 0, sl: 1}, {from: 1-50, to: 63}]":      16,
		"traffic: [{op: rdma-read, from: 0, to: 1-50}]":                                         8,
		"traffic: [{pattern: incast, qps: 1024}]":                                               164,
		"traffic: [{pattern: incast, from: 1-50}]\nlinks: [{hosts: 0, host: {drain: 100Gb/s}}]": 32,
		"traffic: [{pattern: shift}]\nchip: {preset: qdr36}":                                    32,
		"traffic: [{}]\nchip: {preset: qdr36}":                                                  72,
	} {
		assert.Equal(t, want, mustLoad(t, controlOn+text).Congestion.Timer, text)
	}
	assert.Equal(t, 40, mustLoad(t, controlOn, "congestion_control.ccti_timer=500 packets").Congestion.Timer)
}

func TestTheDefaultThresholdIsHalfOfASmallBuffer(t *testing.T) {
	for buffer, want := range map[string]int{
		"{per_vl: 1MiB}": 8, "{per_vl: 64KiB}": 8, "{per_vl: 32KiB}": 12, "{per_vl: 8KiB}": 13, "{per_vl: 8KiB, shared: 128KiB}": 8,
	} {
		assert.Equal(t, want, mustLoad(t, controlOn, "chip.buffer="+buffer).Congestion.Threshold, buffer)
	}
	for _, mtu := range []units.Bytes{256, 512, 1024, 2048} {
		assert.Equal(t, 8*mtu, mustLoad(t, controlOn, fmt.Sprint("chip.mtu=", mtu)).Congestion.Marking(1, mtu, true).Threshold)
	}
}
