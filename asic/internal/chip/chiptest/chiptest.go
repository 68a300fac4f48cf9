// Package chiptest drives one chip from its wires, for the tests of cores and of the aggregation engine.
package chiptest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/chip"
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/link/linktest"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Bench is a chip on linktest's links. The far ends send when they are told to, whatever their credit, and have room for all that comes.
type Bench struct {
	*chip.Chip
	*linktest.Events
	Group *link.Group
	far   []link.Port
}

// Switch returns a switch in which LID n is on port n. A request follows its header by 2 cycles, and the datapath moves 2 bytes a cycle.
func Switch(ports int) *sim.Switch {
	s := &sim.Switch{Datapath: 2, Pipeline: 1, Iterations: 1, ReadPorts: 1, Allocator: sim.ISLIP, LFT: []units.Port{units.NoPort}}
	for i := range ports {
		s.Ports, s.LFT = append(s.Ports, linktest.Settings()), append(s.LFT, units.Port(i+1))
	}
	return s
}

// New returns a bench at cycle 0.
func New(t *testing.T, s *sim.Switch, newCore core.New) *Bench {
	t.Helper()
	b, config := &Bench{far: make([]link.Port, len(s.Ports))}, chip.Config{Switch: s, Clock: linktest.Clock}
	b.Group, b.Events = linktest.NewGroup(len(s.Ports), true)
	roomy := &sim.PortSettings{Input: [16]units.Bytes{0: units.MiB, 1: units.MiB}}
	for i, settings := range s.Ports {
		near, far := linktest.Ends(linktest.Link(), units.Port(i+1))
		config.Links, config.FarSide = append(config.Links, near), append(config.FarSide, roomy)
		config.Checks = append(config.Checks, forward.NewChecks(settings, near.Timing, s.Longest()))
		b.far[i].Init(b.Group, far)
		link.NewCredits(&b.far[i], &roomy.Input, &settings.Input)
	}
	var err error
	b.Chip, err = chip.New(b.Group, config, newCore)
	require.NoError(t, err)
	for i := range b.far {
		link.Join(&b.far[i], b.Port(uint8(i)))
	}
	return b
}

// Send starts a packet towards a port, in a cycle or as soon as the wire is free. Its header is in 18 cycles later.
func (b *Bench) Send(at units.Cycle, from units.Port, p packet.Packet) {
	d, far := b.Group.Descriptors.Get(), &b.far[from-1]
	d.Value = link.Transit{Packet: p}
	d.Value.SLID = units.LID(from)
	b.Group.Probing = false // only the chip's events are wanted
	far.Send(max(at, far.FreeAt), d)
	b.Group.Probing = true
}

// RunTo simulates the cycles before end.
func (b *Bench) RunTo(end units.Cycle) {
	b.Run(b.Group.Calendar.Next(), end, 0)
	b.Group.Calendar.SkipTo(end)
}

// Stats returns the figures from cycle 0 on.
func (b *Bench) Stats() *sim.Stats {
	now := b.Group.Calendar.Now
	s := &sim.Stats{Switches: make([][]sim.PortStats, 1), Pools: make([]sim.Occupancy, 1)}
	b.Group.Levels.Settle(now)
	b.Report(meter.Window{End: now, Now: now}, s)
	return s
}
