package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// Organisation says what lies between a switch's input buffers and its egress queues. docs/timing-cores.md has the rules.
type Organisation uint8

// The organisations.
const (
	FlatCrossbar        Organisation = iota // one crossbar, with a central allocator
	Tiled                                   // a grid of small crossbars, between row and column buffers
	BufferedCrosspoints                     // a buffer for each input and output
	SharedMemory                            // the egress queues lie in one memory
)

var organisationNames = [...]string{"crossbar", "tiled", "crosspoint", "shared-memory"}

// Organisations lists all of them.
func Organisations() []Organisation {
	return []Organisation{FlatCrossbar, Tiled, BufferedCrosspoints, SharedMemory}
}

// String returns the name that scenarios use.
func (o Organisation) String() string { return organisationNames[o] }

// Transfers returns how often a packet moves on its way from an input buffer to an egress queue. Each takes an idle chip a cycle.
func (o Organisation) Transfers() units.Cycle {
	return [...]units.Cycle{FlatCrossbar: 1, Tiled: 3, BufferedCrosspoints: 2, SharedMemory: 1}[o]
}

// Limits of the organisations.
const (
	MaxCell   = 8 * units.KiB
	MaxBanks  = 1 << 16
	MaxMemory = units.GiB
	// LongestVL15 is the longest packet on VL15, whose MTU is 256.
	LongestVL15 = 256 + MaxOverhead
)

// Sizes is the size of a buffer for each data VL. A single size stands for every VL.
type Sizes []units.Bytes

// Of returns the size for a data VL, or 0 if there is none.
func (s Sizes) Of(vl units.VL) units.Bytes {
	switch {
	case len(s) == 1:
		return s[0]
	case int(vl) < len(s):
		return s[vl]
	}
	return 0
}

// Tiles is the settings of a Tiled switch.
type Tiles struct {
	Size        int // the inputs of a sub-crossbar, and its outputs; it divides the switch's ports
	Row, Column Sizes
}

// MemoryKind is a kind of memory that only some organisations have.
type MemoryKind uint8

// The kinds of memory.
const (
	RowBuffer        MemoryKind = iota + 1 // for one input, one column of tiles and one output VL
	ColumnBuffer                           // for one row of tiles and one output VL
	CrosspointBuffer                       // for one input and one output VL
	CentralMemory                          // what the egress queues of a SharedMemory switch borrow beyond their reserves
)

var memoryNames = [...]string{"", "row", "column", "crosspoint", "memory"}

func (k MemoryKind) String() string { return memoryNames[k] }

// Memories is some memories of a switch that are alike.
type Memories struct {
	Kind  MemoryKind
	VL    units.VL // 0 for the CentralMemory, which serves all data VLs
	Count int
	Size  units.Bytes // of each, in whole cells
}

// Memories lists the memories of the switch's organisation, by kind and then by VL, with VL15 last.
func (s *Switch) Memories() (list []Memories) {
	ports := len(s.Ports)
	add := func(kind MemoryKind, count int, sizes Sizes) {
		for vl := range units.VL(s.DataVLs()) {
			list = append(list, Memories{kind, vl, count, sizes.Of(vl) / s.Cell * s.Cell})
		}
		list = append(list, Memories{kind, units.VL15, count, s.InCells(LongestVL15)})
	}
	switch s.Organisation {
	case Tiled:
		add(RowBuffer, ports*ports/s.Tiles.Size, s.Tiles.Row)
		add(ColumnBuffer, ports*ports/s.Tiles.Size, s.Tiles.Column)
	case BufferedCrosspoints:
		add(CrosspointBuffer, ports*ports, s.Crosspoint)
	case SharedMemory:
		list = []Memories{{Kind: CentralMemory, Count: 1, Size: s.Memory.Size / s.Cell * s.Cell}}
	}
	return list
}

// InCells rounds a length up to whole cells. The switch must not be a FlatCrossbar, which has none.
func (s *Switch) InCells(length units.Bytes) units.Bytes {
	return (length + s.Cell - 1) / s.Cell * s.Cell
}

