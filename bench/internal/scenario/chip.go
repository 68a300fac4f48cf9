package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// DefaultPreset is the chip of most topologies.
const DefaultPreset = "ndr64"

// Chip is a switch.
type Chip struct {
	Preset     string
	Ports      int
	Clock      units.Frequency
	Core       sim.Switch // goes to the engine as it is, with a name, ports and tables added
	Lanes      Lanes      // of the ports that no exception covers
	PairTables []PairTable

	egressGiven bool // by a section so far
}

func (c *Chip) keys() schema.Keys {
	return append(schema.Keys{
		schema.Of("preset", &c.Preset, schema.Choices(asic.Presets), "A [class of chip](presets.md). Some topologies have their own default"),
		schema.Of("ports", &c.Ports, schema.Count(sim.MinPorts, sim.MaxPorts), "Ports of the switch"),
		schema.Of("clock", &c.Clock, schema.Measure(sim.MinClock, sim.MaxClock, quantity.ParseFrequency, quantity.FormatFrequency), "The core clock"),
	}, c.switchKeys()...)
}

// switchKeys is the keys in which the switches of a fabric may differ: tiers and chips take them too.
func (c *Chip) switchKeys() schema.Keys {
	s := &c.Core
	builtIn := slices.Concat(schema.Keys{
		c.organisationKey(),
		schema.Of("datapath", &s.Datapath, schema.Size(1, sim.MaxDatapath), "What a crossbar port, or a bus, moves per cycle"),
		schema.Of("forwarding", &s.StoreAndForward, schema.Either(asic.CutThrough, asic.StoreAndForward), "When a packet may start across the chip"),
		schema.Of("queueing", &s.FIFO, schema.Either(asic.VOQ, asic.FIFO), "An input has a queue per output and VL, or only per VL"),
	}, c.only(schema.Keys{
		schema.Of("allocator", &s.Allocator, schema.Choices(crossbar.Algorithms), "How inputs are matched to outputs"),
		schema.Of("iterations", &s.Iterations, schema.Count(1, sim.MaxIterations), "Iterations of the allocator"),
		schema.Of("read_ports", &s.ReadPorts, schema.Count(1, sim.MaxReadPorts), "Outputs that one input can feed at once"),
		schema.Of("multicast", &s.FanOut, schema.Either("serial", "fan-out"), "The crossbar reads a multicast packet once for each output, or once for all that are free").
			Default("fan-out").Version1("serial").Optional(),
	}, sim.FlatCrossbar), schema.Keys{
		schema.Of("pipeline", &s.Pipeline, schema.Count(0, sim.MaxPipeline), "Cycles from header to request"),
	})
	memories := c.memoryKeys()
	for _, key := range slices.Concat(builtIn, memories) {
		key.Only("the built-in chip", func() bool { return s.Model == "" })
	}
	return slices.Concat(schema.Keys{
		schema.Of("model", &s.Model, registered("built-in", sim.Models), "A [registered node](../guide/extending.md#a-whole-switch) to run in place of the chip").
			Otherwise("`built-in`").Shown(func() bool { return s.Model != "" }),
		schema.Of("params", &s.Params, schema.Params, "Any keys, which that node gets as JSON").Otherwise("None").
			Only("a model", func() bool { return s.Model != "" }).Optional(),
	}, builtIn, c.Lanes.keys(), schema.Keys{
		schema.Of("sl2vl_by_input", &c.PairTables, pairTables, "[Tables for pairs](scenario.md#sl-to-vl-by-input) of input and output, in place of the output's `sl2vl`. A later item wins").
			Otherwise("None").Optional(),
	}, poolKeys(ChipPool, &s.Shared, "One pool for all input ports. A VL borrows from its port's pool first"), memories)
}

// Overlay changes the chip by the keys that a tier, or an entry of chips, gives.
func (c *Chip) Overlay(section schema.Value) {
	c.switchKeys().Overlay(section)
	c.defaultEgress(section)
}

