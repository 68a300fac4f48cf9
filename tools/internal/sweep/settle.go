package sweep

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ibchip/ibchip/bench"
)

const (
	// A figure has drifted if leaving out the start of the window moves it by more than this share,
	throughputTolerance = 0.01
	latencyTolerance    = 0.05
	// and that start is this many standard errors from the rest.
	deviations = 5
	// fewestSlices is the shortest series whose noise can be told from its trend.
	fewestSlices = 8
)

// unsettled says why an entry's figures depend on the length of the run, or returns "".
func unsettled(seeds []*outcome, entry int) string {
	if len(seeds[0].Trend.Totals) == 0 {
		return "" // finite work is measured whole
	}
	var bytes, latency []float64
	var before bench.Deliveries
	for slice := range seeds[0].Trend.Totals {
		var now bench.Deliveries
		for _, o := range seeds {
			total := o.Trend.Totals[slice][entry]
			now.Packets += total.Packets
			now.Bytes += total.Bytes
			now.Messages += total.Messages
			now.LatencyNS += total.LatencyNS
		}
		bytes = append(bytes, float64(now.Bytes-before.Bytes))
		if messages := now.Messages - before.Messages; messages > 0 {
			latency = append(latency, (now.LatencyNS-before.LatencyNS)/float64(messages))
		}
		before = now
	}
	// Even a steady stream puts one packet more in some slices than in others.
	grain := float64(before.Bytes) / float64(max(before.Packets, 1)) * float64(len(seeds)) / 2
	switch {
	case len(latency) < fewestSlices:
		return "too few messages arrived to tell whether it had settled; lengthen run.duration"
	case drifts(bytes, throughputTolerance, grain):
		return "throughput was still changing; lengthen run.warmup"
	case drifts(latency, latencyTolerance, 0):
		return "latency was still changing; lengthen run.warmup, unless it is offered more than it can carry"
	}
	return ""
}

// drifts compares each head of a series, up to half of it, with the rest. Noise is
// taken from the steps of the second half, which a trend hardly inflates, and is at least grain.
func drifts(series []float64, tolerance, grain float64) bool {
	half := len(series) / 2
	var squares float64
	for i := half + 1; i < len(series); i++ {
		step := series[i] - series[i-1]
		squares += step * step
	}
	noise := max(math.Sqrt(squares/2/float64(len(series)-half-1)), grain)
	whole := stat.Mean(series, nil)
	for cut := 1; cut <= half; cut++ {
		head, rest := stat.Mean(series[:cut], nil), stat.Mean(series[cut:], nil)
		standardError := noise * math.Sqrt(1/float64(cut)+1/float64(len(series)-cut))
		if math.Abs(whole-rest) > tolerance*rest && math.Abs(head-rest) > deviations*standardError {
			return true
		}
	}
	return false
}
