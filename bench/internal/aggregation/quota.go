package aggregation

import (
	"fmt"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// lockLimit returns the streaming trees that may use one port at once. A chip with more than two has them one to a port.
func (p *Plan) lockLimit() int {
	if trees := p.engine.StreamingTrees; trees <= 2 {
		return trees
	}
	return 1
}

// streamsAtOnce returns the most of a port's streaming trees that can run together. The port's lock limits them,
// unless one has moved here with the lock that it had. Then only the locks of their hosts' ports do.
func (p *Plan) streamsAtOnce(trees []*Tree) (n int) {
	byHost, moved := map[int]int{}, false
	for _, t := range trees {
		byHost[t.request.Hosts[0]]++
		moved = moved || t.moved
	}
	if !moved {
		return min(len(trees), p.lockLimit())
	}
	for _, sharing := range byHost {
		n += min(sharing, p.lockLimit())
	}
	return n
}

// shareOut gives each tree the slots that its tightest port and engine allow. Every
// port has an equal part of the memory, halved where both kinds of tree use it.
func (p *Plan) shareOut(net *sim.Network, trees []*Tree) {
	type count struct{ lowLatency, streaming int }
	onPort, onSwitch, streams := map[sim.End]count{}, map[sim.NodeID]int{}, map[sim.End][]*Tree{}
	for _, t := range trees {
		for end := range t.ports {
			if t.Streaming {
				streams[end] = append(streams[end], t)
			} else {
				onPort[end] = count{lowLatency: onPort[end].lowLatency + 1}
			}
		}
		for v := range t.Root.Switches {
			if !t.Streaming {
				onSwitch[v.Node]++
			}
		}
	}
	for end, sharing := range streams {
		onPort[end] = count{onPort[end].lowLatency, p.streamsAtOnce(sharing)}
	}
	for _, t := range trees {
		t.Slots, t.Windowed = math.MaxInt32, t.request.Windowed || !t.Streaming
		for end := range t.ports {
			c, name, where := onPort[end], net.Name(end.Node), t.request.Where
			parts := c.streaming
			if t.Streaming {
				// Two trees that each waited for a packet stuck behind the other's would deadlock.
				t.Windowed = t.Windowed || c.streaming > 1
			} else {
				parts, t.Slots = c.lowLatency, min(t.Slots, p.engine.Outstanding/onSwitch[end.Node])
			}
			if t.Slots == 0 {
				where.Fail(fmt.Sprintf("%d low-latency trees pass %s, which has %d outstanding operations", onSwitch[end.Node], name, p.engine.Outstanding),
					"raise chip.sharp.outstanding")
			}
			slot := t.Payload * units.Bytes(parts*len(net.Switches[end.Node].Ports)*(min(c.streaming, 1)+min(c.lowLatency, 1)))
			t.Slots = min(t.Slots, int(p.engine.Memory/slot))
			if t.Slots == 0 {
				where.Fail("the aggregation memory of "+name+" cannot hold a segment of its tree for each port", "set chip.sharp.memory to at least "+quantity.FormatSize(slot))
			}
		}
	}
}
