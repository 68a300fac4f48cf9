package result

import "github.com/ibchip/ibchip/asic/sim"

// FlowsResult is the completion times of an entry with flows. It covers the whole run.
type FlowsResult struct {
	FlowSummary
	// BySize has the classes that hold a flow, from the smallest.
	BySize []FlowClass `json:"by_size"`
	// Each has every flow, in the order of the file. It is left out of the JSON.
	Each []Flow `json:"-"`
}

// FlowSummary sums up some flows. The percentiles and the maximum of Completion count those under way at their age.
type FlowSummary struct {
	Finished   int64    `json:"finished"`
	Unfinished int64    `json:"unfinished"`
	Completion Latency  `json:"completion_ns"`
	Slowdown   Slowdown `json:"slowdown"`
}

// Slowdown sums up completion times over ideal times. It has the samples of Completion.
type Slowdown struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// FlowClass sums up the flows with sizes from MinBytes to MaxBytes.
type FlowClass struct {
	MinBytes sim.Bytes `json:"min_bytes"`
	MaxBytes sim.Bytes `json:"max_bytes"`
	FlowSummary
}

// Flow is one row of a flows file, and what became of it.
type Flow struct {
	Line                int
	ID                  string // empty if the file has no such column
	Source, Destination int
	Size                sim.Bytes
	SL                  sim.SL
	Finished            bool
	Held                bool    // it still waited for other flows when the run ended
	StartNS             float64 // when it was created, from time zero; if it is Held, the earliest that it could be
	CompletionNS        float64 // from its start to the delivery of its last byte; 0 unless Finished
	IdealNS             float64 // the same, if only the wires and the pipeline held it up
}

// Slowdown returns the completion time over the ideal time, or 0 for an unfinished flow.
func (f *Flow) Slowdown() float64 {
	if f.IdealNS == 0 {
		return 0
	}
	return f.CompletionNS / f.IdealNS
}
