package hca

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Payload counts as it arrives, so that a message longer than the window has its goodput.
// That of an unreliable message is taken back when it is known that the message will never be whole.

// uncount takes the payload of an assembly's message out of its sender's tally.
func (h *host) uncount(from origin, a *assembly) {
	if a.counted != 0 {
		h.group.meter.Flows[from.flow].Source(from.source).Payload -= a.counted
		a.counted = 0
	}
}

// forgetCounted is for the start of a window, which empties the tallies.
func (h *host) forgetCounted() {
	for from, a := range h.cold.assemblies {
		a.counted = 0
		h.cold.assemblies[from] = a
	}
}

// Abandon takes back the payload of the messages whose next packet is neither in flight nor still
// to be sent. Their receivers would learn that only from a later packet, and there may be none.
func (s *Set) Abandon(inFlight iter.Seq[*packet.Packet]) {
	if !slices.ContainsFunc(s.entries, func(e entry) bool { return e.assembled }) {
		return
	}
	type awaited struct {
		origin
		dlid units.LID
		psn  uint32
	}
	coming := map[awaited]bool{}
	for p := range inFlight {
		coming[awaited{origin{p.Source, p.QP, uint32(p.Flow)}, p.DLID, p.PSN}] = true
	}
	for i := range s.flows { // those of a workload number their own packets
		f := &s.flows[i]
		if f.listed == nil {
			continue
		}
		for _, t := range f.listed.open {
			row, e := &f.listed.workload.Flows[t.index], f.entry
			from := origin{int32(row.From), e.firstQP + uint32(t.index), uint32(e.index)}
			coming[awaited{from, e.addresses[row.To].Path(uint32(t.index)), t.psn}] = true
		}
	}
	for id := range s.hosts {
		h := &s.hosts[id]
		for from, a := range h.cold.assemblies {
			if a.counted == 0 || coming[awaited{from, a.dlid, a.expected}] {
				continue
			}
			if next, numbered := s.hosts[from.source].cold.psns[connection{a.dlid, from.qp}]; !numbered || next&psnMask != a.expected {
				h.uncount(from, &a)
				h.cold.assemblies[from] = a
			}
		}
	}
}
