// Package result holds what a run measured: [Result] and the types of its parts.
// docs/reference/results.md defines each figure. Package bench has an alias for every name here.
package result

import (
	"encoding/json"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/serdes"
)

// Version is the format of a Result in JSON. Adding a key does not change it.
const Version = 1

// Result is what a run measured; docs/reference/results.md defines every key. The same
// scenario gives the same Result, apart from Perf. Packets, Drops and the port
// counters cover the whole run, and all else covers the window. No number is
// NaN or infinite, and no list is nil.
type Result struct {
	Version int `json:"version"`
	// Scenario has every default filled in, and runs again as it is.
	Scenario json.RawMessage `json:"scenario"`
	Status   Status          `json:"status"`
	// Settled is set if a longer run would give the same figures, within their intervals.
	Settled bool `json:"settled"`
	// Unsettled says why not, unless the status does.
	Unsettled string    `json:"unsettled,omitempty"`
	Cycles    sim.Cycle `json:"cycles"`
	Window    Window    `json:"window"`

	SRAMBytes sim.Bytes `json:"sram_bytes"`
	SRAM      SRAM      `json:"sram"`
	// Cost is nil if a switch is a user's own model, and in a result that was stored without it.
	Cost *Cost `json:"cost,omitempty"`

	// LinkRates counts the links that were simulated, the commonest rate first.
	LinkRates []LinkRate `json:"link_rates"`
	// LinkErrors is left out while no link has a bit error rate.
	LinkErrors []LinkErrors `json:"link_errors,omitempty"`
	// Hosts counts the hosts in use by their adapters. It is left out if there are no jobs, and all adapters are ideal.
	Hosts []HostGroup `json:"hosts,omitempty"`

	Packets    Packets         `json:"packets"`
	Drops      []Drop          `json:"drops"`
	HopLatency Latency         `json:"hop_latency_ns"`
	Traffic    []TrafficResult `json:"traffic"`
	Timeline   Timeline        `json:"timeline"`

	Workloads   []WorkloadResult   `json:"workloads,omitempty"`
	Collectives []CollectiveResult `json:"collectives"`
	Engines     []EngineResult     `json:"aggregation_engines"`

	// Wait is the mean wait of a packet in a switch, over all ports.
	Wait Wait `json:"wait_ns"`
	// SenderCreditStall is the share of the window for which a sender's VL lacked
	// credit for its next packet, as a mean over the VLs that sent or stalled.
	SenderCreditStall float64      `json:"sender_credit_stall"`
	Ports             []PortResult `json:"ports"`
	// Errors is nil if no port counted an error, a discard, a replay or a mark.
	Errors *ErrorCounters `json:"errors,omitempty"`
	// ChipPools has an entry for each switch with a pool for all its ports.
	ChipPools []ChipPool `json:"chip_pools"`
	// Cores has an entry for each tiled, crosspoint or shared-memory switch. It is nil if there are none.
	Cores []Core `json:"cores,omitempty"`

	// Deadlock is a cycle of buffers that wait on each other, if there is one.
	Deadlock []DeadlockHop `json:"deadlock"`

	// Events is the timeline of failures and reroutes. It is nil if there were none.
	Events []Event `json:"events,omitempty"`

	// Fabric is nil for a single chip.
	Fabric *FabricResult `json:"fabric,omitempty"`

	// Probes has an entry for each probe that the scenario names. It is nil if there are none.
	Probes []ProbeResult `json:"probes,omitempty"`

	// RTL has an entry for each switch that was a design in a simulator. Run leaves it to its caller.
	RTL []Design `json:"rtl,omitempty"`

	// Bottleneck is one sentence that names what limits the traffic.
	Bottleneck      string `json:"bottleneck"`
	BottleneckCause Cause  `json:"bottleneck_cause"`

	// Warnings holds those of the scenario, then those that the run gave rise to.
	Warnings []string `json:"warnings"`
	Perf     Perf     `json:"perf"`
}

// LinkRate is the links of one speed and width.
type LinkRate struct {
	Links int          `json:"links"`
	Speed serdes.Speed `json:"speed"`
	Lanes serdes.Width `json:"lanes"`
}

