package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestTheVerdictNamesTheCause(t *testing.T) {
	t.Parallel()
	const (
		flow   = "traffic: [{from: 0, to: 1}], "
		far    = "link: {length: 1km, medium: fibre}"
		strict = `chip: {vlarb: {high: "0:255", low: "1:64", high_limit: 255}}, `
	)
	for _, c := range []struct {
		cause      bench.Cause
		text, says string
	}{
		{bench.CauseNone, "traffic: []", "there was none"},
		{bench.CauseNone, "traffic: [{load: 0.5}]", "the busiest wire is 5"},
		{bench.CauseNone, "traffic: [{load: 0.85}]", "longest for a busy wire"},
		{bench.CauseNone, "traffic: [{pattern: ping-pong, from: 0, to: 1}]", "Only its round trip limits traffic0"},
		{bench.CauseNone, "traffic: [{pattern: shift, load: 0.3, arrivals: constant}]", "packets do not wait in the chip."},
		{bench.CauseUnknown, flow + "run: {warmup: 0us, duration: 100ns}", "no packet arrived in the window of 100 ns"},

		{bench.CauseSenderLink, "traffic: [{pattern: shift}]", "sends 99.8% of the time"},
		{bench.CauseSenderLink, "traffic: [{pattern: shift, messages: 100}]", "host0"},
		{bench.CauseSenderLink, "traffic: [{name: a, from: 3, to: 1}, {name: b, from: 3, to: 2, sl: 1}]", "is offered 200%"},
		{bench.CauseSenderLink, "traffic: [{load: 0.6}, {load: 0.2, sl: 1}, {load: 0.2, sl: 2}, {load: 0.2, sl: 3}]", "is offered 1"},
		{bench.CauseSenderLink, "traffic: [{load: 1}], chip: {buffer: {per_vl: 1MiB}}", "own links are full"},

		{bench.CauseOversubscribed, "traffic: [{pattern: incast, to: 2}]", "port 3 (to host2) is oversubscribed: its wire is 100% full"},
		{bench.CauseOversubscribed, "traffic: [{pattern: incast, from: 1-4}], chip: {queueing: fifo}", "4 senders lack credit 75%"},
		{bench.CauseOversubscribed, "traffic: [{pattern: incast, messages: 200, start: 1ms}]", "port 1 "},
		{bench.CauseOversubscribed, "traffic: [{pattern: incast, from: 1-2, load: 0.515, arrivals: constant}], chip: {buffer: {per_vl: 8MiB}}", "port 1 "},
		{bench.CauseOversubscribed, "traffic: [{pattern: hotspot, hot: 5, load: 0.8}], chip: {queueing: fifo}", "port 6 "},
		{bench.CauseOversubscribed, flow + "links: [{hosts: 1, speed: HDR}]", "a sender lacks credit 50%"},
		{
			bench.CauseOversubscribed, "traffic: [{pattern: incast, from: 1-4}, {name: bystander, from: 1, to: 7, load: 0.5, arrivals: constant}]",
			", and bystander gets ",
		},
		{
			bench.CauseOversubscribed, `chip: {vlarb: {low: "0:64,1:192"}}, traffic: [{name: a, from: 0, to: 2}, {name: b, from: 1, to: 2, sl: 1}]`,
			"VL 0, which has 25% of it",
		},

		{bench.CauseOutputContention, "traffic: [{load: 1, size: 256KiB}]", "holds back their senders"},
		{bench.CauseOutputContention, "traffic: [{load: 1}], chip: {buffer: {per_vl: 32KiB}}", "holds back their senders"},
		{bench.CauseHeadOfLine, "traffic: [{load: 1}], chip: {queueing: fifo, datapath: 50B}", "gets 6"},
		{bench.CauseHeadOfLine, "traffic: [{load: 1}], chip: {queueing: fifo, datapath: 50B, buffer: {per_vl: 64MiB}}", "gets 6"},
		{bench.CauseCrossbar, "traffic: [{pattern: shift}], chip: {datapath: 25B}", "datapath has 50% of the link's rate"},
		{bench.CauseCrossbar, "traffic: [{load: 1}], chip: {datapath: 50B}", "for the crossbar while"},
		{bench.CauseCrossbar, "traffic: [{pattern: multicast, from: 0}], chip: {multicast: serial}", "7 copies"},
		{bench.CauseCrossbar, "traffic: [{pattern: shift, size: 40}], run: {duration: 10us}", "66 B takes whole cycles, 2.00 ns against 1.36 ns"},
		{bench.CauseMulticastReads, "traffic: [{pattern: multicast, from: 0}, {from: 1-7, to: 1-7, load: 0.3, sl: 1}]", "on the paths of host0"},

		{bench.CauseCreditLoop, flow + far, "for 88% of the time while its input buffer is 1.2% full on average; the 64 KiB buffer binds"},
		{bench.CauseCreditLoop, flow + "link: {length: 100m, medium: fibre}", "the 64 KiB buffer binds"},
		{bench.CauseCreditLoop, flow + far + ", chip: {buffer: {per_vl: 256KiB}}", "the 2048-block limit of 128 KiB binds"},
		{bench.CauseCreditLoop, "traffic: [{from: 0, to: 1, messages: 500}], " + far, "buffer binds"},
		{bench.CauseCreditLoop, "traffic: [{load: 1}], chip: {buffer: {per_vl: 8KiB}}", "the 8 KiB buffer binds"},
		{bench.CauseCreditLoop, "traffic: [{pattern: shift}], links: [{hosts: 6, length: 1km, medium: fibre}]", "host6"},

		{bench.CauseReceiver, flow + "host: {drain: 100Gb/s}", "host1 drains slowly, at 100 Gb/s"},
		{bench.CauseReceiver, "traffic: [{load: 0.5}], chip: {queueing: fifo}, links: [{hosts: 4, host: {drain: 50Gb/s}}]", "host4 drains slowly"},
		{bench.CauseReceiver, flow + "host: {drain: 380Gb/s}", "drains slowly"},
		{bench.CauseReceiver, flow + "host: {drain: 200Gb/s}, link: {length: 170m, medium: fibre}", "drains slowly"},
		{bench.CauseReceiver, flow + "host: {buffer: 8KiB, drain: 390Gb/s}", "is short of credit (the 8 KiB buffer binds)"},
		{bench.CauseReceiver, flow + "links: [{hosts: 1, length: 1km, medium: fibre}]", "2048-block limit"},

		{bench.CauseVLArbitration, strict + "traffic: [{name: a, from: 0, to: 2}, {name: b, from: 1, to: 2, sl: 1}]", "VL 1 at port 3"},
		{bench.CauseVLArbitration, strict + "traffic: [{name: a, from: 0, to: 2}, {name: b, from: 0, to: 3, sl: 1}]", "VL 1 at host0"},
		{bench.CauseDrops, "traffic: [{load: 0.3}], chip: {sl2vl: [15]}", "(100%), the commonest reason being vl-mapping"},
		{bench.CauseDrops, "traffic: [{pattern: incast, op: smp, load: 0.5}], run: {duration: 10us}", "vl15-full"},
	} {
		r := benchtest.Unchecked(t, "{"+c.text+"}")
		assert.Equal(t, c.cause, r.BottleneckCause, "%s\n%s", c.text, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, c.says, c.text)
		assert.True(t, strings.HasSuffix(r.Bottleneck, ".") && !strings.Contains(r.Bottleneck, ". "), "one sentence: %s", r.Bottleneck)
	}
}

func TestTheVerdictQuotesTheChipsWaits(t *testing.T) {
	r := benchtest.Measured(t, "{traffic: [{load: 1}], chip: {queueing: fifo, datapath: 50B}}")
	assert.Contains(t, r.Bottleneck, fmt.Sprintf("packets spend %.2f µs of their %.2f µs", r.Wait.HeadOfLine/1000, r.Wait.Total()/1000))
}
