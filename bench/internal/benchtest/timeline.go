package benchtest

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
)

// CheckTimeline compares the slices with the window's figures, which are measured apart.
func CheckTimeline(t *testing.T, r *bench.Result) {
	t.Helper()
	for i, e := range r.Timeline.Traffic {
		var area float64
		var packets, dropped int64
		from := r.Window.StartNS
		for k, end := range r.Timeline.EndsNS {
			area, from = area+e.Throughput[k]*(end-from), end
			packets, dropped = packets+e.Packets[k], dropped+e.DroppedPackets[k]
		}
		start, stop := activeTime(t, r, i)
		active := min(from, stop) - max(r.Window.StartNS, start)
		if w := r.Traffic[i]; math.Abs(area/active-w.Throughput) > 1e-9 || packets != w.Packets || dropped != w.DroppedPackets {
			t.Errorf("%s: the slices add up to %g, %d and %d, and the window has %g, %d and %d",
				e.Name, area/active, packets, dropped, w.Throughput, w.Packets, w.DroppedPackets)
		}
	}
}

// activeTime returns when an entry starts and stops, if it is finite work, or else all of time.
func activeTime(t *testing.T, r *bench.Result, entry int) (startNS, stopNS float64) {
	t.Helper()
	var s struct {
		Traffic []struct {
			Start, Stop string
			Messages    json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal(r.Scenario, &s))
	e := s.Traffic[entry]
	start, err := quantity.ParseDuration(e.Start)
	require.NoError(t, err)
	if stop, err := quantity.ParseDuration(e.Stop); err == nil {
		return start.Nanoseconds(), stop.Nanoseconds()
	}
	if string(e.Messages) == `"unlimited"` {
		start = 0
	}
	return start.Nanoseconds(), math.Inf(1)
}
