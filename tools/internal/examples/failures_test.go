package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

func init() {
	lossOf := func(times float64) func(*testing.T, *bench.Result, *bench.Result) {
		return func(t *testing.T, base, r *bench.Result) {
			assert.InDelta(t, times, float64(r.Packets.Dropped)/float64(base.Packets.Dropped), 0.1+times/10)
		}
	}
	promised["failure"] = claims{
		lookFor: func(t *testing.T, r *bench.Result) {
			assert.Equal(t, []float64{30_000, 60_000}, []float64{r.Events[1].AtNS, r.Events[3].AtNS})
			work := r.Timeline.Traffic[0]
			lost := float64(work.DroppedPackets[2] + work.DroppedPackets[3])
			assert.InDelta(t, 0.22, lost/(lost+float64(work.Packets[2]+work.Packets[3])), 0.04)
			assert.Equal(t, make([]int64, 35), work.DroppedPackets[5:])
		},
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"fabric.adaptive=true":                                     lossOf(0),
			"subnet_manager.master=spine0":                             lossOf(1.5),
			"subnet_manager.master=spine0 subnet_manager.standby=none": lossOf(4),
		},
	}
	promised["adaptive"] = claims{
		lookFor: func(t *testing.T, r *bench.Result) { assert.Greater(t, r.Traffic[0].Throughput, 0.9) },
		try: map[string]func(*testing.T, *bench.Result, *bench.Result){
			"fabric.adaptive=false":    firstEntryGets(0.5, 0.8),
			"fabric.adaptive_sls=1-15": firstEntryGets(0.5, 0.8),
		},
	}
}
