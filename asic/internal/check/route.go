package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// routed reports whether the output of a request is one that the packet could take when its header was seen.
// Which of several candidates it takes is a policy.
func (x *builtIn) routed(in *port, s *stay) bool {
	e := x.event
	tables, dlid := x.chip.TablesAt(s.header), e.Packet.DLID
	if dlid.Multicast() {
		return slices.Contains(tables.MFT[dlid], e.Out)
	}
	mustChoose := false
	if e.VL != units.VL15 && e.Packet.Flags&packet.ByTable == 0 {
		for _, number := range tables.Adaptive.Ports(dlid, e.Packet.SL) {
			out := x.ports[number]
			if out == nil || out == in || out.Down(s.header) || !out.Takes(in.At.Port, &e.Packet) {
				continue
			}
			if number == e.Out {
				return true
			}
			mustChoose = true
		}
	}
	return !mustChoose && int(dlid) < len(tables.LFT) && tables.LFT[dlid] == e.Out
}
