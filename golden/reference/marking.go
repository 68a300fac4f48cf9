package reference

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// mark may set FECN in a packet that has left its egress queue for the wire.
func (o *output) mark(q *queue, pk *packet.Packet) {
	m := o.settings.Marking
	if m.Threshold == 0 || pk.DLID.Multicast() || pk.Flags&(packet.NoBTH|packet.BECN) != 0 || q.vl == units.VL15 || pk.Length < m.Shortest {
		return
	}
	var backlog units.Bytes
	for _, pc := range o.chip.core.backlog(q) {
		backlog += pc.packet.Length
	}
	victim := q.stallEnded > o.e.now-o.epoch()
	if backlog < m.Threshold || victim && !m.Victims {
		return
	}
	if o.marks.Below(o.eligible, m.Rate+1) == 0 {
		pk.Flags |= packet.FECN
		o.counters.PortXmitFECNMarks++
	}
	o.eligible++
}
