// Package chip is the built-in switch. It puts the input pipeline, a core, the
// aggregation engine and the output ports together, and runs their stages in order.
package chip

import (
	"unsafe"

	"github.com/ibchip/ibchip/asic/internal/aggregate"
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// Config describes a switch.
type Config struct {
	Switch  *sim.Switch
	Node    sim.NodeID
	Seed    uint64
	Clock   units.Frequency
	Links   []link.Config       // by port index
	Checks  []*forward.Checks   // likewise; nil where there is no cable
	FarSide []*sim.PortSettings // likewise: the settings at the other end
}

// Chip is one switch.
type Chip struct {
	shared     core.Switch // what the core has too
	core       core.Core
	aggregator *aggregate.Engine // nil if the switch has none
	words      int               // in a set of its ports
	ports      egress.Ports
	pool       *link.Pool
	touched    *link.Descriptor // keeps the compiler from dropping a prefetch
	pipeline   forward.Pipeline
}

// New returns a switch with a core that newCore makes.
func New(g *link.Group, config Config, newCore core.New) (_ *Chip, err error) {
	s := config.Switch
	c := &Chip{words: (len(s.Ports) + 63) / 64, pool: link.NewPool(s.Shared)}
	c.ports.Init(g, config.Links, s.Ports)
	c.pipeline.Init(s, c.ports.All, config.Checks, draw.New(config.Seed, int(config.Node), draw.Adaptive))
	c.equipPorts(config)
	c.shared = core.Switch{
		Config: s, Node: config.Node, Seed: config.Seed, Group: g, Ports: c.ports.All, Pipeline: &c.pipeline,
		Ordered: g.Probing || c.pipeline.Adapts() || s.Shared.Size != 0,
	}
	if c.core, err = newCore(c.shared); err != nil {
		return nil, err
	}
	c.ports.OnOpen(c.core.Opened)
	if s.Aggregator != nil {
		if c.aggregator, err = aggregate.New(s, &c.ports, &c.pipeline); err != nil {
			return nil, err
		}
		c.pipeline.Agent = c.aggregator
	}
	c.awaitReroute()
	return c, nil
}

// equipPorts gives each cabled port its flow control, and the parts that its settings ask for.
func (c *Chip) equipPorts(config Config) {
	var borrowers []*link.Credits
	for i, settings := range config.Switch.Ports {
		p := &c.ports.All[i]
		if p.Timing == nil {
			continue
		}
		credits := link.NewCredits(&p.Port, &settings.Input, &config.FarSide[i].Input)
		if settings.Shared.Size != 0 || config.Switch.Shared.Size != 0 {
			credits.Borrow(link.NewPool(settings.Shared), c.pool)
			borrowers = append(borrowers, credits)
		}
		p.AddLifetimes(settings.Lifetimes, config.Clock)
		p.AddMarking(settings.Marking, config.Seed)
	}
	for _, credits := range borrowers {
		credits.StartLoans()
	}
}

// Port returns the link layer of a port, by index.
func (c *Chip) Port(index uint8) *link.Port { return &c.ports.All[index].Port }

// Output returns a port with its egress queues, by index.
func (c *Chip) Output(index uint8) *egress.Port { return &c.ports.All[index] }

// Tables returns the switch's forwarding tables.
func (c *Chip) Tables() *forward.Tables { return &c.pipeline.Tables }

// AddOutage adds an outage to the switch's end of a link.
func (c *Chip) AddOutage(index uint8, i sim.Interval) {
	c.ports.All[index].AddOutage(i)
	c.ports.AwaitOutages()
}

// ResetTree has the aggregation engine empty a tree in cycle now, and reports whether the tree passes it.
func (c *Chip) ResetTree(now units.Cycle, tree uint16, first int64) bool {
	return c.aggregator != nil && c.aggregator.Reset(now, tree, first)
}

func (c *Chip) awaitReroute() {
	if at := c.pipeline.NextReroute(); at != units.Never {
		c.shared.Group.Calendar.Wake(at, link.ScheduleStage)
	}
}

// Prefetch loads the switch's state into the processor's cache.
func (c *Chip) Prefetch() byte {
	return prefetch.Head(c, unsafe.Offsetof(c.ports)) + c.ports.Prefetch() + c.core.Prefetch() + c.pipeline.Prefetch()
}
