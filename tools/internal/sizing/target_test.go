package sizing_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

func TestTargetsMayBeSpeltAsResultsAndKeysAre(t *testing.T) {
	s, err := bench.Parse("test", []byte(shift))
	require.NoError(t, err)
	for _, text := range []string{"bulk.p99.9<=2us", "bulk.latency_ns.p999<=2000", "traffic.bulk.p999<=2us"} {
		target, err := sizing.ParseTarget(text)
		require.NoError(t, err)
		plan, err := sizing.NewPlan(s, sizing.Question{Knobs: []string{sizing.DefaultKnob}, Minimise: sizing.SRAM, Seeds: 1, Targets: []sizing.Target{target}})
		require.NoError(t, err)
		got := plan.Targets[0]
		assert.Equal(t, "bulk latency_ns.p999", got.Entry+" "+got.Figure, text)
		assert.InDelta(t, 2000, got.Bound, 0, text)
	}
	_, err = sizing.ParseTarget("p99<=2")
	assert.ErrorContains(t, err, "has no unit")
}

func TestStarvingAFlowDoesNotMeetALatencyTarget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(path, []byte("start_us,src,dst,size\n0,0,1,128KiB\n0,2,0,64\n"), 0o600))
	sets := []string{"link.length=2m", "traffic=[{flows: " + strconv.Quote(path) + "}]", "run.warmup=0"}
	_, whole := ask(t.Context(), t, 1, sizing.DefaultKnob, "completion_ns.p99<=4us", append(sets, "run.duration=until-done")...)
	require.Equal(t, sizing.Met, whole.Status)
	require.Greater(t, *whole.Bytes, whole.Step)
	for _, target := range []string{"p99<=4us", "completion_ns.p99<=4us"} {
		_, cut := ask(t.Context(), t, 1, sizing.DefaultKnob, target, append(sets, "run.duration=4us")...)
		require.Equal(t, sizing.Met, cut.Status)
		assert.Equal(t, *whole.Bytes, *cut.Bytes, target)
	}
}

func TestAPendingMessageCountsAmongFewSamples(t *testing.T) {
	_, a := ask(t.Context(), t, 1, sizing.DefaultKnob, "p99<=3us", "link.length=2m", "run={warmup: 0, duration: 4us}",
		"traffic=[{pattern: shift, from: 0, messages: 8, qps: 8, size: {1MiB: 1, 64B: 1}}]")
	assert.Equal(t, sizing.Unreachable, a.Status)
}
