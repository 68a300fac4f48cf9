package result

// Latency sums up a distribution of times, in nanoseconds. With no samples
// every figure is 0.
type Latency struct {
	Min     float64 `json:"min"`
	Mean    float64 `json:"mean"`
	P50     float64 `json:"p50"`
	P99     float64 `json:"p99"`
	P999    float64 `json:"p999"`
	Max     float64 `json:"max"`
	Samples int64   `json:"samples"`
	// TooFewSamples lists the keys of the percentiles that Supports rejects.
	TooFewSamples []string `json:"too_few_samples"`
}

// Supports reports whether there are enough samples for a percentile such as
// 99.9: at least ten must lie above it.
func (l Latency) Supports(percentile float64) bool {
	const above, rounding = 10, 1e-9
	return float64(l.Samples)*(100-percentile)/100 >= above-rounding
}

// MessageLatency is the latency of messages. Min, Mean and Samples are of those that arrived.
// The percentiles and Max also count those that are pending, at their age.
type MessageLatency struct {
	Latency
	OldestPending float64 `json:"oldest_pending"`
	// CountingLost is nil unless messages were lost. It then has the percentiles, by key, if those
	// count as the slowest. It lacks a percentile that falls on a lost message.
	CountingLost map[string]float64 `json:"counting_lost,omitzero"`
}

// Intervals has half the width of the 95% confidence interval of an entry's main figures.
type Intervals struct {
	Throughput  float64 `json:"throughput"`
	GoodputGbps float64 `json:"goodput_gbps"`
	// Latency is nil if there are no samples, or if the backlog and with it the latency keep growing.
	Latency        *LatencyIntervals `json:"latency_ns,omitempty"`
	NetworkLatency *MeanInterval     `json:"network_latency_ns,omitempty"`
}

// MeanInterval is the part of Intervals for a mean time.
type MeanInterval struct {
	Mean float64 `json:"mean"`
}

// LatencyIntervals is the part of Intervals for the latency of messages.
type LatencyIntervals struct {
	Mean float64 `json:"mean"`
	P99  float64 `json:"p99"`
}
