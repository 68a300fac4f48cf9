package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

// packetsPerMicrosecond returns what each sender of a run's first entry gets delivered in a window of 10us.
func packetsPerMicrosecond(r *bench.Result, senders float64) float64 {
	return float64(r.Traffic[0].Packets) / senders / 10
}

func TestShortPacketsKeepTheirLinksSpacing(t *testing.T) {
	const text = "{chip: {preset: %s, ports: 2, datapath: 64B, clock: 2GHz}, %s traffic: [{pattern: shift, size: 8B}], run: {duration: 10us, warmup: 2us}}"
	for _, c := range []struct {
		preset, keys string
		want         float64 // bytes in a microsecond, over the wire bytes of a packet
	}{
		{"edr36", "", 12500.0 / 64},
		{"hdr40", "", 25000.0 / 64},
		{"ndr64", "", 50000.0 / 48},
		{"ndr64", "link: {speed: EDR},", 12500.0 / 64},
		{"ndr64", "link: {speed: HDR, width: 2x},", 12500.0 / 64},
		{"edr36", "link: {packet_spacing: 100B},", 12500.0 / 100},
	} {
		r := simulate(t, text, c.preset, c.keys)
		// Credit updates go in the idles, but one that falls due near their end outlasts them.
		got := packetsPerMicrosecond(r, 2)
		assert.LessOrEqual(t, got, c.want+0.1, "%s %s", c.preset, c.keys)
		assert.Greater(t, got, 0.995*c.want, "%s %s", c.preset, c.keys)
		assert.InDelta(t, got/c.want, r.Traffic[0].Throughput, 1e-9, "%s %s", c.preset, c.keys)
		assert.EqualValues(t, "ok", r.Status, "%s %s", c.preset, c.keys)
	}
	for _, keys := range []string{"version: 1,", "link: {packet_spacing: none},"} {
		assert.InEpsilon(t, 12500/36.5, packetsPerMicrosecond(simulate(t, text, "edr36", keys), 2), 0.002, keys) // 8 bytes of update for 16 packets
	}
}

func TestLoadCountsIdles(t *testing.T) {
	const text = "{chip: {preset: edr36, ports: 2}, traffic: [{from: 0, to: 1, load: 0.5, arrivals: constant, %s}], run: {duration: 10us, warmup: 2us}}"
	for keys, messagesPerMicrosecond := range map[string]float64{
		"size: 0B":                   6250.0 / 64,
		"size: 4100B":                6250.0 / (4124 + 64),
		"size: 8B, op: rdma-write":   6250.0 / 64,
		"size: 100B, op: rdma-write": 6250.0 / 144,
	} {
		e := simulate(t, text, keys).Traffic[0]
		assert.InDelta(t, 10*messagesPerMicrosecond, e.MessagesCompleted, 1, keys)
		assert.InDelta(t, 0.5, e.Throughput, 0.5/(10*messagesPerMicrosecond), keys)
	}
}

// The two links have one rate, and the packets fill 80% of the first.
func TestALinkWithAWiderSpacingIsTheBottleneck(t *testing.T) {
	r := simulate(t, `
chip: {ports: 2}
link: {width: 1x}
links: [{hosts: 1, speed: EDR, width: 4x}]
traffic: [{from: 0, to: 1, size: 8B, load: 0.8}]
run: {duration: 20us, warmup: 2us}`)
	assert.EqualValues(t, "saturated", r.Status)
	assert.InDelta(t, 0.75, r.Traffic[0].Throughput, 0.002)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "(to host1) is oversubscribed")
}
