package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestTheVerdictOnCollectives(t *testing.T) {
	const (
		job    = "collectives: [{name: a, hosts: 0-3, size: 256KiB}]"
		late   = "collectives: [{name: a, hosts: 0-3, size: 256KiB, stragglers: {hosts: 3, delay: 20us}}]"
		victim = "traffic: [{name: v, from: 0, to: 5, load: 0.02, size: 128B}], "
	)
	for _, c := range []struct {
		cause      bench.Cause
		text, says string
	}{
		{bench.CauseSenderLink, job, "The links' rate bounds a"},
		{bench.CauseSenderLink, "collectives: [{hosts: 0-3, algorithm: ring}]", "The links' rate"},
		{bench.CauseEngineWidth, job + ", chip: {sharp: {width: 16B}}", "at 16 B a cycle"},
		{bench.CauseEngineSlots, job + ", chip: {sharp: {memory: 256KiB}}", "have 1 slot,"},
		{bench.CauseEngineSlots, "collectives: [{hosts: 0-3, size: 64KiB, algorithm: sharp-llt}], chip: {sharp: {outstanding: 4}}", "have 4 slots"},
		{bench.CauseLatency, "collectives: [{op: barrier}]", "depth 1"},
		{bench.CauseLatency, "collectives: [{hosts: 0-7, size: 64B, algorithm: ring}]", "14 steps"},
		{bench.CauseStraggler, late, "host3 starts 20.0 µs late"},
		{bench.CauseTreeWait, "collectives: [{hosts: 0-3}, {name: b, hosts: 0-3, size: 16KiB}]", "bounds b"},
		{bench.CauseCreditLoop, job + ", link: {length: 500m, medium: fibre}", "the 64 KiB buffer binds"},
		{bench.CauseReceiver, job + ", host: {drain: 50Gb/s}", "lacks credit on VL 1"},
		{bench.CauseSharedLink, "collectives: [{hosts: 0-3, algorithm: ring}, {hosts: 0-3, algorithm: ring}]", "A shared or slower link"},
		{bench.CauseUnfinished, job + ", run: {warmup: 0us, duration: 2us}", "Collective a did not finish"},
		{bench.CauseSenderLink, "collectives: [{name: a, hosts: 0-3, corrupt: 1}]", "The result of a is wrong"},

		{bench.CauseEngineBackPressure, victim + late, "that v shares: its 16 slots per port fill up, as host3"},
		{bench.CauseEngineBackPressure, victim + job + ", chip: {sharp: {width: 8B}}", "fill up, and host0"},
		{bench.CauseStraggler, victim + late + ", chip: {sharp: {memory: 32MiB}}", "Nothing limits the traffic"},
		{bench.CauseOversubscribed, "traffic: [{pattern: incast, from: 0-3, to: 5}], " + job, "port 6 "},
	} {
		t.Run(c.text, func(t *testing.T) {
			s, err := bench.Parse("verdict", []byte("{"+c.text+"}"))
			require.NoError(t, err)
			s, err = s.With("host.adapter=ideal") // so that the network is what bounds them
			require.NoError(t, err)
			r, err := bench.Run(t.Context(), s, bench.Options{Check: true})
			require.NoError(t, err)
			assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
			assert.Contains(t, r.Bottleneck, c.says)
		})
	}
}
