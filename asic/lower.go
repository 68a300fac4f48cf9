package asic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// Switch returns the settings that belong to no one port, as a sim.Network has them.
func (c *Config) Switch() sim.Switch {
	return sim.Switch{
		Organisation: c.Organisation, Datapath: c.Datapath, Pipeline: c.Pipeline,
		StoreAndForward: c.Forwarding == StoreAndForward, FIFO: c.Queueing == FIFO,
		Allocator: c.Allocator, Iterations: c.Iterations, ReadPorts: c.ReadPorts, FanOut: c.FanOut,
		Tiles: c.Tiles, Crosspoint: c.Crosspoint, Memory: c.Memory, Banks: c.Banks, Cell: c.Cell, Shared: c.Shared,
	}
}

// network returns the chip with a partner on each port that is up. The switch is
// the first end of every link. The engine checks the ranges that this does not.
func (c *Config) network() (*sim.Network, error) {
	switch {
	case c.Ports < sim.MinPorts || c.Ports > sim.MaxPorts:
		return nil, fmt.Errorf("ports is %d; it must be %d to %d", c.Ports, sim.MinPorts, sim.MaxPorts)
	case c.Forwarding != CutThrough && c.Forwarding != StoreAndForward:
		return nil, fmt.Errorf("forwarding %q is neither %s nor %s", c.Forwarding, CutThrough, StoreAndForward)
	case c.Queueing != VOQ && c.Queueing != FIFO:
		return nil, fmt.Errorf("queueing %q is neither %s nor %s", c.Queueing, VOQ, FIFO)
	}
	for port := range c.Exceptions {
		if port < 1 || int(port) > c.Ports {
			return nil, fmt.Errorf("there is an exception for port %d, but the ports are 1 to %d", port, c.Ports)
		}
	}
	s := c.Switch()
	s.Name, s.Ports, s.MFT = "chip", make([]*sim.PortSettings, c.Ports), map[LID][]Port{}
	s.Organise(c.Ports)
	n := &sim.Network{Clock: c.Clock, Seed: c.Seed, Switches: []sim.Switch{s}}
	for i := range c.Ports {
		port := Port(i + 1)
		p, differs := c.Exceptions[port]
		if !differs {
			p = c.Port
		}
		if err := p.attach(n, port); err != nil {
			return nil, fmt.Errorf("port %d: %w", port, err)
		}
	}
	return n, nil
}

func (p *PortConfig) attach(n *sim.Network, port Port) error {
	settings := &sim.PortSettings{Shared: p.Shared}
	n.Switches[0].Ports[port-1] = settings
	if p.Down {
		return nil
	}
	if err := p.Link.Validate(); err != nil {
		return err
	}
	if p.VLs < 1 || p.VLs > sim.MaxDataVLs {
		return fmt.Errorf("VLs is %d; it must be 1 to %d", p.VLs, sim.MaxDataVLs)
	}
	if err := errors.Join(p.fillBuffers(settings), p.fillTables(settings, len(n.Switches[0].Ports))); err != nil {
		return err
	}
	partner := &sim.PortSettings{VLArb: settings.VLArb}
	for vl := range partner.Input {
		partner.Input[vl] = cmp.Or(p.Partner, Bytes(sim.CreditLimit)*p.CreditBlock)
	}
	n.Links = append(n.Links, sim.Link{
		Ends: [2]sim.End{{Node: 0, Port: port}, {Node: n.HostNode(len(n.Hosts)), Port: 1}},
		Rate: p.Link.DataRate(), Cable: p.Link.CableDelay(), PHY: p.Link.PHYLatency, FEC: p.Link.FECLatency(),
		Framing: p.Framing, PacketSpacing: p.Link.Spacing(), VLs: p.VLs, MTU: p.MTU,
		CreditBlock: p.CreditBlock, UpdateBlocks: p.UpdateBlocks, UpdateTimeout: p.UpdateTimeout,
		Errors: sim.Errors{KeepAlive: n.Clock.Cycles(p.Link.KeepAlivePeriod())},
	})
	n.Hosts = append(n.Hosts, sim.Host{Name: fmt.Sprintf("partner of port %d", port), Port: partner})
	return nil
}

func (p *PortConfig) fillBuffers(s *sim.PortSettings) error {
	longest, block := p.MTU+sim.MaxOverhead, max(p.CreditBlock, 1)
	fill := func(name string, sizes []Bytes, least Bytes, byVL []Bytes) error {
		if len(sizes) != 1 && len(sizes) != p.VLs {
			return fmt.Errorf("%s has %d sizes for %d VLs; give one, or one for each", name, len(sizes), p.VLs)
		}
		if smallest := slices.Min(sizes); smallest < least {
			return fmt.Errorf("%s of %d bytes cannot hold the longest packet; it needs %d", name, smallest, least)
		}
		for vl := range p.VLs {
			byVL[vl] = sizes[vl%len(sizes)]
		}
		return nil
	}
	const managementPacket = 5 * 64
	if p.VL15 < managementPacket {
		return fmt.Errorf("VL15 of %d bytes cannot hold a management packet; it needs %d", p.VL15, managementPacket)
	}
	s.Input[units.VL15], s.Egress[units.VL15] = p.VL15, p.VL15
	least := Bytes(units.BlocksOf(longest, block)) * block
	return errors.Join(
		fill("Input", p.Input, least, s.Input[:]),
		fill("Partner", []Bytes{cmp.Or(p.Partner, least)}, least, make([]Bytes, p.VLs)),
		fill("Egress", p.Egress, longest, s.Egress[:]),
	)
}

func (p *PortConfig) fillTables(s *sim.PortSettings, ports int) error {
	s.VLArb = p.VLArb.Within(p.VLs)
	if len(p.VLArb.High)+len(p.VLArb.Low) == 0 {
		for vl := range VL(p.VLs) {
			s.VLArb.Low = append(s.VLArb.Low, crossbar.Entry{VL: vl, Weight: 64})
		}
	}
	arbiter := crossbar.NewVLArbiter(s.VLArb)
	var err error
	s.SL2VL, err = p.slToVL("SL2VL", p.SL2VL, arbiter.Served())
	if err != nil || len(p.SL2VLFrom) == 0 {
		return err
	}
	s.SL2VLFrom = map[Port][16]VL{}
	for _, in := range slices.Sorted(maps.Keys(p.SL2VLFrom)) {
		if in < 1 || int(in) > ports {
			return fmt.Errorf("SL2VLFrom has a table for input %d, but the ports are 1 to %d", in, ports)
		}
		s.SL2VLFrom[in], err = p.slToVL("its table", p.SL2VLFrom[in], arbiter.Served())
		if err != nil {
			return fmt.Errorf("SL2VLFrom for input %d: %w", in, err)
		}
	}
	return nil
}

// slToVL checks an SL-to-VL table. nil is SL modulo VLs.
func (p *PortConfig) slToVL(name string, given []VL, served units.VLMask) (table [16]VL, _ error) {
	if given != nil && len(given) != len(table) {
		return table, fmt.Errorf("%s has %d entries; it needs %d", name, len(given), len(table))
	}
	for sl := range table {
		vl := VL(sl % p.VLs)
		if given != nil {
			vl = given[sl]
		}
		if vl > units.VL15 || vl != units.VL15 && !served.Has(vl) {
			return table, fmt.Errorf("SL %d maps to VL %d, which has no arbitration entry; add one, or map the SL to 15", sl, vl)
		}
		table[sl] = vl
	}
	return table, nil
}
