package golden

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const roaming = `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2, adaptive: true}
traffic: [{from: 0-1, to: 7, messages: 12, size: 1KiB}]`

func TestIgnoringTimingLetsAdaptivePacketsTakeAnyOfferedWay(t *testing.T) {
	expected, _ := recorded(t, "a.trace", roaming)
	got, text := recorded(t, "b.trace", roaming, "run.seed=2", "chip.pipeline=90")
	n, err := DiffIgnoringTiming(t.Context(), expected, got)
	require.NoError(t, err)
	assert.EqualValues(t, 24, n)

	for want, edit := range map[string][2]string{
		"the tables do not offer": {`(leaf0) [34] (0 transmit host0:3 )`, "$1 2 $2"},
		"without a match":         {`(leaf3 2 0 transmit host0):3 `, "$1:33 "},
		"psn is 9, not 3":         {`(leaf3 2 0 transmit host0:3 .*psn)=3`, "$1=9"},
	} {
		_, err := DiffIgnoringTiming(t.Context(), expected, saved(t, regexp.MustCompile(edit[0]).ReplaceAllString(text, edit[1])))
		_, mismatch := errors.AsType[*Mismatch](err)
		assert.True(t, mismatch, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestIgnoringTimingDoesNotJudgeWhatLossesExplain(t *testing.T) {
	const outage = `
chip: {ports: 2}
traffic: [{from: 0, to: 1, messages: 12}]
events: [{at: 500ns, link_down: host1}]`
	expected, text := recorded(t, "a.trace", outage)
	got, other := recorded(t, "b.trace", outage, "chip.pipeline=300")
	_, err := DiffIgnoringTiming(t.Context(), expected, expected)
	require.NoError(t, err)

	bare := func(text string) string {
		return saved(t, "ibchip-trace 1\n"+text[strings.Index(text, "cycle node port"):])
	}
	for want, pair := range map[string][2]string{"with outages": {expected, got}, "with lost packets": {bare(text), bare(other)}} {
		_, err = DiffIgnoringTiming(t.Context(), pair[0], pair[1])
		_, mismatch := errors.AsType[*Mismatch](err)
		assert.False(t, mismatch)
		assert.ErrorContains(t, err, want)
	}
}

func TestIgnoringTimingTakesTheModelsSilenceForZero(t *testing.T) {
	expected, text := recorded(t, "a.trace", twoPackets, "traffic.traffic0.op=send")
	_, err := DiffIgnoringTiming(t.Context(), expected, saved(t, strings.ReplaceAll(text, " ackreq=1", "")))
	assert.ErrorContains(t, err, "ackreq is 0, not 1")
}
