package plan

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
)

// defaultAlpha lets one VL alone take 80% of a pool.
const defaultAlpha = 4 * sim.AlphaOne

// limitSuffixes end the keys that limit a pool.
var limitSuffixes = []string{scenario.CapSuffix, scenario.AlphaSuffix, scenario.PolicySuffix}

// settlePools gives each pool its default limit, and warns of limits and pools that can do nothing.
func (m *portMap) settlePools(s *scenario.Scenario) {
	sections := []schema.Value{s.Where.Get("chip")}
	for _, o := range slices.Concat(s.Chips, s.Tiers[:]) {
		sections = append(sections, o.Where)
	}
	anyChipPool := slices.ContainsFunc(m.all, func(p *port) bool { return p.chip.Core.Shared.Size > 0 })
	adviseLimits(sections, scenario.ChipPool, func(_, _ schema.Value) bool { return anyChipPool })
	for i := range s.Links {
		sections = append(sections, s.Links[i].Where)
	}
	adviseLimits(sections, scenario.PortPool, func(section, limit schema.Value) bool {
		var own scenario.Chip
		own.Overlay(section)
		return own.Lanes.Shared.Size > 0 || slices.ContainsFunc(m.all, func(p *port) bool {
			const key = "chip." + scenario.PortPool
			return p.Lanes.Shared.Size > 0 && slices.ContainsFunc(limitSuffixes, func(suffix string) bool { return p.origin(key+suffix).Node == limit.Node })
		})
	})
	for _, p := range m.all {
		settle(&p.Lanes.Shared)
		settle(&p.chip.Core.Shared)
	}
	for _, p := range m.cabled() {
		advisePool(p, scenario.PortPool, p.Lanes.Shared)
		advisePool(p, scenario.ChipPool, p.chip.Core.Shared)
	}
}

func settle(p *sim.Pool) {
	switch {
	case p.Size == 0:
		*p = sim.Pool{}
	case p.Cap == 0 && p.Alpha == 0:
		p.Alpha = defaultAlpha
	}
}

// adviseLimits warns of a limit that has no pool to limit.
func adviseLimits(sections []schema.Value, pool string, used func(section, limit schema.Value) bool) {
	for _, section := range sections {
		for _, suffix := range limitSuffixes {
			if limit := section.Get(pool + suffix); limit.Given() && !used(section, limit) {
				limit.Warn("it has no effect without a pool", "give "+pool+" a size, or remove the key")
			}
		}
	}
}

// advisePool warns of a pool that costs memory and can never lend any.
func advisePool(p *port, key string, pool sim.Pool) {
	if block := p.Link.Sim.CreditBlock; pool.Size > 0 && pool.Most(block) == 0 {
		p.origin("chip."+key).Warn(fmt.Sprintf("one VL may borrow less than a credit block of %s, so the pool lends nothing", quantity.FormatSize(block)),
			"raise its size or its limit")
	}
}
