package bench

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// Demands yields who sends how much to whom, for this module's tools. It covers
// generated traffic on data VLs, and leaves out replayed and listed packets.
func (s *Scenario) Demands() iter.Seq[model.Demand] {
	return func(yield func(model.Demand) bool) {
		for i := range s.resolved.Traffic {
			t := &s.resolved.Traffic[i]
			if t.List != nil || t.Op == scenario.SMP || len(t.Sizes) == 0 {
				continue
			}
			plan := traffic.NewPlan(t, s.resolved.Chip.Clock, s.resolved.Run.Seed)
			var payload units.Bytes
			for _, size := range t.Sizes {
				payload = max(payload, min(size.Size, t.MTU))
			}
			d := model.Demand{Entry: t.Name, Load: t.Load, SL: t.SL, Length: plan.PacketLength(payload)}
			if t.Pattern == scenario.Multicast {
				d.Group = t.LID
			}
			for _, spread := range plan.Spreads() {
				if d.From, d.To, d.Share = spread.From, spread.To, spread.Share; d.Share > 0 && !yield(d) {
					return
				}
			}
		}
	}
}
