package result

import "github.com/ibchip/ibchip/asic/sim"

// WorkloadResult is the figures of one workload. They cover the whole run.
type WorkloadResult struct {
	Name     string `json:"name"`
	Finished bool   `json:"finished"`
	// TimeNS runs from the workload's start to the end of its last operation. It is 0 if it did not finish.
	TimeNS float64 `json:"time_ns"`
	// Bytes is the payload that all ranks have sent, inside servers too.
	Bytes sim.Bytes    `json:"bytes"`
	Ranks []RankResult `json:"ranks"`
}

// RankResult is the figures of one rank of a workload.
type RankResult struct {
	Host int `json:"host"`
	// FinishNS counts from the workload's start. It is 0 if the rank did not finish.
	FinishNS float64   `json:"finish_ns"`
	Bytes    sim.Bytes `json:"bytes"`
}
