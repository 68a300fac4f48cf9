package measure_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
)

func TestWhatKeepsUpIsNeverSaturated(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(5)
	const short = "run: {warmup: 0us, duration: 20us}"
	for _, text := range []string{
		"traffic: [{load: 0.0002}]",
		"traffic: [{load: 0.3, size: 256KiB, qps: 4}], " + short,
		"traffic: [{load: 0.8}], " + short,
		"traffic: [{load: 0.2, size: {64: 1000, 1MiB: 1}}], " + short,
		"traffic: [{from: 0, to: 1, load: 0.2, arrivals: bursty, burst_messages: 50}], " + short,
		"traffic: [{pattern: shift, load: 0.9, arrivals: constant, start: 19us}], " + short,
		"traffic: [{pattern: shift, start: 19.9us}], " + short,
		"traffic: [{pattern: shift, size: 1GiB}], " + short,
		"traffic: [{pattern: incast, load: 0.9, period: 19us, burst: 1us}], " + short,
		"traffic: [{load: 0.05}], link: {length: 1km, medium: fibre}, " + short,
		"traffic: [{load: 0.01}], link: {length: 1km, medium: fibre}, run: {warmup: 20us, duration: 3us}",
		"traffic: [{load: 0.1, size: 512}], link: {speed: SDR, width: 1x}, " + short,
		"traffic: [{pattern: ping-pong, load: 0.9}], " + short,
		"traffic: [{pattern: multicast, from: 0, load: 0.1}], " + short,
		"traffic: [{pattern: incast, stop: 2us}], " + short,
		"traffic: [{pattern: incast, load: 0.9, messages: 100}]",
	} {
		for seed := range 12 {
			if !sampled() {
				continue
			}
			r := benchtest.Unchecked(t, "{"+text+"}", fmt.Sprint("run.seed=", seed))
			assert.Equal(t, bench.StatusOK, r.Status, "%s, seed %d", text, seed)
		}
	}
}

func TestOverloadIsSaturated(t *testing.T) {
	for _, text := range []string{
		"traffic: [{pattern: incast, from: 1-2, load: 0.58}]",
		"traffic: [{pattern: incast, from: 1-2, load: 0.58}], chip: {buffer: {per_vl: 64MiB}}",
		"traffic: [{pattern: incast, size: 1GiB}]",
		"traffic: [{pattern: incast, load: 0.3, arrivals: bursty}]",
		"traffic: [{pattern: incast, load: 0.9, period: 10us, burst: 4us}]",
		"traffic: [{pattern: incast, load: 0.5, messages: 100000}], run: {duration: 100us}",
		"traffic: [{from: 0, to: 1}], host: {drain: 380Gb/s}",
		"chip: {multicast: serial}, traffic: [{pattern: multicast, from: 0, load: 0.4}]",
		"traffic: [{name: a, from: 0, to: 1, load: 0.6}, {name: b, from: 0, to: 2, load: 0.6}]",
	} {
		for seed := range 3 {
			r := benchtest.Unchecked(t, "{"+text+"}", fmt.Sprint("run.seed=", seed))
			assert.Equal(t, bench.StatusSaturated, r.Status, "%s, seed %d", text, seed)
		}
	}
}

func TestAnEntryThatGetsNothingIsSaturated(t *testing.T) {
	for _, keys := range []string{"messages: 1, start: 1us", "pattern: ping-pong, start: 1us"} {
		r := benchtest.Measured(t, `
chip: {vlarb: {high: "0:255", low: "1:1", high_limit: 255}}
run: {duration: 50us}
traffic: [{name: hog, from: 0, to: 2}, {name: probe, from: 1, to: 2, sl: 1, size: 8, `+keys+`}]`)
		assert.False(t, r.Traffic[0].Saturated, keys)
		assert.True(t, r.Traffic[1].Saturated, keys)
		assert.Zero(t, r.Traffic[1].DeliveredShare, keys)
		assert.Equal(t, bench.CauseVLArbitration, r.BottleneckCause, r.Bottleneck)
	}
}

func TestAStandingQueueIsNoExcuseForABacklog(t *testing.T) {
	r := benchtest.Measured(t, "traffic: [{pattern: incast, load: 0.8, period: 10us, burst: 2us}]",
		"chip.ports=16", "run.warmup=20us", "run.duration=60us")
	assert.Equal(t, bench.StatusSaturated, r.Status)
}
