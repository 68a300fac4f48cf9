package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// The keys that a plan checks against the ports and the traffic.
const (
	TileSize         = "tiles.size"
	RowBuffer        = "tiles.row_buffer"
	ColumnBuffer     = "tiles.column_buffer"
	CrosspointBuffer = "buffer.crosspoint"
	CentralMemory    = "buffer.memory"
)

func (c *Chip) organisationKey() *schema.Key {
	return schema.Of("organisation", &c.Core.Organisation, schema.Labelled(sim.Organisations, sim.Organisation.String),
		"[What lies between](organisations.md) the input buffers and the egress queues").Optional()
}

// only refuses some keys unless the chip has one of these organisations. A scratch chip, which
// has no preset, takes them all: a tier's organisation may come from the sections below it.
func (c *Chip) only(keys schema.Keys, having ...sim.Organisation) schema.Keys {
	var names []string
	for _, o := range having {
		names = append(names, o.String())
	}
	needs := "organisation " + alternatives(names)
	if len(having) == len(sim.Organisations())-1 {
		needs = "an organisation other than crossbar"
	}
	for _, key := range keys {
		key.Only(needs, func() bool { return c.Preset == "" || slices.Contains(having, c.Core.Organisation) })
	}
	return keys
}

// memoryKeys is the keys of the memories that only some organisations have.
func (c *Chip) memoryKeys() schema.Keys {
	s := &c.Core
	sizes := func(s *sim.Sizes) *[]units.Bytes { return (*[]units.Bytes)(s) }
	limits := poolKeys(CentralMemory, &s.Memory, "").Pick(CentralMemory+CapSuffix, CentralMemory+AlphaSuffix)
	return slices.Concat(
		c.only(schema.Keys{
			schema.Of(TileSize, &s.Tiles.Size, schema.Or(schema.Count(1, sim.MaxPorts), auto), "The inputs and outputs of each sub-crossbar. It must divide the ports").
				Otherwise("`auto`: the least divisor that is at least their square root"),
			schema.Of(RowBuffer, sizes(&s.Tiles.Row), sizesByVL, "The buffer for each input, column and VL, or a list").Otherwise("`16KiB`"),
			schema.Of(ColumnBuffer, sizes(&s.Tiles.Column), sizesByVL, "The buffer for each output, row and VL, or a list").Otherwise("`8KiB`"),
		}, sim.Tiled),
		c.only(schema.Keys{
			schema.Of(CrosspointBuffer, sizes(&s.Crosspoint), sizesByVL, "The buffer for each input, output and VL, or a list").Otherwise("`8KiB`"),
		}, sim.BufferedCrosspoints),
		c.only(schema.Keys{
			schema.Of(CentralMemory, &s.Memory.Size, schema.Size(0, sim.MaxMemory), "What the egress queues borrow from, beyond their own `buffer.egress`").Otherwise("`16MiB`"),
			limits[0], limits[1].Otherwise("1, unless there is a cap"),
			schema.Of("buffer.banks", &s.Banks, schema.Or(schema.Count(1, sim.MaxBanks), auto), "Banks of that memory. Each writes one cell and reads one cell in a cycle").
				Otherwise("`auto`: enough for packets of any size"),
		}, sim.SharedMemory),
		c.only(schema.Keys{
			schema.Of("buffer.cell", &s.Cell, schema.Or(schema.Size(1, sim.MaxCell), auto), "Packets take whole cells of a row, column or crosspoint buffer, or of a shared memory").
				Otherwise("`auto`: `datapath`, or 128B for `shared-memory`"),
		}, sim.Tiled, sim.BufferedCrosspoints, sim.SharedMemory),
	)
}

// defaultEgress gives the egress queues their organisation's default, unless this section or one below it gives their size.
func (c *Chip) defaultEgress(section schema.Value) {
	c.egressGiven = c.egressGiven || section.Get("buffer.egress").Given()
	if preset, err := asic.Preset(c.Preset); err == nil && !c.egressGiven {
		c.Lanes.EgressSizes = preset.Port.Egress
		if c.Core.Organisation == sim.SharedMemory { // they borrow the rest
			c.Lanes.EgressSizes = []units.Bytes{c.Lanes.MTU + 128}
		}
	}
}

// Finish forgets which sections gave the chip's keys, once the last has been laid over it. Chips with the same settings are then equal.
func (c *Chip) Finish() { c.egressGiven = false }
