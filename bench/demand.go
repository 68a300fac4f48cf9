package bench

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Demands yields who sends how much to whom, for this module's tools. It covers
// generated traffic on data VLs, and leaves out replayed and listed packets, reads and ACKs.
func (s *Scenario) Demands() iter.Seq[sim.Demand] {
	return func(yield func(sim.Demand) bool) {
		firstQPs := hca.FirstQPs(s.resolved)
		for i := range s.resolved.Traffic {
			t := &s.resolved.Traffic[i]
			if t.List != nil || t.Op == scenario.SMP || t.Op == scenario.RDMARead || len(t.Sizes) == 0 {
				continue
			}
			plan := traffic.NewPlan(t, s.resolved.Chip.Clock, s.resolved.Run.Seed)
			var payload units.Bytes
			for _, size := range t.Sizes {
				payload = max(payload, min(size.Size, t.MTU))
			}
			d := sim.Demand{Entry: t.Name, Load: t.Load, SL: t.SL, Length: plan.PacketLength(payload)}
			for _, spread := range plan.Spreads() {
				d.From, d.To, d.Share = spread.From, spread.To, spread.Share
				for _, part := range s.addressed(d, t, firstQPs[i]) {
					if part.Share > 0 && !yield(part) {
						return
					}
				}
			}
		}
	}
}

// addressed gives a demand its LIDs. With an LMC, each queue pair has its own
// path, so it is split by path and by the queue pairs that a sender has on it.
func (s *Scenario) addressed(d sim.Demand, t *plan.Traffic, firstQP int) (parts []sim.Demand) {
	if t.Pattern == scenario.Multicast {
		d.Group = t.LID
		return []sim.Demand{d}
	}
	addresses, paths := s.resolved.Fabric.Addresses, 1
	for _, to := range d.To {
		paths = max(paths, int(addresses[to].Mask)+1)
	}
	index := map[[2]int]int{}
	for _, from := range d.From {
		position, _ := slices.BinarySearch(t.From, from)
		for slot := range min(t.QPs, paths) {
			path, qps := (firstQP+position*t.QPs+slot)%paths, (t.QPs-slot+paths-1)/paths
			i, known := index[[2]int{path, qps}]
			if !known {
				part := d
				part.From, part.Share = nil, d.Share*float64(qps)/float64(t.QPs)
				for _, to := range d.To {
					part.DLIDs = append(part.DLIDs, addresses[to].Path(uint32(path)))
				}
				i, index[[2]int{path, qps}], parts = len(parts), len(parts), append(parts, part)
			}
			parts[i].From = append(parts[i].From, from)
		}
	}
	return parts
}
