package closedform

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Offer is what is asked of a link or of one of its VLs. Length is that of the longest packet; 0 means that nothing is.
type Offer struct {
	Gbps   float64
	Length units.Bytes
}

func (o *Offer) add(gbps float64, length units.Bytes) {
	o.Gbps, o.Length = o.Gbps+gbps, max(o.Length, length)
}

// Way is one direction of a link.
type Way struct {
	Link     *sim.Link
	settings *sim.PortSettings // of the sender
	From, To sim.End
	All      Offer
	Lanes    []Offer // by data VL
	slot     int     // see Loads.slotOf
}

// Loads follows traffic through the forwarding tables, and adds up what it asks of each link.
type Loads struct {
	net     *sim.Network
	Ways    [][2]Way // by link and receiver
	leaving [][]*Way // by node and port; nil without a cable

	now, next []arrival // of unicast, after this many hops and one more
	slot      []int     // by switch: its place in next, from 1
	byInput   []bool    // by switch: its VLs depend on the input, so what comes in by different ports stays apart
}

type arrival struct {
	by   *Way // one of those that bring it
	gbps float64
}

// NewLoads returns the links of a network with nothing offered.
func NewLoads(n *sim.Network) *Loads {
	l := &Loads{net: n, Ways: make([][2]Way, len(n.Links)), slot: make([]int, len(n.Switches))}
	for i := range n.Switches {
		l.leaving = append(l.leaving, make([]*Way, len(n.Switches[i].Ports)+1))
		l.byInput = append(l.byInput, n.Switches[i].MapsByInput())
	}
	for range n.Hosts {
		l.leaving = append(l.leaving, make([]*Way, 2))
	}
	for i := range n.Links {
		link := &n.Links[i]
		for receiver, to := range link.Ends {
			from := link.Ends[1-receiver]
			l.Ways[i][receiver] = Way{Link: link, settings: n.Settings(from), From: from, To: to, Lanes: make([]Offer, link.VLs)}
			l.leaving[from.Node][from.Port] = &l.Ways[i][receiver]
		}
	}
	return l
}

// withIdles returns the wire bytes of a demand's packets for each byte of their length and framing.
func (w *Way) withIdles(d *sim.Demand) float64 {
	if d.Length+w.Link.Framing >= w.Link.PacketSpacing {
		return 1
	}
	return float64(w.Link.PacketSpacing) / float64(d.Length+w.Link.Framing)
}

// carry adds to a way, which may be nil, and reports whether the packets from an input get across.
// gbps leaves out idles, which differ from link to link.
func (w *Way) carry(d *sim.Demand, in units.Port, gbps float64) bool {
	if w == nil {
		return false
	}
	vl := w.settings.VL(in, d.SL)
	if int(vl) >= len(w.Lanes) {
		return false
	}
	if d.Length < w.Link.PacketSpacing {
		gbps *= w.withIdles(d)
	}
	w.All.add(gbps, d.Length)
	w.Lanes[vl].add(gbps, d.Length)
	return true
}

func (l *Loads) out(node sim.NodeID, port units.Port) *Way {
	if int(port) >= len(l.leaving[node]) {
		return nil
	}
	return l.leaving[node][port]
}

// source is the senders of a demand on one switch. Unless its tables tell them apart, they
// are routed as one, and the work grows with the tables' size and not with pairs of hosts.
type source struct {
	sim.End         // the port matters only if they do
	gbps    float64 // to each destination
	byPort  map[units.Port]float64
	sends   [256]bool // the keys of byPort, which is too slow to ask for every route
}

// leavingBy returns what goes out of a port of that switch: all but the traffic of the port's own host.
func (s *source) leavingBy(port units.Port) (gbps float64, sent bool) {
	if !s.sends[port] {
		return s.gbps, true
	}
	return s.gbps - s.byPort[port], len(s.byPort) > 1
}

// Add adds a demand to each link that it crosses.
func (l *Loads) Add(d *sim.Demand) {
	var sources []*source
	at := map[sim.End]*source{}
	for _, host := range d.From {
		w, receivers := l.leaving[l.net.HostNode(host)][1], len(d.To)
		if _, among := slices.BinarySearch(d.To, host); among {
			receivers--
		}
		gbps := min(d.Load, cmp.Or(d.Ceiling, d.Load)) * d.Share * w.Link.Rate.Gbps() / w.withIdles(d)
		if receivers == 0 || !w.carry(d, 0, gbps) {
			continue
		}
		if d.Group == 0 {
			gbps /= float64(receivers)
		}
		in := w.To
		if !l.byInput[in.Node] {
			in.Port = 0
		}
		s := at[in]
		if s == nil {
			s = &source{End: in, byPort: map[units.Port]float64{}}
			at[in], sources = s, append(sources, s)
		}
		s.gbps, s.byPort[w.To.Port], s.sends[w.To.Port] = s.gbps+gbps, gbps, true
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

func (l *Loads) route(node sim.NodeID, lid units.LID) units.Port {
	if table := l.net.Switches[node].LFT; int(lid) < len(table) {
		return table[lid]
	}
	return units.NoPort
}

// slotOf returns the place in next, from 1, of what a way brings into a switch.
func (l *Loads) slotOf(w *Way) *int {
	if l.byInput[w.To.Node] {
		return &w.slot
	}
	return &l.slot[w.To.Node]
}

// unicast moves all sources' traffic for a LID on a hop at a time, and merges it where it meets.
func (l *Loads) unicast(d *sim.Demand, sources []*source, lid units.LID) {
	forward := func(w *Way, in units.Port, gbps float64) {
		if w.carry(d, in, gbps) && l.net.IsSwitch(w.To.Node) {
			slot := l.slotOf(w)
			if *slot == 0 {
				l.next = append(l.next, arrival{by: w})
				*slot = len(l.next)
			}
			l.next[*slot-1].gbps += gbps
		}
	}
	for _, s := range sources {
		port := l.route(s.Node, lid)
		if gbps, sent := s.leavingBy(port); sent {
			forward(l.out(s.Node, port), s.Port, gbps)
		}
	}
	for hop := 1; len(l.next) > 0; hop++ {
		l.now, l.next = l.next, l.now[:0]
		for _, a := range l.now {
			*l.slotOf(a.by) = 0
		}
		if hop == len(l.net.Switches) { // the tables have a loop
			return
		}
		for _, a := range l.now {
			in := a.by.To
			forward(l.out(in.Node, l.route(in.Node, lid)), in.Port, a.gbps)
		}
	}
}

// multicast follows the group's tree, on each link of which a packet is once.
func (l *Loads) multicast(d *sim.Demand, s *source) {
	reached := map[sim.NodeID]bool{s.Node: true}
	var send func(w *Way, in units.Port, gbps float64)
	send = func(w *Way, in units.Port, gbps float64) {
		if !w.carry(d, in, gbps) || !l.net.IsSwitch(w.To.Node) || reached[w.To.Node] {
			return
		}
		reached[w.To.Node] = true
		for _, port := range l.net.Switches[w.To.Node].MFT[d.Group] {
			if port != w.To.Port {
				send(l.out(w.To.Node, port), w.To.Port, gbps)
			}
		}
	}
	for _, port := range l.net.Switches[s.Node].MFT[d.Group] {
		if gbps, sent := s.leavingBy(port); sent {
			send(l.out(s.Node, port), s.Port, gbps)
		}
	}
}
