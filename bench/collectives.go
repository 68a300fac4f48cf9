package bench

import (
	"bytes"
	"fmt"
	"math"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/units"
)

// collectives is the jobs of a scenario, with their trees. It never changes.
type collectives struct {
	specs          []*collective.Spec
	names, outputs []string          // by job
	plan           *aggregation.Plan // nil if there is no engine to install
}

// CollectiveResult is the figures of one collective. They cover the whole run.
type CollectiveResult struct {
	Name string `json:"name"`
	Op   string `json:"op"`
	// Algorithm is the one that ran, which differs from the scenario's if the job fell back.
	Algorithm string      `json:"algorithm"`
	Hosts     int         `json:"hosts"`
	Size      units.Bytes `json:"size"`
	Finished  bool        `json:"finished"`
	// Correct says that every host got every byte of the right vector, in every repeat.
	Correct bool `json:"correct"`

	// TimeNS runs from the job's start to the last host's result, over the repeats. It and
	// the bandwidths are 0 for a job that did not finish.
	TimeNS    float64 `json:"time_ns"`
	AlgbwGbps float64 `json:"algbw_gbps"`
	BusbwGbps float64 `json:"busbw_gbps"`

	Waited   bool    `json:"waited"` // for a streaming tree
	WaitedNS float64 `json:"waited_ns"`
	FellBack bool    `json:"fell_back"`

	// SentBytes and ReceivedBytes are the packets on the hosts' links, headers included.
	SentBytes     units.Bytes `json:"sent_bytes"`
	ReceivedBytes units.Bytes `json:"received_bytes"`

	Tree *Tree `json:"tree,omitempty"`
	// Output is each host's result, one after another, if the scenario names an output file.
	Output     []byte `json:"-"`
	OutputFile string `json:"output,omitempty"`
}

// Wrong reports whether the collective finished, and some host then held a wrong vector.
func (c CollectiveResult) Wrong() bool { return c.Finished && !c.Correct }

// Tree is an aggregation tree.
type Tree struct {
	Depth    int          `json:"depth"`         // in switches
	Slots    int          `json:"slots"`         // segments that an engine holds for each branch
	Segment  units.Bytes  `json:"segment_bytes"` // the most data in one
	Switches []TreeSwitch `json:"switches"`      // the root first, and parents before their children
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

func (m *measurement) collectives() []CollectiveResult {
	results := []CollectiveResult{}
	for i, j := range m.jobs.Jobs {
		r := CollectiveResult{
			Name: m.described.names[i], Op: string(j.Op), Algorithm: string(j.Used), Hosts: len(j.Ranks), Size: j.Size,
			FellBack: j.Used != "" && j.Used != j.Algorithm, Tree: m.tree(j.Trees[j.Used]),
		}
		began := j.Began
		if j.Used == "" {
			r.Algorithm, began = string(j.Algorithm), max(j.Start, m.end.Tick())
		}
		r.Waited, r.WaitedNS = began > j.Start, m.ticksNS(float64(began-j.Start))
		for _, member := range j.Members {
			r.SentBytes += member.Sent
			r.ReceivedBytes += member.Received
		}
		if end, finished := j.Finished(); finished {
			r.Finished, r.Correct = true, j.Correct()
			r.TimeNS = m.ticksNS(float64(end-j.Start)) / float64(j.Repeat)
			r.AlgbwGbps = ratio(8*float64(j.VectorSize()), r.TimeNS)
			r.BusbwGbps = r.AlgbwGbps * j.BusFactor()
			if j.KeepOutput {
				r.Output, r.OutputFile = bytes.Join(j.Outputs(), nil), m.described.outputs[i]
			}
		}
		results = append(results, r)
	}
	return results
}

func (m *measurement) tree(t *aggregation.Tree) *Tree {
	if t == nil {
		return nil
	}
	tree := &Tree{Depth: t.Root.Depth(), Slots: t.Slots, Segment: t.Payload}
	for v := range t.Root.Switches {
		s := TreeSwitch{Name: m.net.Name(v.Node)}
		for _, child := range v.Children {
			s.Children = append(s.Children, m.net.Name(child.Node))
		}
		tree.Switches = append(tree.Switches, s)
	}
	return tree
}

// engines lists the aggregation engines that a tree passes.
func (m *measurement) engines() []EngineResult {
	results := []EngineResult{}
	for i, s := range m.stats.Aggregators {
		if a := m.net.Switches[i].Aggregator; a != nil && len(a.Trees) > 0 {
			results = append(results, EngineResult{
				Switch: m.net.Switches[i].Name, Segments: s.Segments, Busy: m.ofWindow(s.Busy),
				Memory: EgressOccupancy{Capacity: a.Memory, Mean: s.Memory.Mean, Peak: s.Memory.Peak},
			})
		}
	}
	return results
}

func collectiveWarnings(results []CollectiveResult, jobs []*collective.Job) (warnings []string) {
	for i, r := range results {
		switch {
		case !r.Finished:
			warnings = append(warnings, fmt.Sprintf("collectives.%s: the run ended with %.0f%% of it done, so it has no time and is not correct",
				r.Name, math.Floor(100*jobs[i].Progress())))
		case !r.Correct:
			warnings = append(warnings, fmt.Sprintf("collectives.%s: some host holds a wrong vector", r.Name))
		}
	}
	return warnings
}
