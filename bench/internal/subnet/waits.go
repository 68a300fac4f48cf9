package subnet

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// waits is the channel dependency graph: for each port between switches, the
// ports of the next switch for which its packets may wait.
type waits struct {
	ports [][]waiter // by switch and port
}

type waiter struct {
	on   mask.Mask // a bit for each port of switch next
	next int32     // -1 unless the cable leads to a switch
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

// toSwitch returns the waiter of c, or nil unless its cable leads to a switch.
func (w *waits) toSwitch(c Channel) *waiter {
	if ports := w.ports[c.Switch]; int(c.Port) < len(ports) && ports[c.Port].next >= 0 {
		return &ports[c.Port]
	}
	return nil
}

// cycle returns a cycle, or nil if there is none.
func (w *waits) cycle() (cycle []Channel) {
	for _, n := range findCycle(len(w.ports)*portNumbers, func(n int, visit func(int)) {
		if cable := w.toSwitch(channelNumbered(n)); cable != nil {
			for port := range cable.on.All {
				visit(Channel{int(cable.next), units.Port(port)}.number())
			}
		}
	}) {
		cycle = append(cycle, channelNumbered(n))
	}
	return cycle
}
