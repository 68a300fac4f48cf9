package sweep

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	// A figure has drifted if leaving out the start of the window moves it by more than this share,
	throughputTolerance = 0.01
	latencyTolerance    = 0.05
	// and that start is this many standard errors from the rest.
	deviations = 5
	// fewestSlices is the shortest series whose noise can be told from its trend.
	fewestSlices = 8
	// mostSlices is the longest series; a finer timeline's slices are joined.
	mostSlices = 20
)

// unsettled says why an entry's figures depend on the length of the run, or returns "".
func unsettled(seeds []*outcome, entry int) string {
	if seeds[0].Timeline == nil {
		return ""
	}
	count := len(seeds[0].Timeline.EndsNS)
	joined := (count + mostSlices - 1) / mostSlices
	var throughput, latency []float64
	var total, packets float64
	for first := 0; first+joined <= count; first += joined {
		var rate, messages, waited float64
		for _, o := range seeds {
			t := &o.Timeline.Traffic[entry]
			for i := first; i < first+joined; i++ {
				rate, packets = rate+t.Throughput[i], packets+float64(t.Packets[i])
				messages, waited = messages+float64(t.Messages[i]), waited+t.LatencyNS[i]*float64(t.Messages[i])
			}
		}
		if throughput, total = append(throughput, rate), total+rate; messages > 0 {
			latency = append(latency, waited/messages)
		}
	}
	// Even a steady stream puts one packet more in some slices than in others.
	grain := total / max(packets, 1) * float64(len(seeds)) / 2
	switch {
	case count < fewestSlices:
		return "the timeline has too few slices to tell whether it had settled; lengthen run.duration, or shorten run.interval"
	case len(latency) < fewestSlices:
		return "too few messages arrived to tell whether it had settled; lengthen run.duration"
	case seeds[0].Eventful:
		return "events lie in the window, so its figures mix the times before and after them"
	case drifts(throughput, throughputTolerance, grain):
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
