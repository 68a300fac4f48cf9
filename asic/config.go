package asic

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

type (
	// Cycle is a count of core clock cycles.
	Cycle = units.Cycle
	// Bytes is a size in bytes.
	Bytes = units.Bytes
	// Blocks is a count of flow-control blocks.
	Blocks = units.Blocks
	// Port is a port number, from 1.
	Port = units.Port
	// VL is a virtual lane.
	VL = units.VL
	// LID is a local identifier.
	LID = units.LID
)

// Units for the fields of a Config.
const (
	KiB = units.KiB
	MHz = units.MHz
)

// Never is later than any cycle.
const Never = units.Never

// Forwarding says when a packet may start across the chip.
type Forwarding string

// The forwarding modes.
const (
	CutThrough      Forwarding = "cut-through"
	StoreAndForward Forwarding = "store-and-forward"
)

// Queueing says how an input buffer is organised.
type Queueing string

// The queueing modes.
const (
	VOQ  Queueing = "voq"  // a queue for each output and VL
	FIFO Queueing = "fifo" // a queue for each VL
)

type (
	// Organisation says what lies between the input buffers and the egress queues.
	Organisation = sim.Organisation
	// Tiles is the settings of a Tiled chip.
	Tiles = sim.Tiles
)

// The organisations.
const (
	Crossbar     = sim.FlatCrossbar
	Tiled        = sim.Tiled
	Crosspoint   = sim.BufferedCrosspoints
	SharedMemory = sim.SharedMemory
)

// Config describes a chip. Start from a Preset.
type Config struct {
	Ports      int // 2 to 254
	Clock      serdes.Frequency
	Datapath   Bytes // that a crossbar port moves per cycle
	Pipeline   Cycle // from header to request
	Forwarding Forwarding
	Queueing   Queueing

	// Each organisation ignores the settings of the others. docs/reference/organisations.md gives the defaults of those that are 0.
	Organisation Organisation
	Tiles        Tiles
	Crosspoint   []Bytes              // each crosspoint's buffer by VL; a single size stands for every VL
	Memory       buffers.SharedConfig // what the egress queues of a SharedMemory chip borrow
	Banks        int                  // of that memory
	Cell         Bytes                // packets take whole cells of these memories

	// Of a Crossbar.
	FanOut     bool // one read of a multicast packet feeds all its outputs that are free
	Allocator  crossbar.Algorithm
	Iterations int    // of the allocator; each adds a cycle of latency
	ReadPorts  int    // outputs that one input can feed at once
	Seed       uint64 // for the PIM allocator

	Shared buffers.SharedConfig // a pool for the input buffers of all ports

	Port       PortConfig          // of every port that is not in Exceptions
	Exceptions map[Port]PortConfig // of the ports that differ
}

// PortConfig describes a port and the link on it.
type PortConfig struct {
	Link    serdes.Link
	Down    bool  // no cable: packets routed here are discarded
	Framing Bytes // wire bytes that each packet takes beyond its length
	VLs     int   // data VLs, 1 to 15
	MTU     Bytes

	Input  []Bytes              // input buffer by VL; a single size stands for every VL
	Egress []Bytes              // egress queue, likewise
	Shared buffers.SharedConfig // a pool that the data VLs borrow from beyond Input
	VL15   Bytes                // the input buffer of VL15, and also its egress queue

	Partner Bytes // the buffer of each VL at the far end; 0 for the most credit that a link can carry

	CreditBlock   Bytes           // 64, or a larger power of two
	UpdateBlocks  Blocks          // new credit that makes an update due
	UpdateTimeout serdes.Duration // after which less than that is sent anyway

	SL2VL     []VL            // 16 VLs by SL, for packets that leave here; nil is SL modulo VLs, and VL 15 drops
	SL2VLFrom map[Port][]VL   // by input: a table in place of SL2VL for packets that came in there
	VLArb     crossbar.Tables // with no entry, every VL gets an equal share
}
