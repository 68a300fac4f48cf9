package perfetto

import (
	"bytes"
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func TestTheTimelineHasEveryOperationAndNoTrackOverlaps(t *testing.T) {
	const name = "a\"\\</script>\u2028é"
	s, err := bench.Parse("test", []byte(`{chip: {ports: 8}, host: {adapter: ideal}, workloads: [{start: 7us,
  llm: {layers: 4, hidden: 128, sequence: 64, microbatches: 3, data: 2, tensor: 2, pipeline: 2, tflops: 10}}]}`))
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{Operations: true})
	require.NoError(t, err)
	w := &r.Workloads[0]
	w.Name = name
	var out bytes.Buffer
	require.NoError(t, Write(&out, r.Workloads))
	var file struct{ TraceEvents []event }
	require.NoError(t, json.Unmarshal(out.Bytes(), &file))

	ns := func(micros float64) int64 { return int64(math.Round(1000 * micros)) }
	last, byCategory, arrows, named := map[track]event{}, map[string]int64{}, map[int][]event{}, map[track]string{}
	slices := map[track][]event{}
	for _, e := range file.TraceEvents {
		switch on := (track{e.Process, e.Thread}); e.Phase {
		case "M":
			named[on] = e.Args.Name
		case "X":
			require.Contains(t, named, on)
			if before, found := last[on]; found {
				require.GreaterOrEqual(t, ns(e.At), ns(before.At)+ns(*before.Length), "on %s", named[on])
			}
			last[on], slices[on] = e, append(slices[on], e)
			byCategory[e.Category]++
		default:
			arrows[e.ID] = append(arrows[e.ID], e)
		}
	}
	assert.Equal(t, name+" rank 7 (host 7)", named[track{9, 0}])
	for _, l := range w.Labels {
		assert.Equal(t, l.Operations, byCategory[l.Label], l.Label)
	}
	assert.Len(t, w.CriticalPath.Stretches, int(byCategory["critical"]))
	path := slices[track{1, firstThread + 1}]
	assert.InDelta(t, 7, path[0].At, 0)
	assert.InDelta(t, 7+w.TimeNS/1000, path[len(path)-1].At+*path[len(path)-1].Length, 0.001)

	require.NotEmpty(t, arrows)
	for _, ends := range arrows {
		require.Len(t, ends, 2)
		assert.Equal(t, "sf", ends[0].Phase+ends[1].Phase)
		assert.Less(t, ends[0].At, ends[1].At)
		assert.NotEqual(t, ends[0].Process, ends[1].Process)
		assert.Equal(t, "critical path", named[track{ends[1].Process, ends[1].Thread}])
	}
}