// HostGroup is the hosts that have one adapter and software for one use.
type HostGroup struct {
	For      HostUse `json:"for"`
	Hosts    int     `json:"hosts"`
	Adapter  string  `json:"adapter"` // the preset
	Changed  bool    `json:"changed"` // by keys of host.adapter
	Software string  `json:"software"`
}

// HostUse is what hosts send. A host may have another adapter for each.
type HostUse string

// The uses.
const (
	ForTraffic HostUse = "traffic"
	ForJobs    HostUse = "jobs" // collectives and workloads
)

// ProbeResult is what a registered probe has measured.
type ProbeResult struct {
	Name    string             `json:"name"`
	Figures map[string]float64 `json:"figures"`
}

// Status says how a run ended.
type Status string

// The statuses.
const (
	StatusOK          Status = "ok"
	StatusSaturated   Status = "saturated"   // the backlog of some entry keeps growing
	StatusDeadlock    Status = "deadlock"    // packets are left that can never move, or a workload or a tree is stuck
	StatusFailed      Status = "failed"      // a reliable connection ran out of retries
	StatusInterrupted Status = "interrupted" // the figures cover the run so far
)

// Window is the part of the run that was measured.
type Window struct {
	StartNS  float64   `json:"start_ns"`
	LengthNS float64   `json:"length_ns"`
	Cycles   sim.Cycle `json:"cycles"`
	// InWarmup is set if the run was interrupted or deadlocked before its warm-up ended. The
	// window is then the part of the warm-up that was simulated.
	InWarmup bool `json:"in_warmup"`
	// Steady is set if no figure was still changing. If the run is not settled all the same, it is only imprecise.
	Steady bool `json:"steady"`
	// Creeping is set if it is not steady because throughput or latency moves, as the timeline shows.
	Creeping bool `json:"creeping,omitempty"`
}

// SRAM itemises the packet memory of the largest chip, over all of its ports.
type SRAM struct {
	Input  sim.Bytes `json:"input_bytes"`  // input buffers of the data VLs
	Egress sim.Bytes `json:"egress_bytes"` // egress queues of the data VLs
	VL15   sim.Bytes `json:"vl15_bytes"`   // all buffers and queues of VL15

	// The next are inside the core, for the data VLs. Memory is what the egress queues of a shared memory borrow from.
	Row        sim.Bytes `json:"row_bytes,omitempty"`
	Column     sim.Bytes `json:"column_bytes,omitempty"`
	Crosspoint sim.Bytes `json:"crosspoint_bytes,omitempty"`
	Memory     sim.Bytes `json:"memory_bytes,omitempty"`

	Shared     sim.Bytes `json:"shared_bytes"`      // the pools of the ports
	ChipShared sim.Bytes `json:"chip_shared_bytes"` // the pool for all ports

	Aggregation sim.Bytes `json:"aggregation_bytes"`
	Replay      sim.Bytes `json:"replay_bytes,omitempty"` // for link-level retransmission
}

// Total returns all the memory.
func (s SRAM) Total() sim.Bytes {
	return s.Input + s.Egress + s.VL15 + s.Row + s.Column + s.Crosspoint + s.Memory + s.Shared + s.ChipShared + s.Aggregation + s.Replay
}

// Packets counts the data packets of the whole run. Injected counts a multicast
// packet once, and the others count each copy.
type Packets struct {
	Injected  int64 `json:"injected"`
	Delivered int64 `json:"delivered"`
	Dropped   int64 `json:"dropped"`
	InFlight  int64 `json:"in_flight"`
	// Aggregation engines take packets in, and make new ones.
	Absorbed int64 `json:"absorbed"`
	Emitted  int64 `json:"emitted"`
}

// Drop counts the packets that were discarded for one reason.
type Drop struct {
	Reason  string `json:"reason"`
	Packets int64  `json:"packets"`
}

// Perf is what the run cost. CPUSeconds covers the whole process.
type Perf struct {
	WallSeconds float64 `json:"wall_seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	Workers     int     `json:"workers"` // over which the network was split
}
