package sim

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Aggregator is a switch's aggregation engine, with the trees that pass through it.
type Aggregator struct {
	LID     units.LID   // the SLID of the packets that it makes
	Memory  units.Bytes // the trees' Slots fit in it; an engine does not check that
	Width   units.Bytes // of each child's segment that it combines per cycle
	Latency units.Cycle
	Trees   []TreeNode // in ascending order of Tree
}

// TreeNode is one switch's part of an aggregation tree.
type TreeNode struct {
	Tree      uint16
	Streaming bool     // it has an arithmetic unit to itself; the other trees share one
	InOrder   bool     // each branch takes only its next segment number, and throws the others away
	Parent    Branch   // Port is 0 at the root
	Children  []Branch // in the order in which they are combined
	Slots     int      // segments that the engine holds for each branch; the same throughout the tree
	UpSL      units.SL
	DownSL    units.SL
	QP        uint32
	Partition packet.Partition
	// Group, if not 0, is the multicast LID to which the root sends results. They
	// then pass the other engines by, so the hosts must keep within Slots themselves.
	Group units.LID
}

// Branch is a cable of a tree.
type Branch struct {
	Port  units.Port
	LID   units.LID // of the host or the aggregation engine at its far end
	Hosts []int     // below it, in ascending order; nil for a parent
}

// LostSegment is a packet of an aggregation tree that was dropped or discarded.
type LostSegment struct {
	Cycle  units.Cycle
	Tree   uint16
	Number int64
}

// AggregatorStats is what an aggregation engine did in the window.
type AggregatorStats struct {
	Memory            Occupancy   // payload held; P99 is not measured
	Busy              units.Cycle // of all its arithmetic units, for the segments begun
	Segments          int64       // combined
	Combined          units.Bytes // the payload of the children's parts of those segments
	Absorbed, Emitted int64       // packets, in the whole run
}

// Aggregates reports whether a tree passes through any switch's engine.
func (n *Network) Aggregates() bool {
	for i := range n.Switches {
		if a := n.Switches[i].Aggregator; a != nil && len(a.Trees) > 0 {
			return true
		}
	}
	return false
}

// SourceName returns the name of the node that made a packet.
func (n *Network) SourceName(source int32) string {
	if source < 0 {
		return n.Switches[-1-source].Name
	}
	return n.Hosts[source].Name
}
