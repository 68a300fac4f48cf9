package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

func newPort(c *chip, index uint8, rarities *portRarities) port {
	return port{chip: c, index: index, updateAt: units.Never, nextUpdate: units.Never, portRarities: rarities}
}

// plugIn gives a chip its lanes, its hosts and its calendar.
func (b *builder) plugIn(c *chip) {
	plugs := b.plugs[c.node]
	var lanes, hostLanes, hosts int
	for _, p := range plugs {
		lanes += p.vls
		if !b.Network.IsSwitch(p.far.Node) {
			hostLanes, hosts = hostLanes+p.vls, hosts+1
		}
	}
	// The spare capacity lets the last port, too, see its lanes as an array of 16.
	c.lanes, c.outputs = make([]lane, 0, lanes+hostLanes+16), make([]outputLane, lanes, lanes+16)
	lanes += len(c.ports)
	c.hosts, c.levels, c.areas, c.voqs = make([]host, 0, hosts), newInputLevels(lanes), make([]float64, lanes), make([][]queue, lanes)
	if c.config.FIFO {
		c.fifos = make([]fifo, lanes)
	}
	for _, p := range plugs {
		port := b.equipSwitchPort(c, p)
		c.reach = max(c.reach, c.latency, port.wireCycles(p.link.longest), 2*earliest(p.link.delay))
	}
	for _, p := range plugs {
		if !b.Network.IsSwitch(p.far.Node) {
			b.addHost(c, p)
		}
	}
	c.calendar.init(len(c.ports), c.watched || c.config.Aggregator != nil || len(c.config.Reroutes) != 0)
}

func (b *builder) addHost(c *chip, p plug) {
	number := int(p.far.Node) - len(b.Network.Switches)
	config, endpoint := &b.Network.Hosts[number], b.Endpoints[number]
	c.hosts = append(c.hosts, host{
		receiveAt: units.Never, transmitAt: units.Never, endpoint: endpoint, offer: endpoint.Offer(),
		withholds: len(config.Withhold) > 0, pauses: config.Pauses,
		port: newPort(c, uint8(p.here.Port-1), &portRarities{withhold: config.Withhold, at: p.far}),
	})
	h := &c.hosts[len(c.hosts)-1]
	if config.Drain != (units.Rate{}) {
		drain := serdes.NewWire(config.Drain, b.Network.Clock)
		h.drain = &drain
	}
	p.here, p.far = p.far, p.here
	b.equip(&h.port, p)
	if p.fails() {
		h.addTrouble(b.Network.Seed, *p.errors, p.outages)
	}
	h.runsAhead = h.drain == nil && h.pauses == nil && !c.probing && !p.fails() && h.offer.OpenLoop
	h.wakeReceive(h.changesAt())
	h.wakeTransmit(0)
	b.hosts[number], c.ports[h.index].host, c.hostReach = h, h, min(c.hostReach, earliest(p.link.delay))
}

// equip gives the port at one end of a link its wire, lanes and tables.
func (b *builder) equip(p *port, plug plug) {
	c, settings, far := p.chip, b.Network.Settings(plug.here), b.Network.Settings(plug.far)
	p.wire, p.link, p.arbiter, p.vls = plug.wire, &plug.link, b.arbiter(settings, plug.vls), 1<<plug.vls-1|vl15
	p.scarce = ^units.VLMask(0)
	first := len(c.lanes)
	c.lanes = c.lanes[:first+plug.vls]
	p.lanes = (*[16]lane)(c.lanes[first : first+16])
	for vl := range p.vls.All {
		l := p.lane(vl)
		*l = lane{updateAt: units.Never, urgent: 1, shift: p.link.blockShift, number: uint16(first) + uint16(vl)}
		if vl == units.VL15 {
			l.urgent, l.shift, l.number = nothingIsUrgent, vl15Shift, uint16(len(c.outputs))+uint16(p.index)
		}
		l.input = buffers.NewInput(units.Blocks(settings.Input[vl] >> l.shift))
		receiver := buffers.NewInput(units.Blocks(far.Input[vl] >> l.shift))
		l.credit.FCCL = receiver.Advertise()
		p.reviewCredit(vl)
	}
}

// arbiter returns a fresh VL arbiter that skips entries for VLs that the link lacks.
func (b *builder) arbiter(settings *sim.PortSettings, vls int) crossbar.VLArbiter {
	a, known := b.arbiters[tables{settings, vls}]
	if !known {
		a = crossbar.NewVLArbiter(settings.VLArb.Within(vls))
		b.arbiters[tables{settings, vls}] = a
	}
	return a
}

func (b *builder) equipSwitchPort(c *chip, plug plug) *switchPort {
	p, settings, first := &c.ports[plug.here.Port-1], b.Network.Settings(plug.here), len(c.lanes)
	b.equip(&p.port, plug)
	kind := portKind{settings, plug.cable}
	if b.gates[kind] == nil {
		b.gates[kind] = newGate(settings, plug.vls, plug.cable)
	}
	p.gate, c.gates[plug.here.Port] = b.gates[kind], b.gates[kind]
	c.peers[p.index] = address{int32(plug.far.Node), uint8(plug.far.Port - 1)}
	p.outputs, p.scheduler, p.open = (*[16]outputLane)(c.outputs[first:first+16]), p.arbiter, p.arbiter.Served()|vl15
	for vl := range p.vls.All {
		longest := p.link.longest
		if vl == units.VL15 {
			longest = longestVL15
		}
		p.output(vl).room = buffers.NewEgress(settings.Egress[vl], longest)
		p.reviewCauses(0, vl)
		if c.fifos != nil {
			*c.fifo(p, vl) = fifo{headOut: noOutput, bound: make([]int32, len(c.ports))}
		}
	}
	if plug.fails() || c.adapts || settings.Marking.Threshold != 0 || settings.Lifetimes.Switch != 0 || settings.Lifetimes.HeadOfQueue != 0 {
		p.addTrouble(b.Network.Seed, *plug.errors, plug.outages)
		p.trouble.lifetimes = newLifetimes(settings.Lifetimes, b.Network.Clock)
		p.trouble.marker = marker{Marking: settings.Marking, draws: p.stream(b.Network.Seed, draw.Mark), roundTrip: p.roundTrip()}
		c.watched = true
	}
	p.quick = !p.link.troubled && p.arbiter.Unopposed(0) && p.link.updateTimeout < wheelSize
	c.lend(p, settings.Shared)
	for vl := range (p.vls &^ vl15).All {
		if l := p.lane(vl); settings.PKeys == nil && !c.adapts && !l.borrows && settings.Input[vl]>>l.shift <= units.Bytes(sim.CreditLimit) {
			p.plainVLs |= vl.Mask()
		}
	}
	return p
}
