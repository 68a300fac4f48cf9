package loop

import (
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

	now, next []arrival // of unicast, after this many hops and one more
	slot      []int     // by switch: its place in next, from 1
}

type arrival struct {
	node model.Node
	gbps float64
}

func newLoads(n *model.Network) *loads {
	l := &loads{net: n, ways: make([][2]way, len(n.Links)), slot: make([]int, len(n.Switches))}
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
	node   model.Node
	gbps   float64 // to each destination
	byPort map[units.Port]float64
	sends  [256]bool // the keys of byPort, which is too slow to ask for every route
}

// leavingBy returns what goes out of a port of that switch: all but the traffic of the port's own host.
func (s *source) leavingBy(port units.Port) (gbps float64, sent bool) {
	if !s.sends[port] {
		return s.gbps, true
	}
	return s.gbps - s.byPort[port], len(s.byPort) > 1
}

func (l *loads) add(d *model.Demand) {
	var sources []*source
	at := map[model.Node]*source{}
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
		s := at[w.to.Node]
		if s == nil {
			s = &source{node: w.to.Node, byPort: map[units.Port]float64{}}
			at[w.to.Node], sources = s, append(sources, s)
		}
		s.gbps, s.byPort[w.to.Port], s.sends[w.to.Port] = s.gbps+gbps, gbps, true
	}
	if d.Group != 0 {
		for _, s := range sources {
			l.multicast(d, s)
		}
		return
	}
	for _, lid := range d.DLIDs {
		l.unicast(d, sources, lid)
	}
}

func (l *loads) route(node model.Node, lid units.LID) units.Port {
	if table := l.net.Switches[node].LFT; int(lid) < len(table) {
		return table[lid]
	}
	return units.NoPort
}

// unicast moves all sources' traffic for a LID on a hop at a time, and merges it where it meets.
func (l *loads) unicast(d *model.Demand, sources []*source, lid units.LID) {
	forward := func(w *way, gbps float64) {
		if w.carry(d, gbps) && l.net.IsSwitch(w.to.Node) {
			if l.slot[w.to.Node] == 0 {
				l.next = append(l.next, arrival{node: w.to.Node})
				l.slot[w.to.Node] = len(l.next)
			}
			l.next[l.slot[w.to.Node]-1].gbps += gbps
		}
	}
	for _, s := range sources {
		port := l.route(s.node, lid)
		if gbps, sent := s.leavingBy(port); sent {
			forward(l.out(s.node, port), gbps)
		}
	}
	for hop := 1; len(l.next) > 0; hop++ {
		l.now, l.next = l.next, l.now[:0]
		for _, a := range l.now {
			l.slot[a.node] = 0
		}
		if hop == len(l.net.Switches) { // the tables have a loop
			return
		}
		for _, a := range l.now {
			forward(l.out(a.node, l.route(a.node, lid)), a.gbps)
		}
	}
}

// multicast follows the group's tree, on each link of which a packet is once.
func (l *loads) multicast(d *model.Demand, s *source) {
	reached := map[model.Node]bool{s.node: true}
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
	for _, port := range l.net.Switches[s.node].MFT[d.Group] {
		if gbps, sent := s.leavingBy(port); sent {
			send(l.out(s.node, port), gbps)
		}
	}
}
