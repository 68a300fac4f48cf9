package scenario

import (
	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const defaultPreset = "ndr64"

// A resolver fills in a scenario, and remembers where its parts were written.
type resolver struct {
	Scenario
	source  Source
	root    value
	preset  asic.Config
	drafts  []*draft // the distinct ports; the first is that of links with no exception
	byHost  []*draft
	entries []value       // of Traffic
	engine  *sharp.Config // nil if the preset has none
	held    units.Bytes   // of whole vectors, by the collectives so far

	multicasts map[units.LID]multicastGroup // of Trees

	ownPreset  string            // the default that suits the topology
	partitions map[string]uint16 // by name; 0 if several have it
	dump       *topology.Topology
	qos        *qos
	complete   bool          // the tables are known to join all hosts
	cableKeys  map[int]layer // by cable of an explicit fabric
	classes    []*class
	trunks     []*draft           // the distinct ports between switches
	byCable    [][2]*draft        // between switches
	byEnd      map[sim.End]*draft // the same; made when it is needed
}

func (s Source) newResolver() *resolver {
	return &resolver{source: s, root: value{node: s.root, at: s.root.At, report: &report{}}}
}

// run stops at the first error, so each step may rely on those before it.
func (r *resolver) run(steps ...func()) error {
	for _, step := range steps {
		step()
		if r.root.report.err != nil {
			return r.root.report.err
		}
	}
	return nil
}

// Resolve fills in the defaults and checks the result. Its error is a *document.Error.
func (s Source) Resolve() (*Scenario, error) {
	r := s.newResolver()
	if err := r.run(
		r.readVersion, r.readKeys, r.readTopology, r.readChip, r.readSharp, r.readFabric, r.readTables, r.readPartitions, r.readQoS, r.readPorts, r.finishPools,
		r.readTraffic, r.readReliable, r.placeReplays, r.numberGroups, r.checkRoutes, r.readDirected, r.readCollectives, r.readRun, r.readInterval,
		r.checkLanes, r.checkPaths, r.checkPartitions, r.checkLength, r.routeReplays, r.routeMulticast,
		r.readCongestion, r.checkCollectives, r.seedCollectives, r.addressEngines, r.readEvents,
		r.trimPorts, r.finishFabric, r.keepLayers,
		r.adviseLinks, r.adviseBitErrors, r.adviseLifetimes, r.adviseWithholds, r.adviseWindow,
	); err != nil {
		return nil, err
	}
	resolved := r.Scenario
	resolved.Warnings = r.root.report.warnings
	return &resolved, nil
}

func (r *resolver) readKeys() {
	if r.root.node.Kind == document.Blank {
		r.root.warn("it is empty, so every key has its default", "check that this is the file you meant")
	}
	rootSchema.checkKeys(r.root)
}

func (r *resolver) readChip() {
	v := r.root.get("chip")
	name := choose(v.get("preset"), r.ownPreset, asic.Presets()...)
	p, _ := asic.Preset(name) // name is one of Presets
	r.preset = p
	r.Chip = Chip{
		Preset:   name,
		Ports:    v.get("ports").count(p.Ports, sim.MinPorts, sim.MaxPorts),
		Clock:    bounded(v.get("clock"), p.Clock, sim.MinClock, sim.MaxClock, quantity.ParseFrequency, quantity.FormatFrequency),
		Datapath: p.Datapath, Forwarding: p.Forwarding, Queueing: p.Queueing, Allocator: p.Allocator,
		Iterations: p.Iterations, ReadPorts: p.ReadPorts, Pipeline: p.Pipeline,
	}
	r.Chip.readCore(v)
}

// readCore reads the keys in which the switches of a fabric may differ, apart from those of ports.
func (c *Chip) readCore(v value) {
	c.Datapath = v.get("datapath").size(c.Datapath, 1, sim.MaxDatapath)
	c.Forwarding = choose(v.get("forwarding"), c.Forwarding, asic.CutThrough, asic.StoreAndForward)
	c.Queueing = choose(v.get("queueing"), c.Queueing, asic.VOQ, asic.FIFO)
	c.Allocator = choose(v.get("allocator"), c.Allocator, crossbar.Algorithms()...)
	c.Iterations = v.get("iterations").count(c.Iterations, 1, sim.MaxIterations)
	c.ReadPorts = v.get("read_ports").count(c.ReadPorts, 1, sim.MaxReadPorts)
	c.Pipeline = units.Cycle(v.get("pipeline").count(int(c.Pipeline), 0, int(sim.MaxPipeline)))
}

func (r *resolver) allHosts() []int {
	all := make([]int, r.Fabric.Hosts)
	for h := range all {
		all[h] = h
	}
	return all
}
