package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Memory is a switch's row, column or crosspoint buffers of one VL, or its shared memory.
type Memory struct {
	sim.Memories
	sim.MemoryStats
}

// memoriesOf returns those of a switch. A user's own model has none that can be seen.
func memoriesOf(s *sim.Switch) []sim.Memories {
	if s.Model != "" {
		return nil
	}
	return s.Memories()
}

func measuredMemories(s *sim.Switch, node sim.NodeID, stats *sim.Stats) (all []Memory) {
	for i, m := range memoriesOf(s) {
		all = append(all, Memory{m, stats.Memories[node][i]})
	}
	return all
}

// Banks returns how busy the banks of a switch's shared memory were, or nil if it has none.
func (n *Network) Banks(node *Node) *result.Banks {
	if len(node.Memories) == 0 || node.Memories[0].Kind != sim.CentralMemory {
		return nil
	}
	s, memory := node.Switch, &node.Memories[0]
	// A packet counts whole in the window in which it starts, hence the cap.
	share := func(moved units.Bytes) float64 {
		return min(1, n.Window.Share(units.Cycle(moved/s.Cell))/float64(s.Banks))
	}
	return &result.Banks{Count: s.Banks, WriteUtilization: share(memory.Written), ReadUtilization: share(memory.Read)}
}

func coreResults(n *Network) (cores []result.Core) {
	for i := range n.Switches {
		node := &n.Switches[i]
		if len(node.Memories) == 0 {
			continue
		}
		s := node.Switch
		core := result.Core{Switch: node.Name, Organisation: s.Organisation.String(), TileSize: s.Tiles.Size, Cell: s.Cell, Banks: n.Banks(node)}
		if n.IsFabric() {
			core.Tier = node.Tier.Name
		}
		for _, m := range node.Memories {
			core.Memories = append(core.Memories, memoryResult(m))
		}
		cores = append(cores, core)
	}
	return cores
}

func memoryResult(m Memory) result.Memory {
	r := result.Memory{
		Kind: m.Kind.String(), Count: m.Count, Written: m.Written, Read: m.Read,
		Occupancy: result.PoolOccupancy{Capacity: m.Size, Mean: m.Mean, Peak: m.Peak},
	}
	if m.Kind == sim.CentralMemory {
		return r
	}
	r.VL = &m.VL
	if m.Peak > 0 {
		r.In, r.Out = m.In, m.Out
	}
	return r
}
