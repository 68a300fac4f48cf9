package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// pairs counts pairs of a sending host and a destination LID. Under uniform traffic each loads its path equally.
type pairs int64

// loads is the pairs that cross each cable between switches.
type loads struct {
	*paths
	on      [][]pairs // by switch and output port
	senders []pairs   // by switch: its hosts
	flow    []pairs   // by switch: the pairs for the current LID that pass it
}

func newLoads(w *paths) *loads {
	l := &loads{paths: w, flow: make([]pairs, len(w.g.links))}
	for s := range l.flow {
		l.on, l.senders = append(l.on, make([]pairs, len(w.g.peers[s]))), append(l.senders, pairs(len(w.g.hosts[s])))
	}
	return l
}

// follow works out the flow to one LID of the paths' destination. It visits the switches that
// have any, from the farthest inwards, and reads each one's entry only after the visit.
func (l *loads) follow(lfts topology.LFTs, lid units.LID, visit func(s int32, flow pairs)) {
	copy(l.flow, l.senders)
	for _, s := range slices.Backward(l.order[1:]) {
		if flow := l.flow[s]; flow > 0 {
			visit(s, flow)
			l.flow[l.g.next[s][lfts[s][lid]]] += flow
		}
	}
}

// addAll adds the flows to all LIDs of all hosts, along tables that keep to the paths.
func (l *loads) addAll(lfts topology.LFTs) {
	perHost := l.g.lidsPerHost()
	for _, d := range l.g.edges {
		l.find(d)
		for path := range perHost {
			for _, lid := range l.g.lidsOn(d, path) {
				l.follow(lfts, lid, func(s int32, flow pairs) { l.on[s][lfts[s][lid]] += flow })
			}
		}
	}
}

func (l *loads) most() (most pairs) {
	for _, ports := range l.on {
		most = max(most, slices.Max(ports))
	}
	return most
}

// busiest returns the load of the busiest cable between switches, under tables that keep to the paths.
func (w *paths) busiest(lfts topology.LFTs) pairs {
	l := newLoads(w)
	l.addAll(lfts)
	return l.most()
}
