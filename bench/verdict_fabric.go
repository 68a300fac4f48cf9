package bench

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// suspects is how many standing queues of a fabric are examined, the longest first.
const suspects = 16

func (m *measurement) stall(o output) float64 { return m.ofWindow(m.lane(o.end, o.vl).CreditStall) }

// waitAt returns the nanoseconds that a packet waits for an output.
func (m *measurement) waitAt(o output) float64 { return m.queues([]output{o}).wait.Total() }

// mostWaitedFor returns the output that keeps a link's packets in their buffer longest.
func (m *measurement) mostWaitedFor(l *laneUse) (worst output) {
	most := -1.0
	for _, o := range l.outputs() {
		if waiting := l.next[o].gbps * m.waitAt(o); waiting > most {
			worst, most = o, waiting
		}
	}
	return worst
}

// queuesBehind returns the waiting of the packets that a link brings into a switch.
func (m *measurement) queuesBehind(o output) queues {
	use := laneUse{next: map[output]rate{}}
	for st := range m.streamsOver(o.end) {
		if m.vlAt(st, o.end) == o.vl {
			for next := range m.after(st, o.end) {
				use.next[next] = use.next[next].plus(rate{gbps: st.gbps})
			}
		}
	}
	input := m.cable(o.end).peer
	if len(use.next) == 0 { // the switch drops all that it brings
		return queues{worst: output{input, o.vl}, packetTime: m.cyclesNS(1)}
	}
	q := m.queues(use.outputs())
	q.worst = m.mostWaitedFor(&use)
	q.wait.HeadOfLine = m.wait(m.lane(input, o.vl).Wait, m.lane(o.end, o.vl).SentPackets).HeadOfLine
	return q
}

// hotHost returns the host that takes most of what is aimed at a link, if that alone is too much for it.
func (m *measurement) hotHost(a aimed) (int, bool) {
	h := slices.Index(a.byHost, slices.Max(a.byHost))
	return h, exceeds(a.byHost[h], m.gbps(m.hostEnd(h))) && 2*a.byHost[h] > a.gbps
}

// trunk is the links that share a full link's job: all by which the lower of its
// switches reaches the rest of the fabric, in the same direction.
type trunk struct {
	node        sim.NodeID
	inward      bool
	links       []sim.End
	gbps, below float64 // its rate, and that of the switch's links towards its hosts
}

func (m *measurement) trunkOf(e sim.End) trunk {
	t, peer := trunk{node: e.Node}, m.cable(e).peer
	if m.tierOf(e.Node).towards(m.tierOf(peer.Node)) == Down {
		t.node, t.inward = peer.Node, true
	}
	for port := range m.portsOf(t.node) {
		far := m.cable(port).peer
		if m.down[m.cable(port).link] {
			continue
		}
		if m.tierOf(t.node).towards(m.tierOf(far.Node)) == Down {
			t.below += m.gbps(port)
			continue
		}
		t.gbps += m.gbps(port)
		if t.inward {
			port = far
		}
		t.links = append(t.links, port)
	}
	return t
}

// usable returns what is aimed at a trunk, less what the destinations' own links could not take.
func (m *measurement) usable(t trunk) float64 {
	a := m.aimedOver(t.links...)
	for h, gbps := range a.byHost {
		a.gbps -= max(0, gbps-m.gbps(m.hostEnd(h)))
	}
	return a.gbps
}
