package loop

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// offer is what is asked of a link or of one of its VLs. A length of 0 means that nothing is.
type offer struct {
	gbps   float64
	length units.Bytes
}

func (o *offer) add(gbps float64, length units.Bytes) {
	o.gbps, o.length = o.gbps+gbps, max(o.length, length)
}

// way is one direction of a link.
type way struct {
	link     *model.Link
	settings *model.PortSettings // of the sender
	to       model.End
	all      offer
	lanes    []offer // by data VL
}

// loads adds up demands on a network's links.
type loads struct {
	net     *model.Network
	ways    [][2]way // by link and receiver
	leaving [][]*way // by node and port; nil without a cable
}

func newLoads(n *model.Network) *loads {
	l := &loads{net: n, ways: make([][2]way, len(n.Links))}
	for i := range n.Switches {
		l.leaving = append(l.leaving, make([]*way, len(n.Switches[i].Ports)+1))
	}
	for range n.Hosts {
		l.leaving = append(l.leaving, make([]*way, 2))
	}
	for i := range n.Links {
		link := &n.Links[i]
		for receiver, to := range link.Ends {
			from := link.Ends[1-receiver]
			l.ways[i][receiver] = way{link: link, settings: n.Settings(from), to: to, lanes: make([]offer, link.VLs)}
			l.leaving[from.Node][from.Port] = &l.ways[i][receiver]
		}
	}
	return l
}

// carry adds to a way, which may be nil, and reports whether the packets get across.
func (w *way) carry(d *model.Demand, gbps float64) bool {
	if w == nil || int(w.settings.SL2VL[d.SL]) >= len(w.lanes) {
		return false
	}
	w.all.add(gbps, d.Length)
	w.lanes[w.settings.SL2VL[d.SL]].add(gbps, d.Length)
	return true
}

func (l *loads) out(node model.Node, port units.Port) *way {
	if int(port) >= len(l.leaving[node]) {
		return nil
	}
	return l.leaving[node][port]
}

// source is the senders of a demand on one switch. Tables do not tell them apart, so they
// are routed as one, and the work grows with the tables' size and not with pairs of hosts.
type source struct {
	gbps   float64 // to each destination
	byPort map[units.Port]float64
}

// leavingBy returns what goes out of a port of that switch: all but the traffic of the port's own host.
func (s *source) leavingBy(port units.Port) (gbps float64, sent bool) {
	own, sends := s.byPort[port]
	return s.gbps - own, !sends || len(s.byPort) > 1
}

func (l *loads) add(d *model.Demand) {
	sources := map[model.Node]*source{}
	for _, host := range d.From {
		w, receivers := l.leaving[l.net.HostNode(host)][1], len(d.To)
		if _, among := slices.BinarySearch(d.To, host); among {
			receivers--
		}
		gbps := d.Load * d.Share * w.link.Rate.Gbps()
		if receivers == 0 || !w.carry(d, gbps) {
			continue
		}
		if d.Group == 0 {
			gbps /= float64(receivers)
		}
		s := sources[w.to.Node]
		if s == nil {
			s = &source{byPort: map[units.Port]float64{}}
			sources[w.to.Node] = s
		}
		s.gbps, s.byPort[w.to.Port] = s.gbps+gbps, gbps
	}
	for _, node := range slices.Sorted(maps.Keys(sources)) {
		if d.Group != 0 {
			l.multicast(d, node, sources[node])
			continue
		}
		for _, host := range d.To {
			l.unicast(d, node, sources[node], l.net.Hosts[host].LID)
		}
	}
}

func (l *loads) route(node model.Node, lid units.LID) units.Port {
	if table := l.net.Switches[node].LFT; int(lid) < len(table) {
		return table[lid]
	}
	return units.NoPort
}

func (l *loads) unicast(d *model.Demand, node model.Node, s *source, lid units.LID) {
	port := l.route(node, lid)
	gbps, sent := s.leavingBy(port)
	for hop := 0; sent && hop < len(l.net.Switches); hop++ { // which also ends a routing loop
		w := l.out(node, port)
		if !w.carry(d, gbps) || !l.net.IsSwitch(w.to.Node) {
			return
		}
		node, port = w.to.Node, l.route(w.to.Node, lid)
	}
}

// multicast follows the group's tree, on each link of which a packet is once.
func (l *loads) multicast(d *model.Demand, first model.Node, s *source) {
	reached := map[model.Node]bool{first: true}
	var send func(w *way, gbps float64)
	send = func(w *way, gbps float64) {
		if !w.carry(d, gbps) || !l.net.IsSwitch(w.to.Node) || reached[w.to.Node] {
			return
		}
		reached[w.to.Node] = true
		for _, port := range l.net.Switches[w.to.Node].MFT[d.Group] {
			if port != w.to.Port {
				send(l.out(w.to.Node, port), gbps)
			}
		}
	}
	for _, port := range l.net.Switches[first].MFT[d.Group] {
		if gbps, sent := s.leavingBy(port); sent {
			send(l.out(first, port), gbps)
		}
	}
}
