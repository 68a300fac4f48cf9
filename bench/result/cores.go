package result

import "github.com/ibchip/ibchip/asic/sim"

// Core is what lies between the input buffers and the egress queues of a switch that is not one flat crossbar.
type Core struct {
	Switch       string    `json:"switch"`
	Tier         string    `json:"tier,omitempty"` // only in a fabric
	Organisation string    `json:"organisation"`
	TileSize     int       `json:"tile_size,omitempty"`
	Cell         sim.Bytes `json:"cell_bytes"`
	Banks        *Banks    `json:"banks,omitempty"` // of a shared memory
	Memories     []Memory  `json:"memories"`        // in the order of [sim.Switch.Memories]
}

// Banks says how busy the banks of a shared memory were, as shares of the cells that they can write and read.
type Banks struct {
	Count            int     `json:"count"`
	WriteUtilization float64 `json:"write_utilization"`
	ReadUtilization  float64 `json:"read_utilization"`
}

// Utilization returns that of writing or of reading, whichever is greater.
func (b *Banks) Utilization() float64 { return max(b.WriteUtilization, b.ReadUtilization) }

// Memory is the figures of a core's memories of one kind and VL. All bytes are in whole cells.
type Memory struct {
	Kind  string  `json:"kind"`         // as [sim.MemoryKind] names it
	VL    *sim.VL `json:"vl,omitempty"` // nil for a shared memory, which serves all data VLs
	Count int     `json:"count"`
	// Occupancy has the size of each, the mean of the fullest, and the peak of any.
	Occupancy PoolOccupancy `json:"bytes"`
	// In and Out are the ports that the fullest serves, or the first ports of its row or column of tiles.
	// They are 0 for a shared memory, and if all stayed empty.
	In  sim.Port `json:"in_port,omitempty"`
	Out sim.Port `json:"out_port,omitempty"`
	// Written and Read are sums over all of them. For a shared memory they cover the egress queues' reserves too.
	Written sim.Bytes `json:"written_bytes"`
	Read    sim.Bytes `json:"read_bytes"`
}
