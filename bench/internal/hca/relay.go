package hca

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/internal/units"
)

// Relay tells hosts of the ends of flows at other hosts, in the cycle after each. Hosts are simulated out of step,
// so it can do that only while the engine is stopped. It therefore works out how long the engine may run without
// missing one: a flow cannot end until its last packet has left and has had time to cross the network.
type Relay struct {
	transit units.Cycle // the least time from a last packet's start to its arrival
	awaited int         // ends that are still to be told

	mutex    sync.Mutex              // hosts write these two while the engine runs
	underWay map[watched]units.Cycle // the cycle in which the last packet left
	news     []news

	woken []int // hosts that have new flows, of which the engine has yet to hear
}

// watched is an end that is relayed.
type watched struct {
	gates *gates
	flowfile.End
}

// news is an end that has happened.
type news struct {
	watched
	where *adapter
	at    units.Tick
}

// Relay returns nil unless some flow waits for what happens at another host than its sender.
func (s *Set) Relay() *Relay {
	if s.relay.underWay == nil {
		return nil
	}
	return &s.relay
}

// expect adds an end to those that are awaited.
func (r *Relay) expect(transit units.Cycle) {
	if r.underWay == nil {
		r.underWay, r.transit = map[watched]units.Cycle{}, transit
	}
	r.awaited, r.transit = r.awaited+1, min(r.transit, transit)
}

func (r *Relay) watch(w watched, left units.Tick) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.underWay[w] = left.Cycle()
}

func (r *Relay) post(n news) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.underWay, n.watched)
	r.news = append(r.news, n)
}

// tell hands out the news of the cycle before now, in an order that does not depend on the workers.
func (r *Relay) tell(now units.Cycle) {
	slices.SortFunc(r.news, func(a, b news) int {
		return cmp.Or(cmp.Compare(a.at+a.where.latency, b.at+b.where.latency), cmp.Compare(a.where.id, b.where.id))
	})
	for _, n := range r.news {
		for t := range n.gates.talliesOf(n.End) {
			if t.host != n.where && n.gates.count(t, max(n.at+n.where.latency, now.Tick()), now) {
				r.woken = append(r.woken, int(t.host.id))
			}
		}
	}
	r.awaited, r.news = r.awaited-len(r.news), r.news[:0]
}

// Tell hands out the news in cycle now, and wakes each host that has a new flow.
func (r *Relay) Tell(now units.Cycle, wake func(host int)) {
	r.tell(now)
	for _, host := range r.woken {
		wake(host)
	}
	r.woken = r.woken[:0]
}

// HasNews reports whether Tell may give a host work.
func (r *Relay) HasNews() bool { return len(r.news)+len(r.woken) != 0 }

// EarliestEnd returns the first cycle in which there can be news, if nothing happens before a given one.
func (r *Relay) EarliestEnd(from units.Cycle) units.Cycle {
	if r.awaited == 0 {
		return units.Never
	}
	earliest := from + r.transit
	for _, left := range r.underWay {
		earliest = min(earliest, left+r.transit)
		if earliest <= from {
			return from
		}
	}
	return earliest
}
