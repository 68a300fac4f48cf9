package analysis_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const reliableRing = "{chip: {ports: 8}, host: {adapter: ideal}, reliable: {timeout: 20us}, collectives: [{name: a, hosts: 0-3, size: 256KiB, algorithm: ring}]}"

func TestACollectiveWhoseConnectionFailsIsFailed(t *testing.T) {
	for _, traffic := range []string{"traffic=[]", "traffic=[{from: 4, to: 5, load: 0.01}]"} {
		r := benchtest.Measured(t, reliableRing, "events=[{at: 1us, link_down: 1}]", traffic)
		assert.Equal(t, bench.StatusFailed, r.Status)
		assert.Equal(t, bench.CauseConnectionFailed, r.BottleneckCause)
		assert.Regexp(t, `A failed connection: a has 2 of 4 that ran out of retries, the first from host\d to host\d at .*; it loses \d+ packets`, r.Bottleneck)
		assert.True(t, r.Collectives[0].Failed())
		assert.Contains(t, fmt.Sprint(r.Warnings), "collectives.a: 2 of 4 connections ran out of retries")
		assert.NotContains(t, fmt.Sprint(r.Bottleneck, r.Warnings), "twice")
	}
}

func TestACollectiveThatNeverTimesOutIsStuck(t *testing.T) {
	r := benchtest.Measured(t, reliableRing, "events=[{at: 1us, link_down: 1}]", "reliable.timeout=never")
	assert.Equal(t, bench.StatusDeadlock, r.Status)
	assert.Equal(t, bench.CauseOutage, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "a waits for ever for a response on 2 connections, because reliable.timeout is never")
}

func TestACollectiveThatSendsPacketsAgainSaysSo(t *testing.T) {
	clean := benchtest.Measured(t, reliableRing).Collectives[0]
	require.NotNil(t, clean.Reliable)
	assert.Zero(t, clean.RetransmittedPackets)

	r := benchtest.Measured(t, reliableRing, "link={fec: none, ber: 1e-6}")
	c := r.Collectives[0]
	assert.True(t, c.Correct)
	assert.Greater(t, c.TimeNS, 2*clean.TimeNS)
	assert.Equal(t, bench.CauseRetransmission, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, fmt.Sprintf("it sends %d packets again", c.RetransmittedPackets))
	assert.NotContains(t, fmt.Sprint(r.Warnings), "twice")

	assert.Nil(t, benchtest.Measured(t, reliableRing, "collectives.a.transport=unreliable").Collectives[0].Reliable)
}

func TestACollectivesMarksCoverTheWholeRun(t *testing.T) {
	sets := []string{"congestion_control.enabled=true", "collectives.a.size=1MiB", "links=[{hosts: 1, speed: edr}]"}
	whole := benchtest.Measured(t, reliableRing, sets...).Collectives[0]
	require.Positive(t, whole.CongestionControl.Marks)
	late := benchtest.Measured(t, reliableRing, append(sets, "run={warmup: 2ms, duration: 1us}")...).Collectives[0]
	assert.Equal(t, whole.CongestionControl.Marks, late.CongestionControl.Marks)
}
