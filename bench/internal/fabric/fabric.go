// Package fabric builds the network that a scenario describes: switches, hosts,
// cables, addresses and forwarding tables.
package fabric

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Build returns one switch with host h on port h+1. Link h is that host's, and its first end is the switch's.
func Build(s *scenario.Scenario) *model.Network {
	var pool settingsPool
	chip := newSwitch("switch0", &s.Chip, &pool)
	chip.LFT = make([]units.Port, scenario.LID(len(s.Ports)))
	chip.LFT[0] = units.NoPort
	n := &model.Network{Clock: s.Chip.Clock, Seed: s.Run.Seed, Switches: []model.Switch{chip}}
	for h, p := range s.Ports {
		chip.Ports[h] = pool.share(switchSettings(&p.Lanes))
		chip.LFT[scenario.LID(h)] = portOf(h)
		n.Hosts = append(n.Hosts, model.Host{
			Name: "host" + strconv.Itoa(h), LID: scenario.LID(h), Port: pool.share(hostSettings(p)), Drain: p.Host.Drain,
			Withhold: withholds(p.Host.Withhold, n.Clock),
		})
		n.Links = append(n.Links, newLink(p, model.End{Node: 0, Port: portOf(h)}, model.End{Node: n.HostNode(h), Port: 1}))
	}
	for i := range s.Traffic {
		if t := &s.Traffic[i]; t.Pattern == scenario.Multicast {
			for _, h := range t.To {
				chip.MFT[t.LID] = append(chip.MFT[t.LID], portOf(h))
			}
		}
	}
	addRoutes(&n.Switches[0], s)
	return n
}

func withholds(list []scenario.Withhold, clock units.Frequency) (inCycles []model.Withhold) {
	for _, w := range list {
		until := units.Never
		if w.Until != 0 {
			until = clock.Cycles(w.Until)
		}
		inCycles = append(inCycles, model.Withhold{VLs: w.VLs, From: clock.Cycles(w.From), Until: until})
	}
	return inCycles
}

// addRoutes routes the LIDs that replays send to, and then those that the scenario lists.
func addRoutes(chip *model.Switch, s *scenario.Scenario) {
	route := func(lid units.LID, port units.Port) {
		for int(lid) >= len(chip.LFT) {
			chip.LFT = append(chip.LFT, units.NoPort)
		}
		chip.LFT[lid] = port
	}
	for lid, h := range s.Routes {
		if route(lid, units.NoPort); h != scenario.NoHost {
			route(lid, portOf(h))
		}
	}
	for lid, port := range s.Fabric.Routes {
		route(lid, port)
	}
	for lid, members := range s.Groups {
		for _, h := range members {
			chip.MFT[lid] = append(chip.MFT[lid], portOf(h))
		}
	}
}

func portOf(host int) units.Port { return units.Port(host + 1) }

func newSwitch(name string, c *scenario.Chip, pool *settingsPool) model.Switch {
	return model.Switch{
		Name:            name,
		Datapath:        c.Datapath,
		Pipeline:        c.Pipeline,
		StoreAndForward: c.Forwarding == asic.StoreAndForward,
		FIFO:            c.Queueing == asic.FIFO,
		Allocator:       c.Allocator,
		Iterations:      c.Iterations,
		ReadPorts:       c.ReadPorts,
		Shared:          c.Shared,
		Ports:           slices.Repeat([]*model.PortSettings{pool.share(switchSettings(&c.Lanes))}, c.Ports),
		MFT:             map[units.LID][]units.Port{},
	}
}

func newLink(p *scenario.Port, a, b model.End) model.Link {
	l := &p.Link
	return model.Link{
		Ends:          [2]model.End{a, b},
		Rate:          l.DataRate(),
		Framing:       l.Framing,
		Cable:         l.CableDelay(),
		PHY:           l.PHYLatency,
		FEC:           l.FECLatency(),
		VLs:           p.Lanes.VLs,
		MTU:           p.Lanes.MTU,
		CreditBlock:   l.CreditBlock,
		UpdateBlocks:  l.UpdateBlocks,
		UpdateTimeout: l.UpdateTimeout,
	}
}

// tables copies the VL tables, so that a change to a network never reaches its scenario.
func tables(l *scenario.Lanes) model.PortSettings {
	return model.PortSettings{
		SL2VL: l.SL2VL,
		VLArb: model.VLArb{High: slices.Clone(l.VLArb.High), Low: slices.Clone(l.VLArb.Low), HighLimit: l.VLArb.HighLimit},
	}
}

func switchSettings(l *scenario.Lanes) *model.PortSettings {
	s := tables(l)
	s.Shared = l.Shared
	copy(s.Input[:], l.Input)
	copy(s.Egress[:], l.Egress)
	s.Input[units.VL15], s.Egress[units.VL15] = l.VL15, l.VL15
	return &s
}

func hostSettings(p *scenario.Port) *model.PortSettings {
	s := tables(&p.Lanes)
	for vl := range p.Lanes.VLs {
		s.Input[vl] = p.Host.Buffer
	}
	s.Input[units.VL15] = p.Host.Buffer
	return &s
}

// A settingsPool keeps one copy of each distinct setting.
type settingsPool []*model.PortSettings

func (pool *settingsPool) share(s *model.PortSettings) *model.PortSettings {
	for _, known := range *pool {
		if reflect.DeepEqual(known, s) {
			return known
		}
	}
	*pool = append(*pool, s)
	return s
}
