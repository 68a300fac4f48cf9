package bench

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
)

// congestion finds the links that lack credit because of a root: those whose
// packets wait longest for the root, or for another of these links.
func (m *measurement) congestion(u usage, root output) *Congestion {
	c := &Congestion{
		Switch: m.net.Name(root.end.Node), Port: root.end.Port, VL: root.vl,
		Peer: m.net.Name(m.cable(root.end).peer.Node), Victims: []Victim{},
	}
	culprits := map[senderKey]bool{}
	for st := range m.streamsOver(root.end) {
		culprits[st.key()] = true
	}
	waiters := map[output][]output{}
	for o, use := range u {
		stall := m.stall(o)
		if o == root || len(use.next) == 0 || stall == 0 || stall < finiteStall*min(1, stall+m.busy(o.end)) {
			continue
		}
		if m.waitingExplainsStall(o) { // a link that is short of credit by itself is a root of its own
			next := m.mostWaitedFor(use)
			waiters[next] = append(waiters[next], o)
		}
	}
	tree, links, hosts := map[output]bool{}, map[sim.End]bool{}, map[sim.NodeID]bool{}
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
