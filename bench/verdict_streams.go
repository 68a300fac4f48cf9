package bench

import (
	"iter"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// stream is what one sender of one entry aims at one host, or at a group. The payload of
// a read goes the other way, so there Host, VL and end are the responder's, and to is the requester.
type stream struct {
	sender
	to     int       // a host, or traffic.Group
	peer   int       // the destination that the entry's pattern gives
	path   units.LID // which of the host's LIDs, from 0
	choice int       // picks among adaptive routing's ports; 0 keeps to the tables
	gbps   float64
}

func (m *measurement) stream(s sender, to int) stream {
	plan, share := s.entry.plan, 1.0
	if plan.Workload != nil {
		share = m.flowShares(s).byHost[to]
	} else if to != traffic.Group {
		share = plan.Share(s.position, to)
	}
	st := stream{sender: s, to: to, peer: to, gbps: m.cappedLoad(s) * share * m.gbps(s.end)}
	if s.entry.reads() {
		return m.reversed(st)
	}
	return st
}

// reversed returns a stream from the host at which st ends to that at which it starts.
func (m *measurement) reversed(st stream) stream {
	st.to, st.Host, st.end = st.Host, st.to, m.hostEnd(st.to)
	st.VL = m.net.Settings(st.end).SL2VL[st.entry.plan.SL]
	return st
}

// cappedLoad is a sender's load, less what its host's link could not carry.
func (m *measurement) cappedLoad(s sender) float64 {
	if s.entry.reads() {
		return m.load(s)
	}
	return m.load(s) / max(1, m.steadyLoads()[s.Host])
}

// streamsBetween yields the streams whose payload goes from one host to another, or to any group.
func (m *measurement) streamsBetween(from, to int) iter.Seq[stream] {
	return func(yield func(stream) bool) {
		for _, s := range m.sendersAt(m.hostEnd(from)) {
			if !s.entry.reads() && s.multicasts() == (to == traffic.Group) && !yield(m.stream(s, to)) {
				return
			}
		}
		if to == traffic.Group {
			return
		}
		for _, s := range m.sendersAt(m.hostEnd(to)) {
			if s.entry.reads() && !yield(m.stream(s, from)) {
				return
			}
		}
	}
}

// destinations returns the hosts that a sender may send to.
func (m *measurement) destinations(s sender) []int {
	if s.entry.plan.Workload != nil {
		return slices.Sorted(maps.Keys(m.flowShares(s).byHost))
	}
	return s.entry.plan.Destinations(s.position)
}

func (c *cabling) gbps(e sim.End) float64 { return c.cable(e).link.Rate.Gbps() }

func (s sender) multicasts() bool { return s.entry.plan.Pattern == scenario.Multicast }

// streamsOf yields a sender's streams. Of more than most, an even sample stands for all.
func (m *measurement) streamsOf(s sender, most int) iter.Seq[stream] {
	return func(yield func(stream) bool) {
		if s.multicasts() {
			yield(m.stream(s, traffic.Group))
			return
		}
		hosts := m.destinations(s)
		// An odd stride does not fall in step with the tables of a tree.
		stride := ((len(hosts) + most - 1) / most) | 1
		for i := s.position % stride; i < len(hosts); i += stride {
			st := m.stream(s, hosts[i])
			st.gbps *= float64(stride)
			for part := range m.byPath(st) {
				if part.gbps > 0 && !yield(part) {
					return
				}
			}
		}
	}
}

func (m *measurement) dlid(st stream) units.LID {
	if st.to == traffic.Group {
		return st.entry.plan.LID
	}
	return m.net.Hosts[st.to].LID + st.path
}

// exits returns the ports by which a switch forwards to a LID.
func (c *cabling) exits(node sim.NodeID, lid units.LID) []units.Port {
	chip := &c.net.Switches[node]
	if int(lid) >= len(chip.LFT) {
		return chip.MFT[lid]
	}
	if port := chip.LFT[lid]; port < 1 || int(port) > len(chip.Ports) {
		return nil
	}
	return chip.LFT[lid : lid+1]
}

// vlAt returns the VL on which a stream leaves a port.
func (m *measurement) vlAt(st stream, e sim.End) units.VL {
	switch plan := st.entry.plan; {
	case e == st.end || plan.Op == scenario.SMP:
		return st.VL
	case plan.List != nil:
		var vl units.VL
		var most units.Bytes
		for path, n := range plan.List.Scripts[st.position].Paths {
			if path.Host == st.to && (n > most || n == most && path.Out < vl) {
				vl, most = path.Out, n
			}
		}
		return vl
	default:
		return m.net.Settings(e).SL2VL[plan.SL]
	}
}

// after yields the outputs that a stream takes from the switch behind the link at e.
func (m *measurement) after(st stream, e sim.End) iter.Seq[output] {
	return func(yield func(output) bool) {
		in := m.cable(e).peer
		if !m.net.IsSwitch(in.Node) {
			return
		}
		ports := m.exits(in.Node, m.dlid(st))
		if choices := m.net.Switches[in.Node].Adaptive.Ports(m.dlid(st), st.entry.plan.SL); st.choice > 0 && len(choices) > 0 {
			ports = choices[(st.choice+int(in.Node))%len(choices):][:1]
		}
		for _, port := range ports {
			out := sim.End{Node: in.Node, Port: port}
			if out != in && m.cable(out).link != nil && !yield(output{out, m.vlAt(st, out)}) {
				return
			}
		}
	}
}

// walk visits each turn that a stream takes, from its sender on. It gives up on a forwarding loop.
func (m *measurement) walk(st stream, visit func(from, to output)) {
	turns := len(m.net.Switches)
	if st.to == traffic.Group {
		turns = 2 * len(m.net.Links)
	}
	var from func(output)
	from = func(o output) {
		for next := range m.after(st, o.end) {
			turns--
			if turns < 0 {
				return
			}
			visit(o, next)
			from(next)
		}
	}
	from(output{st.end, st.VL})
}

// streamsOver yields all streams that the tables put on the link that starts at e.
// It walks the tables backwards, so that it never looks at every pair of hosts.
func (m *measurement) streamsOver(e sim.End) iter.Seq[stream] {
	return func(yield func(stream) bool) {
		if !m.net.IsSwitch(e.Node) {
			for to := traffic.Group; to < len(m.net.Hosts); to++ {
				for whole := range m.streamsBetween(m.hostAt(e), to) {
					for st := range m.byPath(whole) {
						if st.gbps > 0 && !yield(st) {
							return
						}
					}
				}
			}
			return
		}
		search := upstream{m: m, yield: yield, seen: make([]units.LID, len(m.net.Switches))}
		for h, address := range m.resolved.Fabric.Addresses {
			for path := range address.Mask + 1 {
				search.to, search.path, search.lid = h, path, address.Base+path
				search.from(e)
			}
		}
		var groups []units.LID
		for _, entry := range m.entries {
			if lid := entry.plan.LID; entry.plan.Pattern == scenario.Multicast && !slices.Contains(groups, lid) {
				groups = append(groups, lid)
				search.to, search.path, search.lid = traffic.Group, 0, lid
				search.from(e)
			}
		}
	}
}

// upstream searches for the senders to one LID at a time, each LID once.
type upstream struct {
	m         *measurement
	yield     func(stream) bool
	stopped   bool
	to        int
	path, lid units.LID
	seen      []units.LID // by switch: the last LID for which it was searched
}

// from yields the streams that leave by a port of a switch.
func (u *upstream) from(out sim.End) {
	m := u.m
	if !slices.Contains(m.exits(out.Node, u.lid), out.Port) || u.seen[out.Node] == u.lid {
		return
	}
	u.seen[out.Node] = u.lid
	for in := range m.portsOf(out.Node) {
		switch peer := m.cable(in).peer; {
		case in == out:
		case m.net.IsSwitch(peer.Node):
			u.from(peer)
		default:
			for whole := range m.streamsBetween(m.hostAt(peer), u.to) {
				if st := m.onPath(whole, u.path); !u.stopped && st.gbps > 0 && m.dlid(st) == u.lid {
					u.stopped = !u.yield(st)
				}
			}
		}
	}
}

// sendersAt returns the senders on the host at e.
func (m *measurement) sendersAt(e sim.End) []sender {
	if m.byHost == nil {
		m.byHost = make([][]sender, len(m.net.Hosts))
		for _, entry := range m.entries {
			for i, h := range entry.senders {
				m.byHost[h.Host] = append(m.byHost[h.Host], sender{h, entry, i, m.hostEnd(h.Host)})
			}
		}
	}
	return m.byHost[m.hostAt(e)]
}

func (c *cabling) hostAt(e sim.End) int { return int(e.Node - c.net.HostNode(0)) }

// aimed adds up streams.
type aimed struct {
	gbps    float64
	senders map[int]bool
	byHost  []float64 // by destination
}

func (m *measurement) aimedOver(links ...sim.End) aimed {
	a := aimed{senders: map[int]bool{}, byHost: make([]float64, len(m.net.Hosts))}
	var all offer
	flowBits := map[int]float64{}
	for _, e := range links {
		for st := range m.streamsOver(e) {
			bits := m.addTo(&all, st)
			a.senders[st.Host] = true
			if bits > 0 {
				flowBits[st.to] += bits
			} else if st.to != traffic.Group {
				a.byHost[st.to] += st.gbps
			}
		}
	}
	a.gbps = all.gbps()
	on := covered(all.spells)
	for h, bits := range flowBits {
		a.byHost[h] += bits / on
	}
	return a
}

// exceeds allows for the rounding in a sum of rates.
func exceeds(gbps, limit float64) bool { return gbps > (1+1e-6)*limit }
