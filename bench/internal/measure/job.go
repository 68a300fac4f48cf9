package measure

import (
	"bytes"
	"cmp"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Job is the figures of one collective. They cover the whole run.
type Job struct {
	result.CollectiveResult
	Spec        *collective.Spec
	Used        collective.Algorithm // "" until it has begun
	Aggregation *aggregation.Tree    // nil unless it ran on the switches' engines
	Recovered   *Recovery            // nil unless that tree lost a segment or was rebuilt
	Progress    float64              // the share of its work that the slowest rank has done
	Dropped     int64                // packets
	Connections *JobConnections
	Processes   []*process.Process // by rank
	LinkBytes   []units.Bytes      // by rank: in the busier direction of its host's link
}

func newJob(c *Counts, index int) *Job {
	job, described, w := c.Jobs[index], &c.Plan.Collectives[index], c.Window
	j := &Job{Spec: job.Spec, Used: job.Used, Aggregation: job.Trees[job.Used], Progress: job.Progress(), Processes: job.Processes}
	j.CollectiveResult = result.CollectiveResult{
		Name: described.Name, Op: string(job.Op), Algorithm: string(cmp.Or(job.Used, job.Algorithm)), Hosts: len(job.Ranks), Size: job.Size, NoData: job.NoData,
		FellBack: job.Used != "" && job.Used != job.Algorithm, Tree: treeResult(c.Network, j.Aggregation),
	}
	j.Recovered = newRecovery(job.Recoveries[job.Used], w)
	if r := j.Recovered; r != nil {
		j.Recovery, j.Aggregation, j.Tree = &r.Recovery, r.Tree, treeResult(c.Network, r.Tree)
	}
	began := job.Began
	if job.Used == "" {
		began = max(job.Start, w.End.Tick())
	}
	j.Waited, j.WaitedNS = began > job.Start, w.TicksNS(began-job.Start)
	for _, p := range job.Processes {
		j.SentBytes += p.Sent.Bytes
		j.ReceivedBytes += p.Received.Bytes
		j.LinkBytes = append(j.LinkBytes, max(p.Sent.Bytes, p.Received.Bytes))
	}
	if end, finished := job.Finished(); finished {
		j.Finished, j.Correct = true, job.Correct()
		j.TimeNS = w.TicksNS(end-job.Start) / float64(job.Repeat)
		j.AlgbwGbps = Ratio(8*float64(job.VectorSize()), j.TimeNS)
		j.BusbwGbps = j.AlgbwGbps * job.BusFactor()
		if job.KeepOutput {
			j.Output, j.OutputFile = bytes.Join(job.Outputs(), nil), described.OutputFile
		}
	}
	j.Connections = newJobConnections(c, index, "collectives", j.Name, j.Finished)
	j.JobTransport, j.Dropped = j.Connections.JobTransport, j.Connections.Dropped.Total()
	return j
}

// Stopped reports whether its tree will never go on.
func (j *Job) Stopped() bool { return j.Recovered != nil && j.Recovered.Stopped }

func treeResult(net *sim.Network, t *aggregation.Tree) *result.Tree {
	if t == nil {
		return nil
	}
	tree := &result.Tree{Depth: t.Root.Depth(), Slots: t.Slots, Segment: t.Payload}
	for v := range t.Root.Switches {
		s := result.TreeSwitch{Name: net.Name(v.Node)}
		for _, child := range v.Children {
			s.Children = append(s.Children, net.Name(child.Node))
		}
		tree.Switches = append(tree.Switches, s)
	}
	return tree
}

// engines lists the aggregation engines that a tree passes.
func engines(c *Counts) []result.EngineResult {
	results := []result.EngineResult{}
	for i, s := range c.Stats.Aggregators {
		if chip := &c.Network.Switches[i]; chip.Aggregator != nil && len(chip.Aggregator.Trees) > 0 {
			results = append(results, result.EngineResult{
				Switch: chip.Name, Segments: s.Segments, Busy: c.Window.Share(s.Busy),
				Memory: result.EgressOccupancy(poolOccupancy(chip.Aggregator.Memory, s.Memory)),
			})
		}
	}
	return results
}