// ReadChip reads chip, link and host over their preset. A plan calls it again if an imported fabric needs another default.
func (s *Scenario) ReadChip(defaultPreset string) {
	chip := s.Where.Get("chip")
	s.Chip.Preset = defaultPreset
	keys := s.Chip.keys()
	keys.Pick("preset").Read(chip)
	s.loadPreset(s.Chip.Preset)
	keys.Read(chip)
	s.Chip.defaultEgress(chip)
	if s.Fabric.OpenSM == "" && !chip.Get("vlarb.capacity").Given() {
		s.Chip.Lanes.ArbCapacity = 0 // that of version 1 cuts nothing here, so it stays out of the filled-in JSON
	}
	switch engine := chip.Get("sharp"); {
	case s.Sharp != nil:
		sharpKeys(s.Sharp).Read(engine)
	case engine.Given():
		engine.Fail(s.Chip.Preset+" has no aggregation engine", EngineRemedy+", or remove the key")
	}
	s.Link.keys().Read(s.Where.Get("link"))
	schema.Keys{s.Host.section()}.Read(s.Where)
}

func (s *Settings) loadPreset(name string) {
	c, _ := asic.Preset(name) // the name is one of asic.Presets
	p := c.Port
	s.Chip = Chip{
		Preset: name, Ports: c.Ports, Clock: c.Clock,
		Core:  c.Switch(),
		Lanes: Lanes{VLs: p.VLs, MTU: p.MTU, InputSizes: p.Input, EgressSizes: p.Egress, VL15: p.VL15},
	}
	s.Link = Link{Link: p.Link, Sim: sim.Link{Framing: p.Framing, CreditBlock: p.CreditBlock, UpdateBlocks: p.UpdateBlocks, UpdateTimeout: p.UpdateTimeout}}
	s.Sharp = nil
	if engine, found := sharp.Preset(name); found {
		s.Sharp = &engine
	}
}

// EngineRemedy tells a user whose chip has no aggregation engine what to do.
const EngineRemedy = "use a preset that has one (edr36, hdr40, ndr64, xdr144)"

// largestElement is the size of which a segment's payload is a multiple, so that no segment ends inside an element.
const largestElement units.Bytes = 16

func sharpKeys(c *sharp.Config) schema.Keys {
	payload := schema.Size(largestElement, MaxMTU).Checked(func(v schema.Value, size units.Bytes) {
		if size%largestElement != 0 {
			v.Fail(fmt.Sprintf("%d bytes is not a multiple of %d, the largest element", size, largestElement), nearestMultiples(size, largestElement))
		}
	})
	return schema.Keys{
		schema.Of("memory", &c.Memory, schema.Size(largestElement, 4*units.GiB),
			"The [aggregation engine's](scenario.md#aggregation-engines) memory. Ports share it equally, and each needs a segment for each tree. 1MiB on `edr36`, 9MiB on `xdr144`"),
		schema.Of("streaming_trees", &c.StreamingTrees, schema.Count(0, sim.MaxPorts),
			"Streaming trees that run at once. With more than 2, each port carries one at a time. 0 on `edr36`, 2 on `hdr40`, 144 on `xdr144`"),
		schema.Of("outstanding", &c.Outstanding, schema.Count(1, 1<<16), "Operations in flight, over all low-latency trees. 64 on `edr36`"),
		schema.Of("width", &c.Width, schema.Or(schema.Size(1, sim.MaxDatapath), auto),
			"How much of each child's vector it combines per cycle. `auto` is each switch's `datapath`; in version 1 the default is the preset's").
			Default(auto).Version1(quantity.FormatSize(c.Width)),
		schema.Of("latency", &c.Latency, schema.Count(0, sim.MaxPipeline), "Cycles of its arithmetic"),
		schema.Of("payload", &c.Payload, payload, "Data in a low-latency operation, a multiple of 16 bytes. 256B on `edr36`"),
		schema.Of("retry_delay", &c.RetryDelay, schema.Time(10*units.Nanosecond, 100*units.Millisecond),
			"From the loss of a segment until its tree [resumes](aggregation.md#losses-and-failures)").Default("2us").Optional(),
	}
}

func nearestMultiples(size, step units.Bytes) string {
	below := size / step * step
	if below == 0 {
		return "use " + quantity.FormatSize(step)
	}
	return fmt.Sprintf("use %s or %s", quantity.FormatSize(below), quantity.FormatSize(below+step))
}
