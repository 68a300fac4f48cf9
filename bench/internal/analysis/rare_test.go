package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// These are the rules and the clauses that few scenarios reach.
func TestTheVerdictOnRareCases(t *testing.T) {
	const (
		chip     = "chip: {ports: 4}\n"
		deep     = "chip: {ports: 8, buffer: {per_vl: 8MiB}}\n"
		reliable = chip + "traffic: [{name: a, from: 0, to: 1, op: send, messages: 100}]\n"
		incast   = "traffic: [{pattern: incast, from: 4-5, to: 0, load: 0.7, messages: 1000}]\n"
	)
	for _, c := range []struct {
		cause      bench.Cause
		says, text string
	}{
		{bench.CauseOversubscribed, "Output port 1 (to host0) is oversubscribed", deep + incast},
		{bench.CauseOversubscribed, "; no link lacks credit because of it.", deep + incast + "fabric: {topology: fat-tree, hosts: 16}"},
		{bench.CauseHeadOfLine, "in the chip's queues", shortRun + "chip: {ports: 8, queueing: fifo}\n" +
			"fabric: {switches: [{name: a, hosts: 8}], adaptive: true}\ntraffic: [{load: 1}]"},
		{bench.CauseWindow, "may have 2 packets outstanding", reliable + "reliable: {window: 2}"},
		{bench.CauseConnectionFailed, "from 1.00 µs on. Stuck, but not in a credit loop", reliable +
			"reliable: {timeout: 3us, retries: 1}\nevents: [{at: 1us, host_stall: 1}]"},
		{bench.CauseOutage, "p lost a packet in the warm-up", chip + "traffic: [{name: p, pattern: ping-pong, from: 0, to: 1}]\n" +
			"events: [{at: 1us, link_down: switch0/2}, {at: 2us, link_up: switch0/2}]\nsubnet_manager: {sweep_delay: 1us}\nrun: {warmup: 20us, duration: 20us}"},
		{bench.CauseNoRoute, "from the reroute at 11.0 µs until that at 35.0 µs", shortRun + "chip: {ports: 8}\nfabric: {topology: fat-tree, hosts: 16}\n" +
			"subnet_manager: {sweep_delay: 5us}\ntraffic: [{from: 0-3, load: 0.3}]\nevents: [{at: 6us, switch_down: leaf3}, {at: 30us, switch_up: leaf3}]"},

		{bench.CauseStalledHost, "µs. A stalled host: host1", chip + "collectives: [{size: 1MiB}]\nevents: [{at: 2us, host_stall: 1}, {at: 40us, host_resume: 1}]"},
		{bench.CauseSenderLink, "shares it with collectives", chip + "collectives: [{algorithm: ring, size: 4MiB}]\ntraffic: [{pattern: shift, offset: 2, load: 0.9}]"},
		{bench.CauseUnfinished, "before its start", chip + shortRun + "collectives: [{start: 1ms}]\ntraffic: [{load: 0.1}]"},
		{bench.CauseUnfinished, "while it waited for a streaming tree", chip + shortRun + "collectives: [{size: 16MiB, start: 1us}, {size: 16MiB}]"},
		{bench.CauseStraggler, "Skew bounds", chip + "collectives: [{size: 1KiB, skew: 20us}]"},
	} {
		r := benchtest.Written(t, c.text, bench.Options{Check: true})
		assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, c.says)
	}
}
