package result

import "github.com/ibchip/ibchip/asic/sim"

// CollectiveResult is the figures of one collective. They cover the whole run.
type CollectiveResult struct {
	Name string `json:"name"`
	Op   string `json:"op"`
	// Algorithm is the one that ran, which differs from the scenario's if the job fell back.
	Algorithm string    `json:"algorithm"`
	Hosts     int       `json:"hosts"`
	Size      sim.Bytes `json:"size"`
	Finished  bool      `json:"finished"`
	// Correct says that every host got every byte of the right vector, in every repeat.
	// With NoData no vector was checked, and it says only that every host got as many bytes as it should.
	Correct bool `json:"correct"`
	NoData  bool `json:"no_data,omitempty"`

	// TimeNS runs from the job's start to the last host's result, over the repeats. It and
	// the bandwidths are 0 for a job that did not finish.
	TimeNS    float64 `json:"time_ns"`
	AlgbwGbps float64 `json:"algbw_gbps"`
	BusbwGbps float64 `json:"busbw_gbps"`

	Waited   bool    `json:"waited"` // for a streaming tree
	WaitedNS float64 `json:"waited_ns"`
	FellBack bool    `json:"fell_back"`

	// SentBytes and ReceivedBytes are the packets on the hosts' links, headers included.
	SentBytes     sim.Bytes `json:"sent_bytes"`
	ReceivedBytes sim.Bytes `json:"received_bytes"`

	JobTransport

	Tree *Tree `json:"tree,omitempty"` // the last, if it was rebuilt
	// Recovery is nil unless the tree lost a segment or was rebuilt.
	Recovery *Recovery `json:"recovery,omitempty"`
	// Output is each host's result, one after another, if the scenario names an output file.
	Output     []byte `json:"-"`
	OutputFile string `json:"output,omitempty"`
}

// JobTransport is how the reliable connections of a collective or a workload fared in the whole run. It is empty if there were none.
type JobTransport struct {
	RetransmittedPackets int64           `json:"retransmitted_packets,omitempty"`
	Reliable             *ReliableResult `json:"reliable,omitempty"`
	CongestionControl    *ControlResult  `json:"congestion_control,omitempty"` // nil unless it is enabled
}

// Failed reports whether a connection ran out of retries.
func (t JobTransport) Failed() bool { return t.Reliable != nil && t.Reliable.FailedConnections != 0 }

// Wrong reports whether the collective finished, and some host then held a wrong vector.
func (c CollectiveResult) Wrong() bool { return c.Finished && !c.Correct }

// Tree is an aggregation tree.
type Tree struct {
	Depth    int          `json:"depth"`         // in switches
	Slots    int          `json:"slots"`         // segments that an engine holds for each branch
	Segment  sim.Bytes    `json:"segment_bytes"` // the most data in one
	Switches []TreeSwitch `json:"switches"`      // the root first, and parents before their children
}

// Recovery is what the aggregation manager did about the losses and failures of a tree.
type Recovery struct {
	Resumes  int `json:"resumes"`  // on the same tree
	Rebuilds int `json:"rebuilds"` // and resumes on another
	// StalledNS adds up the times from a first loss until the tree went on.
	StalledNS float64 `json:"stalled_ns"`
	// Stopped says that the tree will never go on: no tree joins its hosts any more, or the manager gave up.
	Stopped bool         `json:"stopped"`
	Actions []TreeAction `json:"actions"` // the first 100
}

// TreeAction is one action of the aggregation manager.
type TreeAction struct {
	AtNS float64 `json:"at_ns"`
	Kind string  `json:"kind"` // resume, rebuild, halt or give-up
}

// GroupTree is an aggregation tree of a workload that lost a segment or was rebuilt.
type GroupTree struct {
	Algorithm string    `json:"algorithm"`
	Tree      *Tree     `json:"tree"` // the last
	Recovery  *Recovery `json:"recovery"`
}

// TreeSwitch is one switch of a tree.
type TreeSwitch struct {
	Name     string   `json:"name"`
	Children []string `json:"children"` // switches and hosts, in the order in which they are combined
}

// EngineResult is what one switch's aggregation engine did in the window.
type EngineResult struct {
	Switch   string          `json:"switch"`
	Memory   EgressOccupancy `json:"memory_bytes"`
	Segments int64           `json:"segments"`
	// Busy is the mean number of its arithmetic units that were at work.
	Busy float64 `json:"busy"`
}
