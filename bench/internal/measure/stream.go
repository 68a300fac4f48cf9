package measure

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Stream is the payload that one sender aims at one LID. For a read it runs from the responder to the sender.
type Stream struct {
	Sender *Sender
	From   Lane      // at the host where it starts
	To     int       // the host where it ends, or traffic.Group
	Peer   int       // the sender's destination, whichever way the payload goes
	Path   units.LID // which of the host's LIDs, from 0
	Choice int       // picks among adaptive routing's ports; 0 keeps to the tables
	Gbps   float64   // that the sender asks for
}

// Multicast reports whether the stream goes to a group.
func (st Stream) Multicast() bool { return st.To == traffic.Group }

// Reversed returns the stream that starts where this one ends, and ends where it starts.
func (st Stream) Reversed() Stream {
	p := st.From.Net.HostPort(st.To)
	st.To, st.From = st.From.Node.Number, p.Lane(p.Settings().SL2VL[st.Sender.Entry.Plan.SL])
	return st
}

// SpacingFactor returns the wire bytes of the stream's packets on a port's link, for each on their first link.
// Short packets ask more of a link with a wider packet spacing.
func (st Stream) SpacingFactor(p *Port) float64 {
	if p.Link.PacketSpacing == st.From.Link.PacketSpacing || st.From.Stats().SentPackets == 0 {
		return 1
	}
	length := st.From.MeanLength()
	return float64(max(length+st.From.Link.Framing, p.Link.PacketSpacing)) / float64(st.From.Link.WireBytes(length))
}

// VLAt returns the VL on which the stream leaves a port, if it came in by another.
func (st Stream) VLAt(in units.Port, p *Port) (vl units.VL) {
	switch plan := st.Sender.Entry.Plan; {
	case p == st.From.Port || plan.Op == scenario.SMP:
		return st.From.VL
	case plan.List != nil: // the VL with the most bytes
		var most units.Bytes
		for path, n := range plan.List.Scripts[st.Sender.Position].Paths {
			out := path.Out
			if out != units.VL15 {
				out = p.Settings().VL(in, path.SL)
			}
			if path.Host == st.To && (n > most || n == most && out < vl) {
				vl, most = out, n
			}
		}
		return vl
	default:
		return p.Settings().VL(in, plan.SL)
	}
}

func (st Stream) dlid() units.LID {
	if st.Multicast() {
		return st.Sender.Entry.Plan.LID
	}
	return st.From.Net.Hosts[st.To].Host.LID + st.Path
}

// paths returns the number of LIDs among which the stream's connections choose. Management packets go to a host's first.
func (st Stream) paths() int {
	if e := st.Sender.Entry; st.Multicast() || e.multicasts() || e.Plan.Op == scenario.SMP {
		return 1
	}
	return int(st.From.Net.Hosts[st.To].address.Mask) + 1
}

func (st Stream) pathShare(path units.LID) float64 {
	s, paths := st.Sender, st.paths()
	switch {
	case int(path) >= paths:
		return 0
	case paths == 1:
		return 1
	case s.Entry.Plan.List != nil:
		return Ratio(s.listed().byLID[st.From.Net.Hosts[st.Peer].Host.LID+path], s.listed().byHost[st.Peer])
	}
	// A sender's queue pairs have consecutive numbers, and take the LIDs in turn.
	qps := s.Entry.Plan.QPs
	slot := (int(path) - s.Entry.counts.FirstQP - s.Position*qps) & (paths - 1)
	return float64((qps-slot+paths-1)/paths) / float64(qps)
}

// onPath returns the part of the stream that goes to one of its host's LIDs.
func (st Stream) onPath(path units.LID) Stream {
	st.Path, st.Gbps = path, st.Gbps*st.pathShare(path)
	return st
}

// byPath splits the stream over the LIDs that it uses.
func (st Stream) byPath(yield func(Stream) bool) {
	for path := range units.LID(st.paths()) {
		if st.pathShare(path) > 0 && !yield(st.onPath(path)) {
			return
		}
	}
}

