package bench

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
)

// suspects is how many standing queues of a fabric are examined, the longest first.
const suspects = 16

func (m *measurement) stall(o output) float64 { return m.ofWindow(m.lane(o.end, o.vl).CreditStall) }

// waitAt returns the nanoseconds that a packet waits for an output.
func (m *measurement) waitAt(o output) float64 { return m.queues([]output{o}).wait.Total() }

// turns is the gigabits per second that go from one link to each output of the switch behind it.
type turns map[output]float64

// mostWaitedFor returns the output that keeps the link's packets in their buffer longest.
func (m *measurement) mostWaitedFor(t turns) (worst output) {
	most := -1.0
	for _, o := range slices.SortedFunc(maps.Keys(t), compareOutputs) {
		if waiting := t[o] * m.waitAt(o); waiting > most {
			worst, most = o, waiting
		}
	}
	return worst
}

// queuesBehind returns the waiting of the packets that a link brings into a switch.
func (m *measurement) queuesBehind(o output) queues {
	t := turns{}
	for st := range m.streamsOver(o.end) {
		if m.vlAt(st, o.end) == o.vl {
			for next := range m.after(st, o.end) {
				t[next] += st.gbps
			}
		}
	}
	input := m.cable(o.end).peer
	if len(t) == 0 { // the switch drops all that it brings
		return queues{worst: output{input, o.vl}, packetTime: m.cyclesNS(1)}
	}
	q := m.queues(slices.SortedFunc(maps.Keys(t), compareOutputs))
	q.worst = m.mostWaitedFor(t)
	q.wait.HeadOfLine = m.wait(m.lane(input, o.vl).Wait, m.lane(o.end, o.vl).SentPackets).HeadOfLine
	return q
}

// trail is where a sender's lack of credit leads.
type trail struct {
	last   output // the last link that is held up
	behind queues // in the switch behind it
	cause  Cause  // what holds it up
	// full is the last link on the way that is nearly full and is offered more than it carries.
	full *output
}

// follow goes downstream from a sender, for as long as packets wait for an output that itself lacks credit.
func (m *measurement) follow(s sender) trail {
	t := trail{last: s.output()}
	active := min(1, m.stall(t.last)+m.busy(s.end))
	for seen := map[output]bool{}; ; t.last = t.behind.worst {
		seen[t.last] = true
		t.behind = m.queuesBehind(t.last)
		next, stalled := t.behind.worst, m.stall(t.last) > tolerance*active/2
		explained := stalled && m.waitingExplainsStall(t.last)
		switch {
		case stalled && !explained && m.busy(next.end)+m.stall(next) < fullWire:
			t.cause = CauseCreditLoop
			return t
		case !stalled && t.behind.wait.Total() < t.behind.packetTime:
			t.cause = CauseUnknown
			return t
		}
		busy := m.busy(next.end)
		// Flows end at different times, so a root need only be full while their sender is held up.
		full := busy >= nearlyFull*active || s.entry.plan.Workload != nil && stalled && busy >= nearlyFull*m.stall(s.output())
		if full && m.overloaded(next) {
			t.full = &next
		}
		if t.cause = waitingCause(t.behind.wait); stalled && !explained {
			t.cause = CauseCreditLoop
		}
		// A FIFO's packets wait behind the one that lacks credit, so that wait says nothing against following.
		w := t.behind.wait
		heldUp := m.stall(next) > tolerance*active && (w.NoCredit >= w.Crossbar || busy+m.stall(next) >= fullWire*active)
		if busy >= fullWire || !heldUp || seen[next] {
			return t
		}
		if !m.net.IsSwitch(m.cable(next.end).peer.Node) {
			t.cause = CauseReceiver
			return t
		}
	}
}

func waitingCause(w Wait) Cause {
	switch w.largest() {
	case model.HeadOfLine:
		return CauseHeadOfLine
	case model.Crossbar:
		return CauseCrossbar
	default:
		return CauseOutputContention
	}
}

// diagnoseFabric finds the root of the congestion that holds a sender back.
func (m *measurement) diagnoseFabric(s sender) (Cause, string) {
	if m.adaptive() {
		return m.diagnoseAdaptive(s)
	}
	t := m.follow(s)
	if t.cause == CauseUnknown { // deep buffers may hold a queue that has not reached the sender
		if q, found := m.fullOutput(); found {
			t.full = &q.worst
		}
	}
	switch root := t.behind.worst; {
	case t.cause == CauseReceiver:
		return m.withSpread(root)(m.sayReceiver(t.behind))
	case t.full != nil && m.starved(t.full.end, t.full.vl):
		return m.withSpread(*t.full)(m.sayStarved(s, t.full.end, t.full.vl))
	case t.full != nil:
		return m.sayFullLink(*t.full)
	case m.limitedByItsLink(s):
		return m.sayOwnLink(s)
	case t.cause == CauseCreditLoop && t.last == s.output():
		return m.sayCreditLoop(s)
	case t.cause == CauseCreditLoop:
		return m.withSpread(t.last)(m.sayLongCable(t.last))
	case t.cause == CauseUnknown:
		return m.sayUnknown(s, t.behind)
	default:
		return m.withSpread(root)(m.sayInsideSwitch(s, t))
	}
}

// hotHost returns the host that takes most of what is aimed at a link, if that alone is too much for it.
func (m *measurement) hotHost(a aimed) (int, bool) {
	h := slices.Index(a.byHost, slices.Max(a.byHost))
	return h, exceeds(a.byHost[h], m.gbps(m.hostEnd(h))) && 2*a.byHost[h] > a.gbps
}

// trunk is the links that share a full link's job: all by which the lower of its
// switches reaches the rest of the fabric, in the same direction.
type trunk struct {
	node        model.Node
	inward      bool
	links       []model.End
	gbps, below float64 // its rate, and that of the switch's links towards its hosts
}

func (m *measurement) trunkOf(e model.End) trunk {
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
		if t.gbps += m.gbps(port); t.inward {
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
