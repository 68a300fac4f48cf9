package plan

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// maxWorkloadFootprint is the most memory that a run may need for its workloads. It is enough for graph.MaxOps.
const maxWorkloadFootprint = 8 * units.GiB

// What each part of a workload adds to a run's peak memory, as measured, garbage included.
const (
	perOperation          units.Bytes = 270
	perWorkloadConnection units.Bytes = 3300
)

// addFootprint adds the workload's memory to that of earlier ones, and refuses it if that is too much.
func (w *Workload) addFootprint(earlier units.Bytes) units.Bytes {
	ops, connections := 0, w.connections()
	for rank := range w.Graph.Ranks {
		ops += len(w.Graph.Ranks[rank].Ops)
	}
	total := earlier + units.Bytes(ops)*perOperation + units.Bytes(len(w.Ranks))*perPeerRank + units.Bytes(connections)*perWorkloadConnection
	if total > maxWorkloadFootprint {
		w.Entry.Where.Fail(fmt.Sprintf("with its %d operations and %d connections, the workloads need about %s of memory, and the limit is %s",
			ops, connections, text.Size(total), quantity.FormatSize(maxWorkloadFootprint)), "use fewer ranks or operations, or smaller groups for all-to-alls")
	}
	return total
}

// connections estimates how many the ranks open, without going through all pairs of them.
func (w *Workload) connections() (total int) {
	g := w.Graph
	inGroup := make([]int, len(g.Groups)) // the peers of each of its ranks
	for _, c := range g.Calls {
		inGroup[c.Group] = max(inGroup[c.Group], peersOf(w.OnHosts(c.Op), len(g.Groups[c.Group].Ranks)))
	}
	peers := make([]int, len(g.Ranks))
	for i, group := range g.Groups {
		for _, rank := range group.Ranks {
			peers[rank] += inGroup[i]
		}
	}
	counted := make([]int32, len(g.Ranks)) // by receiver: 1 + the latest rank that sends to it
	for rank, op := range w.ops {
		if op.Kind == graph.Send && counted[op.Peer] != rank+1 {
			counted[op.Peer] = rank + 1
			peers[rank]++
		}
	}
	for _, n := range peers {
		total += min(n, len(g.Ranks)-1)
	}
	return total
}