// Streams follows what the senders offer along the forwarding tables. The ports count
// packets, but not whose they are or where they go next, so this stands in for that.
type Streams struct {
	net     *Network
	entries []*Entry
	tables  []sim.Reroute // by switch
	loads   []float64     // see SteadyLoad
}

// newStreams goes by the tables that are in force in a cycle.
func newStreams(f *Figures, at units.Cycle) *Streams {
	s := &Streams{net: f.Net, entries: f.Entries}
	for i := range f.Net.Switches {
		s.tables = append(s.tables, f.Net.Switches[i].Switch.TablesAt(at))
	}
	return s
}

// SteadyLoad adds up the loads at a host of the entries that are on for about the whole window.
func (s *Streams) SteadyLoad(host int) float64 {
	const aboutAll = 0.9
	if s.loads == nil {
		s.loads = make([]float64, len(s.net.Hosts))
		for _, e := range s.entries {
			if e.Offered >= aboutAll*e.Plan.Load && !e.Reads() {
				for _, sender := range e.Senders {
					s.loads[sender.Host] += sender.load()
				}
			}
		}
	}
	return s.loads[host]
}

// Load returns the share of its link that a sender asks for, cut down if its host asks for more than the link.
func (s *Streams) Load(sender *Sender) float64 {
	if sender.Entry.Reads() {
		return sender.load()
	}
	return sender.load() / max(1, s.SteadyLoad(sender.Host))
}

// whole returns all that a sender aims at a host or a group, whatever the LID.
func (s *Streams) whole(sender *Sender, to int) Stream {
	st := Stream{Sender: sender, From: sender.Lane, To: to, Peer: to, Gbps: s.Load(sender) * sender.shareTo(to) * sender.Lane.Gbps()}
	if sender.Entry.Reads() {
		return st.Reversed()
	}
	return st
}

// Of yields a sender's streams. If it has more destinations than most, an even sample stands for all.
func (s *Streams) Of(sender *Sender, most int) iter.Seq[Stream] {
	return func(yield func(Stream) bool) {
		if sender.Entry.multicasts() {
			yield(s.whole(sender, traffic.Group))
			return
		}
		hosts := sender.Destinations()
		// An odd stride does not fall in step with the tables of a tree.
		stride := ((len(hosts) + most - 1) / most) | 1
		for i := sender.Position % stride; i < len(hosts); i += stride {
			whole := s.whole(sender, hosts[i])
			whole.Gbps *= float64(stride)
			for st := range whole.byPath {
				if st.Gbps > 0 && !yield(st) {
					return
				}
			}
		}
	}
}

// between visits the whole streams whose payload goes from one host to another, or to any group.
func (s *Streams) between(from *Node, to int, visit func(Stream)) {
	for _, sender := range from.Senders {
		if e := sender.Entry; !e.Reads() && e.multicasts() == (to == traffic.Group) {
			visit(s.whole(sender, to))
		}
	}
	if to == traffic.Group {
		return
	}
	for _, sender := range s.net.Hosts[to].Senders {
		if sender.Entry.Reads() {
			visit(s.whole(sender, from.Number))
		}
	}
}

// Over yields all streams that the tables put on the link that starts at a port.
// It follows the tables backwards for each LID, so that it never looks at every pair of hosts.
func (s *Streams) Over(p *Port) iter.Seq[Stream] {
	return func(yield func(Stream) bool) {
		stopped := false
		found := func(st Stream) { stopped = stopped || st.Gbps > 0 && !yield(st) }
		if p.Node.Host != nil {
			for to := traffic.Group; to < len(s.net.Hosts) && !stopped; to++ {
				s.between(p.Node, to, func(whole Stream) {
					for st := range whole.byPath {
						found(st)
					}
				})
			}
			return
		}
		search := upstream{streams: s, found: found, seen: make([]units.LID, len(s.tables))}
		for h := range s.net.Hosts {
			a := s.net.Hosts[h].address
			for path := range a.Mask + 1 {
				search.to, search.path, search.lid = h, path, a.Base+path
				search.from(p)
			}
		}
		var groups []units.LID
		for _, e := range s.entries {
			if lid := e.Plan.LID; e.multicasts() && !slices.Contains(groups, lid) {
				groups = append(groups, lid)
				search.to, search.path, search.lid = traffic.Group, 0, lid
				search.from(p)
			}
		}
	}
}