// DataVLs returns the most data VLs that any of the switch's ports has.
func (s *Switch) DataVLs() (most int) {
	for _, p := range s.Ports {
		for vl := most; p != nil && vl < MaxDataVLs; vl++ {
			if p.Egress[vl] != 0 {
				most = vl + 1
			}
		}
	}
	return most
}

// Longest returns, by output VL, the longest packet that fits in every row, column or crosspoint buffer on its way.
func (s *Switch) Longest() (longest [16]units.Bytes) {
	copy(longest[:], slices.Repeat([]units.Bytes{MaxPacket}, len(longest)))
	for _, m := range s.Memories() {
		if m.Kind != CentralMemory {
			longest[m.VL] = min(longest[m.VL], m.Size)
		}
	}
	return longest
}

// HeaderToRequest returns L of docs/timing.md. Only a FlatCrossbar has an allocator, whose iterations add to the pipeline.
func (s *Switch) HeaderToRequest() units.Cycle {
	if s.Organisation == FlatCrossbar {
		return s.Pipeline + units.Cycle(s.Iterations)
	}
	return max(s.Pipeline, 1) // in the header's own cycle, a bus could find less than a word to move
}

// defaultMemoryCell is the Cell of a SharedMemory switch that names none.
const defaultMemoryCell units.Bytes = 128

// Organise clears the memories that the switch's organisation lacks, and gives a tile size, cell
// or number of banks that is 0 its default. Those follow from the datapath and the number of ports.
func (s *Switch) Organise(ports int) {
	given := *s
	s.Tiles, s.Crosspoint, s.Memory, s.Cell, s.Banks = Tiles{}, nil, Pool{}, 0, 0
	s.FanOut = s.FanOut && s.Organisation == FlatCrossbar
	word := min(s.Datapath, MaxCell)
	switch s.Organisation {
	case Tiled:
		s.Tiles, s.Cell = given.Tiles, cmp.Or(given.Cell, word)
		for size := 1; s.Tiles.Size == 0; size++ {
			if size*size >= ports && ports%size == 0 {
				s.Tiles.Size = size
			}
		}
	case BufferedCrosspoints:
		s.Crosspoint, s.Cell = given.Crosspoint, cmp.Or(given.Cell, word)
	case SharedMemory:
		s.Memory, s.Cell = given.Memory, cmp.Or(given.Cell, defaultMemoryCell)
		// Enough for every port's datapath, even if each cell is half empty or holds one 64-byte packet.
		filled := max(min(s.Cell/2, 64), 1)
		s.Banks = cmp.Or(given.Banks, min(int((units.Bytes(ports)*s.Datapath+filled-1)/filled), MaxBanks))
	}
}

func (s *Switch) validateOrganisation() error {
	if s.Organisation == FlatCrossbar {
		return cmp.Or(within("iterations", s.Iterations, 1, MaxIterations), within("read ports", s.ReadPorts, 1, MaxReadPorts))
	}
	if err := cmp.Or(within("organisation", int(s.Organisation), 0, len(organisationNames)-1), within("cell", s.Cell, 1, MaxCell)); err != nil {
		return err
	}
	switch size := s.Tiles.Size; {
	case s.Organisation == SharedMemory && s.Memory.Policy != "":
		return errors.New("a shared memory takes a cap or an alpha, and no policy")
	case s.Organisation == SharedMemory:
		return cmp.Or(within("shared memory", s.Memory.Size, 0, MaxMemory), validatePool(s.Memory), within("banks", s.Banks, 1, MaxBanks))
	case s.Organisation == Tiled && (size < 1 || len(s.Ports)%size != 0):
		return fmt.Errorf("the tile size is %d, which does not divide the %d ports", size, len(s.Ports))
	}
	for _, m := range s.Memories() {
		if err := within(fmt.Sprintf("the %s buffer of VL %d, in whole cells,", m.Kind, m.VL), m.Size, s.Cell, MaxBuffer); err != nil {
			return err
		}
	}
	return nil
}
