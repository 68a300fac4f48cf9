package measure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/critical"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Workload is the figures of one workload. They cover the whole run.
type Workload struct {
	result.WorkloadResult
	Run         *critical.History
	Connections *JobConnections
	Recovered   []*Recovery // of its trees
	Still       bool        // it has nothing on its way, and nothing to come
	Path        *Path       // nil unless it has finished

	entry  *scenario.Workload
	window Window
	labels map[string]*result.LabelResult
}

func newWorkload(c *Counts, net *Network, index int) *Workload {
	run, entry := c.Workloads[index], c.Plan.Workloads[index].Entry
	end, finished := run.Finished()
	w := &Workload{
		Run: critical.Of(run), Connections: newJobConnections(c, len(c.Jobs)+index, "workloads", entry.Name, finished),
		Still: c.WorkloadsStill[index], entry: entry, window: c.Window, labels: map[string]*result.LabelResult{},
	}
	w.WorkloadResult = result.WorkloadResult{
		Name: w.entry.Name, StartNS: c.Window.TicksNS(run.Start), Finished: finished, Progress: run.Progress(),
		Stuck:          !finished && (w.Still || c.Ending.Jammed),
		DroppedPackets: w.Connections.Dropped.Total(), JobTransport: w.Connections.JobTransport,
		Labels: []result.LabelResult{},
	}
	w.Recovered, w.RecoveredTrees = recoveriesOf(c, run)
	for rank := range run.Ranks {
		w.addRank(rank)
	}
	if finished {
		w.TimeNS, w.ExposedCommunicationNS = w.since(end), w.since(end-w.Run.WithoutCommunication())
		w.Path = newPath(w, newLinkJudge(c, net, w))
		w.CriticalPath = &w.Path.CriticalPath
	}
	for _, label := range slices.Sorted(maps.Keys(w.labels)) {
		w.Labels = append(w.Labels, *w.labels[label])
	}
	w.Algorithms = w.algorithms()
	return w
}

// since returns the nanoseconds from the workload's start to a time.
func (w *Workload) since(t units.Tick) float64 { return w.window.TicksNS(t - w.Run.Start) }

// labelOf sorts operations into a few kinds. The names in a trace are too many for that.
func (w *Workload) labelOf(op *graph.Op) string {
	switch g := w.Run.Graph; {
	case w.entry.IsLLM:
		return g.Labels[op.Label]
	case op.Kind == graph.Compute:
		return "compute"
	case op.Kind == graph.Collective:
		return string(g.Calls[op.Peer].Op)
	}
	return "messages"
}

// cover is the union of intervals, which it takes in falling order of their ends.
type cover struct {
	from, length units.Tick
}

func (c *cover) add(from, to units.Tick) {
	if c.length == 0 {
		c.from = to
	}
	c.length, c.from = c.length+max(0, min(to, c.from)-from), min(c.from, from)
}

func addPayload(p *result.Payload, r *execute.Record) {
	p.Bytes, p.FabricBytes, p.ServerBytes = p.Bytes+r.Sent, p.FabricBytes+r.Sent-r.Local, p.ServerBytes+r.Local
}

func (w *Workload) addRank(rank int) {
	figures, computing, underWay := result.RankResult{Host: w.Run.Ranks[rank].Host}, cover{}, map[*result.LabelResult]cover{}
	if end, done := w.Run.RankFinished(rank); done {
		figures.Finished, figures.FinishNS = true, w.since(end)
	}
	for _, e := range slices.Backward(w.Run.Events(rank)) {
		if !e.End {
			continue
		}
		ref := execute.Ref{Rank: int32(rank), Op: e.Op}
		op, record := w.Run.Op(ref), w.Run.Record(ref)
		name := w.labelOf(op)
		if w.labels[name] == nil {
			w.labels[name] = &result.LabelResult{Label: name}
		}
		label := w.labels[name]
		label.Operations, figures.Bytes = label.Operations+1, figures.Bytes+record.Sent
		addPayload(&label.Payload, record)
		addPayload(&w.Payload, record)
		c := underWay[label]
		c.add(max(record.Start, w.Run.Record(w.Run.Cause(ref)).Start), record.End)
		underWay[label] = c
		if op.Kind == graph.Compute {
			computing.add(record.Start, record.End)
		}
	}
	for label, c := range underWay {
		label.TimeNS += w.window.TicksNS(c.length) / float64(len(w.Run.Ranks))
	}
	figures.ComputeNS = w.window.TicksNS(computing.length)
	w.Ranks = append(w.Ranks, figures)
}

// algorithms counts the calls that have begun, by how they were carried out.
func (w *Workload) algorithms() []result.AlgorithmUse {
	calls := map[result.AlgorithmUse]map[int32]int64{} // by group
	for ref := range w.Run.Calls {
		op := w.Run.Op(ref)
		c := w.Run.Graph.Calls[op.Peer]
		used, tree := w.Run.AlgorithmOf(c, op.Size), collective.TreeFor(op.Size)
		use := result.AlgorithmUse{
			Label: w.labelOf(op), Op: string(c.Op), Algorithm: string(used),
			FellBack: w.entry.Algorithm == scenario.EitherTree && used != tree && tree.Does(c.Op) && w.Run.Spans(c.Group),
		}
		if calls[use] == nil {
			calls[use] = map[int32]int64{}
		}
		calls[use][c.Group]++
	}
	uses := []result.AlgorithmUse{}
	for use, byGroup := range calls {
		for _, n := range byGroup {
			use.Groups, use.Calls = use.Groups+1, use.Calls+n
		}
		uses = append(uses, use)
	}
	slices.SortFunc(uses, func(a, b result.AlgorithmUse) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return uses
}

// operation describes one for the time between two ticks.
func (w *Workload) operation(ref execute.Ref, from, to units.Tick) result.Operation {
	g, op := w.Run.Graph, w.Run.Op(ref)
	o := result.Operation{
		Rank: int(ref.Rank), Place: fmt.Sprintf("%s %d", g.Unit, op.Place), Label: w.labelOf(op), What: g.Describe(op),
		StartNS: w.since(from), TimeNS: w.window.TicksNS(to - from),
	}
	o.Name = cmp.Or(g.Labels[op.Label], o.Label)
	if op.KeepsStream() {
		o.Stream = int(op.Stream)
	}
	return o
}

// ListOperations adds every operation, and the whole critical path, to the figures.
func (w *Workload) ListOperations() {
	for rank := range w.Ranks {
		for _, e := range w.Run.Events(rank) {
			if ref := (execute.Ref{Rank: int32(rank), Op: e.Op}); !e.End {
				record := w.Run.Record(ref)
				end := record.End
				if end == process.Never {
					end = max(record.Start, w.window.End.Tick())
				}
				o := w.operation(ref, record.Start, end)
				o.Unfinished = end != record.End
				w.Ranks[rank].Operations = append(w.Ranks[rank].Operations, o)
			}
		}
	}
	if w.Path != nil {
		w.Path.Stretches = w.listed(w.Path.stretches)
	}
}
