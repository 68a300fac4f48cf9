package subnet

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// waits is the channel dependency graph: for each port between switches, the
// ports of the next switch for which its packets may wait.
type waits struct {
	ports [][]waiter // by switch and port
}

type waiter struct {
	on           portSet // a bit for each port of switch next
	next         int32   // -1 unless the cable leads to a switch
	open, closed bool    // in the search for a cycle
}

func newWaits(g *graph) *waits {
	w := &waits{make([][]waiter, len(g.Switches))}
	for s := range w.ports {
		w.ports[s] = make([]waiter, len(g.peers[s]))
		for port, end := range g.peers[s] {
			w.ports[s][port].next = -1
			if end.Port != 0 && g.IsSwitch(end.Node) {
				w.ports[s][port].next = int32(end.Node)
			}
		}
	}
	return w
}

func (w *waits) at(c Channel) *waiter { return &w.ports[c.Switch][c.Port] }

// toSwitch returns the waiter of c, or nil unless its cable leads to a switch.
func (w *waits) toSwitch(c Channel) *waiter {
	if ports := w.ports[c.Switch]; int(c.Port) < len(ports) && ports[c.Port].next >= 0 {
		return &ports[c.Port]
	}
	return nil
}

func (w *waiter) add(next units.Port) { w.on.add(next) }

func (w *waits) after(c Channel) iter.Seq[Channel] {
	return func(yield func(Channel) bool) {
		for i, word := range w.at(c).on {
			for ; word != 0; word &= word - 1 {
				if !yield(Channel{int(w.at(c).next), units.Port(64*i + bits.TrailingZeros64(word))}) {
					return
				}
			}
		}
	}
}

// cycle returns a cycle, or nil if there is none.
func (w *waits) cycle() []Channel {
	for s, ports := range w.ports {
		for port := range ports {
			if c, found := w.search(Channel{s, units.Port(port)}); found {
				return w.shortestCycle(c)
			}
		}
	}
	return nil
}

// search goes depth first from c, and returns a channel that is on a cycle.
func (w *waits) search(c Channel) (Channel, bool) {
	state := w.at(c)
	if state.open || state.closed {
		return c, state.open
	}
	state.open = true
	for next := range w.after(c) {
		if onCycle, found := w.search(next); found {
			return onCycle, true
		}
	}
	state.open, state.closed = false, true
	return c, false
}

// shortestCycle returns the shortest through start: the one that search met can be too long to read.
func (w *waits) shortestCycle(start Channel) []Channel {
	before := map[Channel]Channel{}
	for queue := []Channel{start}; ; queue = queue[1:] {
		for next := range w.after(queue[0]) {
			if next == start {
				cycle := []Channel{queue[0]}
				for c := queue[0]; c != start; c = before[c] {
					cycle = append(cycle, before[c])
				}
				slices.Reverse(cycle)
				return cycle
			}
			if _, seen := before[next]; !seen {
				before[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
}
