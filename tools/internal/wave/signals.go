package wave

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const lrhBytes = 8

// port is the signals of one switch port.
type port struct {
	delay   units.Tick // of its link
	header  units.Tick // the time of an LRH
	outages []sim.Interval
	rx, tx  wire

	crossbar      bool    // it has the signals below, and those of requests and egress queues
	reads         *signal // the outputs that this input is feeding
	grant, source *signal // of the output
	lanes         [16]*lane
}

// wire is one direction of a link.
type wire struct{ data, update, vl *signal }

type lane struct {
	occupancy, asksFor *signal // of the input
	askedBy, egress    *signal // of the output
	credits            *signal // nil on VL15
	fctbs, fccl        uint16
}

// declare writes the scope tree and sets the values of cycle 0.
func (r *Recorder) declare(n *sim.Network, ends []sim.End) {
	links, outages := map[sim.End]int{}, n.OutagesByLink()
	for i := range n.Links {
		for _, end := range n.Links[i].Ends {
			links[end] = i
		}
	}
	names := map[string]bool{}
	for len(ends) > 0 {
		node := ends[0].Node
		name := identifier(n.Name(node))
		for names[name] {
			name = fmt.Sprintf("%s_%d", name, node)
		}
		names[name] = true
		r.vcd.scope(name, func() {
			for ; len(ends) > 0 && ends[0].Node == node; ends = ends[1:] {
				end, link := ends[0], links[ends[0]]
				r.vcd.scope(fmt.Sprintf("port%d", end.Port), func() { r.declarePort(n, end, &n.Links[link], outages[link]) })
			}
		})
	}
	r.vcd.endDefinitions()
}

func (r *Recorder) declarePort(n *sim.Network, end sim.End, link *sim.Link, outages []sim.Interval) {
	peer := link.Ends[0]
	if peer == end {
		peer = link.Ends[1]
	}
	p, v, ports := &port{delay: n.Clock.Ticks(link.Delay())}, r.vcd, len(n.Switches[end.Node].Ports)
	r.ports[end], r.facing[peer] = p, p
	if outages != nil {
		wire := serdes.NewWire(link.Rate, n.Clock)
		p.outages, p.header = outages, wire.Time(lrhBytes)
		r.declareLinkUp(outages)
	}
	eachLane := func(declare func(units.VL, *lane)) {
		for vl := range (units.VLMask(1<<link.VLs-1) | units.VL15.Mask()).All {
			if p.lanes[vl] == nil {
				p.lanes[vl] = &lane{}
			}
			v.scope(fmt.Sprintf("vl%d", vl), func() { declare(vl, p.lanes[vl]) })
		}
	}
	declareWire := func() wire { return wire{v.flag("wire_data"), v.flag("wire_credit_update"), v.number("wire_vl")} }

	// A user's own switch reports only its links, so it gets no signals of a crossbar.
	p.crossbar = n.Switches[end.Node].Model == ""
	v.scope("in", func() {
		p.rx = declareWire()
		if p.crossbar {
			p.reads = v.ports("crossing_to", ports)
		}
		eachLane(func(_ units.VL, l *lane) {
			l.occupancy = v.number("occupancy_bytes")
			if p.crossbar {
				l.asksFor = v.ports("requests_to", ports)
			}
		})
	})
	v.scope("out", func() {
		if p.crossbar {
			p.grant, p.source = v.flag("grant"), v.number("crossing_from")
		}
		p.tx = declareWire()
		eachLane(func(vl units.VL, l *lane) {
			if p.crossbar {
				l.askedBy, l.egress = v.ports("requests_from", ports), v.number("egress_bytes")
			}
			if vl != units.VL15 {
				l.credits = v.number("credit_blocks")
				l.fccl = uint16(min(n.Settings(peer).Input[vl]/link.CreditBlock, units.Bytes(sim.CreditLimit)))
				v.set(l.credits, l.credit())
			}
		})
	})
}

func (r *Recorder) declareLinkUp(outages []sim.Interval) {
	up := r.vcd.flag("link_up")
	r.vcd.set(up, mask.Mask{1})
	for _, o := range outages {
		r.later(change{at: o.From.Tick(), signal: up})
		if o.Until != units.Never {
			r.later(change{at: o.Until.Tick(), signal: up, value: mask.Mask{1}})
		}
	}
}
