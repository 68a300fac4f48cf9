package result

import "github.com/ibchip/ibchip/asic/sim"

// Design is what the pins of an RTL design showed. It broke no rule, or there would be no result.
// The counts cover the whole run, and the time that the design then took to empty.
type Design struct {
	Switch  string `json:"switch"`
	In      int64  `json:"packets_in"`
	Out     int64  `json:"packets_out"` // each multicast copy counts
	Dropped int64  `json:"packets_dropped"`
	// Latency is from a packet's first beat in to its first beat out, over the whole run. It is nil if none left.
	Latency   *CycleRange `json:"latency_cycles,omitempty"`
	NotJudged []string    `json:"not_judged"`
}

// CycleRange sums up some times in cycles.
type CycleRange struct {
	Min  sim.Cycle `json:"min"`
	Mean float64   `json:"mean"`
	Max  sim.Cycle `json:"max"`
}
