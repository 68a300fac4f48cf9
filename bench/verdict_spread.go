package bench

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// The streams that are walked to find how far back-pressure spreads, besides all that cross its root.
const (
	sampledStreams   = 250_000
	sampledPerSender = 4 // at least
)

// congestion finds the links that lack credit because of a root: those whose
// packets wait longest for the root, or for another of these links.
func (m *measurement) congestion(root output) *Congestion {
	c := &Congestion{
		Switch: m.net.Name(root.end.Node), Port: root.end.Port, VL: root.vl,
		Peer: m.net.Name(m.cable(root.end).peer.Node), Victims: []Victim{},
	}
	stalled, culprits := m.stalledTurns(root)
	waiters := map[output][]output{}
	for o, t := range stalled {
		// A link that is short of credit by itself is a root of its own.
		if next := m.mostWaitedFor(t); o != root && m.waitingExplainsStall(o) {
			waiters[next] = append(waiters[next], o)
		}
	}
	tree, links, hosts := map[output]bool{}, map[model.End]bool{}, map[model.Node]bool{}
	for front := waiters[root]; len(front) > 0; c.Hops++ {
		var further []output
		for _, o := range front {
			tree[o], links[o.end], further = true, true, append(further, waiters[o]...)
			if !m.net.IsSwitch(o.end.Node) {
				hosts[o.end.Node] = true
			}
		}
		front = further
	}
	c.Links, c.Senders = len(links), len(hosts)

	for _, e := range m.entries {
		v := Victim{Name: e.Name}
		for i, h := range e.senders {
			s := sender{h, e, i, m.hostEnd(h.Host)}
			short := e.Saturated && s.source().Throughput < (1-tolerance)*s.source().Offered
			if tree[s.output()] && !culprits[senderKey{e, i}] && (short || e.plan.Backlogged() && m.heldBack(s)) {
				v.Hosts = append(v.Hosts, h.Host)
				v.Offered += s.source().Offered
				v.Throughput += s.source().Throughput
			}
		}
		if n := float64(len(v.Hosts)); n > 0 {
			v.Offered, v.Throughput = v.Offered/n, v.Throughput/n
			c.Victims = append(c.Victims, v)
		}
	}
	slices.SortStableFunc(c.Victims, func(a, b Victim) int {
		return cmp.Compare(ratio(a.Throughput, a.Offered), ratio(b.Throughput, b.Offered))
	})
	return c
}

type senderKey struct {
	entry    *entryFigures
	position int
}

// stalledTurns returns where the packets of each link that lacks credit go next, and who sends through the root.
func (m *measurement) stalledTurns(root output) (stalled map[output]turns, culprits map[senderKey]bool) {
	type streamKey struct {
		senderKey
		dlid units.LID
	}
	stalled, culprits = map[output]turns{}, map[senderKey]bool{}
	add := func(st stream) {
		m.walk(st, func(from, to output) {
			if stall := m.stall(from); stall == 0 || stall < finiteStall*min(1, stall+m.busy(from.end)) {
				return
			}
			if stalled[from] == nil {
				stalled[from] = turns{}
			}
			stalled[from][to] += st.gbps
		})
	}
	added := map[streamKey]bool{}
	for st := range m.streamsOver(root.end) {
		key := senderKey{st.entry, st.position}
		culprits[key], added[streamKey{key, m.dlid(st)}] = true, true
		add(st)
	}
	senders := 0
	for _, e := range m.entries {
		senders += len(e.senders)
	}
	for h := range m.net.Hosts {
		for _, s := range m.sendersAt(m.hostEnd(h)) {
			for st := range m.streamsOf(s, max(sampledPerSender, sampledStreams/senders)) {
				if !added[streamKey{senderKey{s.entry, s.position}, m.dlid(st)}] {
					add(st)
				}
			}
		}
	}
	return stalled, culprits
}
