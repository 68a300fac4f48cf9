package result

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// WorkloadResult is the figures of one workload. They cover the whole run, and its times count from the workload's start.
type WorkloadResult struct {
	Name     string  `json:"name"`
	StartNS  float64 `json:"start_ns"` // from time zero
	Finished bool    `json:"finished"`
	// Stuck says that it has not finished, and never will.
	Stuck bool `json:"stuck"`
	// Progress is the share of its operations that have ended.
	Progress float64 `json:"progress"`
	// TimeNS runs to the end of its last operation. It is 0 if it did not finish.
	TimeNS float64 `json:"time_ns"`
	// ExposedCommunicationNS is how much sooner it would end if no message and no collective took any time. It is 0 if it did not finish.
	ExposedCommunicationNS float64 `json:"exposed_communication_ns"`
	Payload

	DroppedPackets int64 `json:"dropped_packets"`
	JobTransport
	RecoveredTrees []GroupTree `json:"recovered_trees,omitempty"`

	Labels     []LabelResult  `json:"labels"`
	Algorithms []AlgorithmUse `json:"algorithms"`
	// CriticalPath is nil if it did not finish.
	CriticalPath *CriticalPath `json:"critical_path,omitempty"`
	Ranks        []RankResult  `json:"ranks"`
}

// FellBack reports whether some calls that were meant for a tree ran on the hosts.
func (w *WorkloadResult) FellBack() bool {
	return slices.ContainsFunc(w.Algorithms, func(a AlgorithmUse) bool { return a.FellBack })
}

// Payload is the data that ranks have sent, without headers and without what was sent again.
type Payload struct {
	Bytes       sim.Bytes `json:"bytes"` // the sum of the other two
	FabricBytes sim.Bytes `json:"fabric_bytes"`
	ServerBytes sim.Bytes `json:"server_bytes"`
}

// LabelResult is the operations of one kind: a pass or a parallelism of the LLM step, or else "compute", "messages" or a collective's op.
type LabelResult struct {
	Label      string `json:"label"`
	Operations int64  `json:"operations"` // that have ended, on all ranks
	Payload
	// TimeNS is how long a rank has one of them under way, as a mean over all ranks. It leaves out the wait for another rank to get there.
	TimeNS float64 `json:"time_ns"`
	// CriticalNS is their part of the critical path.
	CriticalNS float64 `json:"critical_ns"`
}

// AlgorithmUse counts the collective calls of one label and op that an algorithm carried out.
type AlgorithmUse struct {
	Label     string `json:"label"`
	Op        string `json:"op"`
	Algorithm string `json:"algorithm"`
	// FellBack says that these calls were meant for a tree, which their groups did not get.
	FellBack bool  `json:"fell_back"`
	Groups   int   `json:"groups"`
	Calls    int64 `json:"calls"`
}

// RankResult is the figures of one rank of a workload.
type RankResult struct {
	Host     int  `json:"host"`
	Finished bool `json:"finished"`
	// FinishNS is 0 if the rank did not finish.
	FinishNS float64 `json:"finish_ns"`
	// ComputeNS is how long it computed, on one stream or more.
	ComputeNS float64   `json:"compute_ns"`
	Bytes     sim.Bytes `json:"bytes"`
	// Operations is those that have started, in that order. It is nil unless the run's options ask for it.
	Operations []Operation `json:"-"`
}

// Medium is where an operation spends its time.
type Medium string

// The media.
const (
	MediumCompute Medium = "compute"
	MediumServer  Medium = "server" // the link inside a server
	MediumFabric  Medium = "fabric" // with the adapters and their software
)

// CriticalPath is the chain of operations, each waiting for the one before, that leads to a workload's end.
type CriticalPath struct {
	// These add up to the workload's time.
	ComputeNS float64 `json:"compute_ns"`
	ServerNS  float64 `json:"server_ns"`
	FabricNS  float64 `json:"fabric_ns"`

	// These add up to FabricNS.
	BusyNS       float64 `json:"busy_ns"`       // some link on the way was full
	StalledNS    float64 `json:"stalled_ns"`    // none was, but one lacked credit
	LatencyNS    float64 `json:"latency_ns"`    // neither
	UnresolvedNS float64 `json:"unresolved_ns"` // the slices are too long to tell
	// SliceNS is the length of the slices in which the links' load was measured.
	SliceNS float64 `json:"slice_ns"`

	// Links and Longest have the ten that took longest.
	Links   []CriticalLink `json:"links"`
	Longest []Stretch      `json:"longest"`
	// Stretches is the whole path, in order. It is nil unless the run's options ask for operations.
	Stretches []Stretch `json:"-"`
}

// CriticalLink is one direction of a link that held up a critical path.
type CriticalLink struct {
	From      string   `json:"from"`
	FromPort  sim.Port `json:"from_port"`
	To        string   `json:"to"`
	ToPort    sim.Port `json:"to_port"`
	BusyNS    float64  `json:"busy_ns"`
	StalledNS float64  `json:"stalled_ns"`
}

// Stretch is a part of a critical path. It ends with an operation, and begins when the last rank that this needs gets there.
type Stretch struct {
	Operation
	Medium   Medium `json:"medium"`
	FromRank int    `json:"from_rank"` // that last rank
	// Link names the link that held it up longest, if one did.
	Link string `json:"link,omitempty"`
}

// Operation is something that a rank did.
type Operation struct {
	Rank    int     `json:"rank"`
	Place   string  `json:"place"` // as in "line 17" or "node 4"
	Label   string  `json:"label"`
	What    string  `json:"what"` // as in "send to rank 1 with tag 7"
	StartNS float64 `json:"start_ns"`
	TimeNS  float64 `json:"time_ns"`

	Name string `json:"-"` // of its node in a trace, or else its Label
	// Stream is the one that it kept for all that time, from 1, or 0.
	Stream     int  `json:"-"`
	Unfinished bool `json:"-"` // its time runs to the end of the run
}

// HasStuckWorkload reports whether some workload will never finish.
func (r *Result) HasStuckWorkload() bool {
	return slices.ContainsFunc(r.Workloads, func(w WorkloadResult) bool { return w.Stuck })
}
