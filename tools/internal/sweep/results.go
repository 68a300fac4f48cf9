// Package sweep runs a scenario over a cross product of values, in a folder that
// keeps every finished run. docs/reference/sweeps.md describes its files.
package sweep

import (
	"encoding/json"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// Version is the format of a sweep's folder and of its results.json.
const Version = 1

// Results is results.json. No number is NaN or infinite.
type Results struct {
	Version        int             `json:"version"`
	TimingRevision int             `json:"timing_revision"`
	Title          string          `json:"title"`
	Scenario       json.RawMessage `json:"scenario"` // before any key is varied, with every default filled in
	Seeds          int             `json:"seeds"`
	Axes           []vary.Axis     `json:"axes"`
	Rows           []Row           `json:"rows"` // the cross product; the last axis changes fastest
}

// Status is the worst outcome among the seeds of a point.
type Status string

// The statuses, from best to worst.
const (
	StatusOK        Status = "ok"
	StatusSaturated Status = "saturated"
	StatusFailed    Status = "failed" // a reliable connection ran out of retries
	StatusDeadlock  Status = "deadlock"
	StatusInvalid   Status = "invalid" // the values make no scenario
)

// Row is one point. One that is invalid, failed or deadlocked has no Traffic and no Collectives.
type Row struct {
	Values []vary.Value `json:"values"` // one for each axis
	Status Status       `json:"status"`
	// Settled is false if the figures depend on the length of the run.
	Settled bool `json:"settled"`
	// Note says why the point is invalid, deadlocked, failed or not settled.
	Note      string      `json:"note"`
	SRAMBytes units.Bytes `json:"sram_bytes"`
	// Cause and Bottleneck are the verdict on the first seed that has the row's status.
	Cause       bench.Cause  `json:"bottleneck_cause"`
	Bottleneck  string       `json:"bottleneck"`
	Warnings    []string     `json:"warnings"`
	Traffic     []Traffic    `json:"traffic"`
	Collectives []Collective `json:"collectives"`
	// Scenario is the point's own, or nil if it is invalid.
	Scenario *bench.Scenario `json:"-"`
}

// Traffic is the figures of one traffic entry at one point, named as in bench.TrafficResult.
type Traffic struct {
	Name           string   `json:"name"`
	Offered        Estimate `json:"offered"`
	Throughput     Estimate `json:"throughput"`
	MinThroughput  Estimate `json:"min_throughput"`
	DeliveredShare Estimate `json:"delivered_share"`
	GoodputGbps    Estimate `json:"goodput_gbps"`
	DroppedPackets Estimate `json:"dropped_packets"`

	RetransmittedPackets Estimate `json:"retransmitted_packets"`
	LostMessages         Estimate `json:"lost_messages"`
	// Latency and NetworkLatency are nil if some seed gave no sample.
	Latency        *Latency `json:"latency_ns"`
	NetworkLatency *Latency `json:"network_latency_ns"`
}

// Latency holds each figure of a distribution, in nanoseconds, over the seeds.
type Latency struct {
	Mean Estimate `json:"mean"`
	P50  Estimate `json:"p50"`
	P99  Estimate `json:"p99"`
	P999 Estimate `json:"p999"`
	Max  Estimate `json:"max"`
	// TooFewSamples lists the percentiles, such as "p999", that some seed had too few samples for.
	TooFewSamples []string `json:"too_few_samples"`
}

// Estimate is a mean over seeds.
type Estimate struct {
	Mean float64 `json:"mean"`
	// CI95 is half the width of the 95% confidence interval, over the seeds or else from the one run. It is nil if there is none.
	CI95 *float64 `json:"ci95"`
}

// Interval returns the ends of the confidence interval, which without one are both the mean.
func (e Estimate) Interval() (low, high float64) {
	if e.CI95 == nil {
		return e.Mean, e.Mean
	}
	return e.Mean - *e.CI95, e.Mean + *e.CI95
}