// upstream searches for the senders to one LID at a time.
type upstream struct {
	streams   *Streams
	found     func(Stream)
	to        int
	path, lid units.LID
	seen      []units.LID // by switch: the last LID for which it was searched
}

// from finds the streams that leave by a port of a switch.
func (u *upstream) from(out *Port) {
	node := out.Node
	if !slices.Contains(u.streams.Exits(node, u.lid), out.Number) || u.seen[node.ID] == u.lid {
		return
	}
	u.seen[node.ID] = u.lid
	for in := range node.Ports {
		switch {
		case in == out:
		case in.Peer.Node.Switch != nil:
			u.from(in.Peer)
		default:
			u.streams.between(in.Peer.Node, u.to, func(whole Stream) {
				if st := whole.onPath(u.path); st.dlid() == u.lid {
					u.found(st)
				}
			})
		}
	}
}

// Exits returns the ports by which a switch's tables forward to a LID.
func (s *Streams) Exits(node *Node, lid units.LID) []units.Port {
	t := &s.tables[node.ID]
	if int(lid) >= len(t.LFT) {
		return t.MFT[lid]
	}
	if port := t.LFT[lid]; port < 1 || int(port) > len(node.ports) {
		return nil
	}
	return t.LFT[lid : lid+1]
}

// Choices returns the ports among which a packet that may be routed adaptively chooses at a switch.
func (s *Streams) Choices(node *Node, lid units.LID, sl units.SL) []units.Port {
	if ports := s.tables[node.ID].Adaptive.Ports(lid, sl); len(ports) > 0 {
		return ports
	}
	return s.Exits(node, lid)
}

// After yields the lanes by which a stream leaves the switch that a port leads to.
func (s *Streams) After(st Stream, p *Port) iter.Seq[Lane] {
	return func(yield func(Lane) bool) {
		node := p.Peer.Node
		if node.Switch == nil {
			return
		}
		ports := s.Exits(node, st.dlid())
		if choices := s.tables[node.ID].Adaptive.Ports(st.dlid(), st.Sender.Entry.Plan.SL); st.Choice > 0 && len(choices) > 0 {
			ports = choices[(st.Choice+node.Number)%len(choices):][:1]
		}
		for _, number := range ports {
			if out := node.Port(number); out != p.Peer && out.Link != nil && !yield(out.Lane(st.VLAt(p.Peer.Number, out))) {
				return
			}
		}
	}
}

// Takes reports whether a stream that the tables put on a lane's link is on that lane.
func (s *Streams) Takes(st Stream, l Lane) (takes bool) {
	if l.Settings().SL2VLFrom == nil {
		return st.VLAt(0, l.Port) == l.VL
	}
	s.Walk(st, func(_, to Lane) { takes = takes || to == l })
	return takes
}

// Walk visits each turn that a stream takes in a switch: the lane that brings it, and the lane
// by which it leaves. It gives up on a forwarding loop.
func (s *Streams) Walk(st Stream, visit func(from, to Lane)) {
	turns := len(s.tables)
	if st.Multicast() {
		turns = 2 * len(s.net.Model.Links)
	}
	var follow func(Lane)
	follow = func(from Lane) {
		for to := range s.After(st, from.Port) {
			turns--
			if turns < 0 {
				return
			}
			visit(from, to)
			follow(to)
		}
	}
	follow(st.From)
}
