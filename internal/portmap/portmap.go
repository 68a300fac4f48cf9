// Package portmap shows a network port by port, with the rules that follow from
// its settings alone. It serves what reads a run's events: the checker, the RTL
// judge, explanations, captures and waveforms. Neither engine uses it.
package portmap

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Lengths on the wire, without framing.
const (
	LRHLength    units.Bytes = 8 // a switch reports a packet once it has this much
	UpdateLength units.Bytes = 6
)

// Port is one end of a link.
type Port struct {
	At       sim.End
	Chip     *sim.Switch // nil at a host
	Host     *sim.Host   // nil at a switch
	Link     *sim.Link
	Settings *sim.PortSettings
	Peer     *Port
	Delay    units.Tick // from one core to the other
	Outages  []sim.Interval
	Wire     serdes.Wire // idle; a copy can follow the port's packets

	fitsCore *[16]units.Bytes // the Longest of Chip
}

// Of returns the ports by node and number, with nil where there is no link.
func Of(n *sim.Network) [][]*Port { return Wrap(n, func(p *Port) *Port { return p }) }

// Wrap is Of for a caller that keeps its own state with each port.
func Wrap[T any](n *sim.Network, wrap func(*Port) *T) (all [][]*T) {
	fitsCore := make([][16]units.Bytes, len(n.Switches))
	for i := range n.Switches {
		all, fitsCore[i] = append(all, make([]*T, 1+len(n.Switches[i].Ports))), n.Switches[i].Longest()
	}
	for range n.Hosts {
		all = append(all, make([]*T, 2))
	}
	outages := n.OutagesByLink()
	for i := range n.Links {
		l, ends := &n.Links[i], new([2]Port)
		for side, at := range l.Ends {
			ends[side] = Port{at, nil, nil, l, n.Settings(at), &ends[1-side], n.Clock.Ticks(l.Delay()), outages[i], serdes.NewWire(l.Rate, n.Clock), nil}
			if n.IsSwitch(at.Node) {
				ends[side].Chip, ends[side].fitsCore = &n.Switches[at.Node], &fitsCore[at.Node]
			} else {
				ends[side].Host = &n.Hosts[at.Node-n.HostNode(0)]
			}
		}
		for side, at := range l.Ends {
			all[at.Node][at.Port] = wrap(&ends[side])
		}
	}
	return all
}

// Down reports whether the link is in an outage.
func (p *Port) Down(now units.Cycle) bool { return sim.Upcoming(p.Outages, now).From <= now }

// Carries reports whether the other end sees the packet or credit update that an event sends, before any outage.
func (p *Port) Carries(e *sim.Event) bool {
	seen := e.Tail
	if e.Kind != sim.CreditOut {
		seen = e.Head + p.Wire.Time(LRHLength)
	}
	return p.Outages == nil || (seen+p.Delay).Edge() < sim.Upcoming(p.Outages, e.Cycle).From
}

// WireTime returns the time of a packet and its framing, rounded up.
func (p *Port) WireTime(length units.Bytes) units.Tick { return p.Wire.Time(length + p.Link.Framing) }

// Operational reports whether the link has a VL.
func (p *Port) Operational(vl units.VL) bool { return vl == units.VL15 || int(vl) < p.Link.VLs }

// Block returns the unit in which a VL's input buffer is counted.
func (p *Port) Block(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return sim.MinCreditBlock
	}
	return p.Link.CreditBlock
}

// Blocks returns the blocks that a packet takes on a VL.
func (p *Port) Blocks(vl units.VL, length units.Bytes) int64 {
	return int64(units.BlocksOf(length, p.Block(vl)))
}

// Reserve returns the blocks that a VL's input buffer has without borrowing.
func (p *Port) Reserve(vl units.VL) int64 { return int64(p.Settings.Input[vl] / p.Block(vl)) }

// FirstCredit returns the FCCL that the port has advertised at cycle 0.
func (p *Port) FirstCredit(vl units.VL) int64 { return min(p.Reserve(vl), int64(sim.CreditLimit)) }

// Borrows reports whether a VL's input buffer can grow beyond its reserve.
func (p *Port) Borrows(vl units.VL) bool {
	return p.Chip != nil && vl != units.VL15 && p.Chip.Shared.Size+p.Settings.Shared.Size > 0
}

// Longest returns the longest packet that the port sends on a VL.
func (p *Port) Longest(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return 256 + sim.MaxOverhead
	}
	return p.Link.MTU + sim.MaxOverhead
}

// Serves reports whether the VL arbiter ever picks a VL.
func (p *Port) Serves(vl units.VL) bool {
	lists := func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 }
	return vl == units.VL15 || slices.ContainsFunc(p.Settings.VLArb.High, lists) || slices.ContainsFunc(p.Settings.VLArb.Low, lists)
}

// Malformed returns why the port, as an input, drops a packet for its headers, if it does.
func (p *Port) Malformed(pk *packet.Packet) packet.Drop {
	switch {
	case pk.Flags&packet.BadLVer != 0:
		return packet.DropBadLVer
	case pk.Flags&packet.BadLength != 0 || pk.Length > p.Link.MTU+sim.MaxOverhead:
		return packet.DropBadLength
	case pk.DLID == 0:
		return packet.DropBadDLID
	case !p.Operational(pk.VL):
		return packet.DropBadVL
	case pk.VL == units.VL15 && pk.Flags&(packet.GRH|packet.NoBTH) != 0:
		return packet.DropBadVL15
	}
	return packet.NotDropped
}

// Admits returns the VL on which the port, as an output, sends a packet from an input, or else why it drops it. p may be nil.
func (p *Port) Admits(in units.Port, pk *packet.Packet) (units.VL, packet.Drop) {
	if p == nil {
		return 0, packet.DropInactive
	}
	vl := pk.VL
	if vl != units.VL15 {
		vl = p.Settings.VL(in, pk.SL)
	}
	switch {
	case pk.VL != units.VL15 && int(vl) >= p.Link.VLs:
		return 0, packet.DropVLMapping
	case pk.Length > min(p.Longest(vl), p.Settings.Egress[vl], p.fitsCore[vl]):
		return 0, packet.DropNeighborMTU
	case !p.Settings.PassesOut(pk):
		return 0, packet.DropPartitionOut
	}
	return vl, packet.NotDropped
}

// Takes reports whether Admits finds no reason to drop a packet.
func (p *Port) Takes(in units.Port, pk *packet.Packet) bool {
	_, drop := p.Admits(in, pk)
	return drop == packet.NotDropped
}
