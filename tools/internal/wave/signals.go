package wave

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// port is the signals of one switch port.
type port struct {
	*portmap.Port
	rx, tx wire

	reads         *signal // the outputs that this input is feeding
	grant, source *signal // of the output; its core declares source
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
	all, names := portmap.Of(n), map[string]bool{}
	var buffers int
	for _, end := range ends {
		buffers += buffersOf(&n.Switches[end.Node])
	}
	r.folded = buffers > MostBuffers
	for len(ends) > 0 {
		node := ends[0].Node
		name := identifier(n.Name(node))
		for names[name] {
			name = fmt.Sprintf("%s_%d", name, node)
		}
		names[name] = true
		r.vcd.scope(name, func() {
			r.cores[node] = r.newCore(node, &n.Switches[node])
			if r.cores[node] != nil {
				r.cores[node].declareChip()
			}
			for ; len(ends) > 0 && ends[0].Node == node; ends = ends[1:] {
				r.vcd.scope(fmt.Sprintf("port%d", ends[0].Port), func() { r.declarePort(&port{Port: all[node][ends[0].Port]}) })
			}
		})
	}
	r.vcd.endDefinitions()
}

func (r *Recorder) declarePort(p *port) {
	v, chip := r.vcd, p.Chip
	r.ports[p.At], r.facing[p.Peer.At] = p, p
	if p.Outages != nil {
		r.declareLinkUp(p.Outages)
	}
	eachLane := func(declare func(units.VL, *lane)) {
		for vl := range (units.VLMask(1<<p.Link.VLs-1) | units.VL15.Mask()).All {
			if p.lanes[vl] == nil {
				p.lanes[vl] = &lane{}
			}
			v.scope(fmt.Sprintf("vl%d", vl), func() { declare(vl, p.lanes[vl]) })
		}
	}
	declareWire := func() wire { return wire{v.flag("wire_data"), v.flag("wire_credit_update"), v.number("wire_vl")} }

	inside, ports := r.cores[p.At.Node], len(chip.Ports)
	v.scope("in", func() {
		p.rx = declareWire()
		if inside != nil {
			p.reads = v.ports("crossing_to", ports)
		}
		eachLane(func(_ units.VL, l *lane) {
			l.occupancy = v.number("occupancy_bytes")
			if inside != nil {
				l.asksFor = v.ports("requests_to", ports)
			}
		})
		if inside != nil {
			inside.declareInput(p)
		}
	})
	v.scope("out", func() {
		if inside != nil {
			p.grant = v.flag("grant")
			inside.declareOutput(p)
		}
		p.tx = declareWire()
		eachLane(func(vl units.VL, l *lane) {
			if inside != nil {
				l.askedBy, l.egress = v.ports("requests_from", ports), v.number("egress_bytes")
				inside.declareOutputLane(p, vl)
			}
			if vl != units.VL15 {
				l.credits = v.number("credit_blocks")
				l.fccl = uint16(p.Peer.FirstCredit(vl))
				v.set(l.credits, l.credit())
			}
		})
	})
}

func (r *Recorder) declareLinkUp(outages []sim.Interval) {
	up := r.vcd.flag("link_up")
	r.vcd.set(up, mask.Mask{1})
	for _, o := range outages {
		r.pending.Push(o.From.Tick(), change{signal: up})
		if o.Until != units.Never {
			r.pending.Push(o.Until.Tick(), change{signal: up, value: mask.Mask{1}})
		}
	}
}
