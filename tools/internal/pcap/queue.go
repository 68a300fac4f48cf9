package pcap

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// sighting is a packet that waits until no earlier one can turn up.
type sighting struct {
	at       units.Tick // first bit at the pins
	order    int64      // breaks ties
	index    int        // of its interface
	link     bool       // it is credit, not packet
	foreseen bool       // reported by the far end of the cable
	doubtful bool       // foreseen, and bit errors may yet damage it
	damaged  bool
	credit   packetfmt.FlowControl
	packet   packet.Packet
}

// queue is a heap with the earliest first. It spans no more than a link's delay.
type queue []*sighting

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(s any)    { *q = append(*q, s.(*sighting)) }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
