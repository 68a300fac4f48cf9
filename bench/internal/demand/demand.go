// Package demand works out from a plan who sends how much to whom.
package demand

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

// Of yields the demands of generated traffic on data VLs.
// It leaves out replayed and listed packets, registered workloads, reads and ACKs.
func Of(p *plan.Plan) iter.Seq[sim.Demand] {
	return func(yield func(sim.Demand) bool) {
		firstQPs := hca.FirstQPs(p)
		for i := range p.Traffic {
			t := &p.Traffic[i]
			if t.List != nil || t.Workload != "" || t.Op == scenario.SMP || t.Op == scenario.RDMARead || len(t.Sizes) == 0 {
				continue
			}
			stimulus := traffic.NewPlan(t, p.Chip.Clock, p.Run.Seed)
			var payload units.Bytes
			for _, size := range t.Sizes {
				payload = max(payload, min(size.Size, t.MTU))
			}
			d := sim.Demand{Entry: t.Name, Load: t.Load, SL: t.SL, Length: stimulus.PacketLength(payload)}
			for _, h := range t.From {
				if d.Ceiling = max(d.Ceiling, t.Ceiling(p.Ports[h], p.Chip.Clock)); d.Ceiling == 1 {
					d.Ceiling = 0
					break
				}
			}
			for _, spread := range stimulus.Spreads() {
				d.From, d.To, d.Share = spread.From, spread.To, spread.Share
				for _, part := range addressed(p, d, t, firstQPs[i]) {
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
func addressed(p *plan.Plan, d sim.Demand, t *plan.Traffic, firstQP int) (parts []sim.Demand) {
	if t.Pattern == scenario.Multicast {
		d.Group = t.LID
		return []sim.Demand{d}
	}
	addresses, paths := p.Fabric.Addresses, 1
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
