package bench

import (
	"bytes"
	"fmt"
	"math"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
)

// collectives is the jobs of a scenario, with their trees. It never changes.
type collectives struct {
	specs          []*collective.Spec
	names, outputs []string          // by job
	plan           *aggregation.Plan // nil if there is no engine to install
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
