package scenario

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A pool's key gives its size. With a suffix, it gives the limit on one VL.
const (
	portPool    = "shared"
	chipPool    = "chip_shared"
	capSuffix   = "_cap"
	alphaSuffix = "_alpha"

	defaultAlpha = 4 * sim.AlphaOne
)

func poolKey(pool, suffix string) string { return "buffer." + pool + suffix }

// poolKeys returns the keys of a pool. A limit replaces one of the other kind in the layers below.
func poolKeys(name string, pool func(*draft) *sim.Pool) []portKey {
	return []portKey{
		keyOf(poolKey(name, ""), sizeIn(0, sim.MaxPool), func(d *draft) *units.Bytes { return &pool(d).Size }),
		{poolKey(name, capSuffix), func(v value) func(*draft) {
			most := sizeIn(minBuffer, sim.MaxPool)(v)
			return func(d *draft) { pool(d).Cap, pool(d).Alpha = most, 0 }
		}},
		{poolKey(name, alphaSuffix), func(v value) func(*draft) {
			alpha := int64(math.Round(sim.AlphaOne * v.number(1, 1.0/sim.AlphaOne, sim.MaxAlpha/sim.AlphaOne)))
			return func(d *draft) { pool(d).Cap, pool(d).Alpha = 0, alpha }
		}},
	}
}

var (
	portPoolKeys = poolKeys(portPool, func(d *draft) *sim.Pool { return &d.Lanes.Shared })
	chipPoolKeys = poolKeys(chipPool, func(d *draft) *sim.Pool { return &d.chipPool })
)

// finishPools runs once every port is laid out.
func (r *resolver) finishPools() {
	chip := r.root.get("chip")
	r.Chip.Shared = settled(r.drafts[0].chipPool)
	sections := append([]value{chip}, r.root.get("chips").entries()...)
	for _, tier := range tiers {
		sections = append(sections, r.root.get("tiers."+string(tier)))
	}
	for _, section := range sections {
		checkLimit(section, chipPool, func(value) bool {
			return slices.ContainsFunc(r.drafts, func(d *draft) bool { return d.chipPool.Size > 0 })
		})
	}
	for _, section := range append(sections, r.root.get("links").entries()...) {
		checkLimit(section, portPool, func(limit value) bool {
			return section.get(poolKey(portPool, "")).size(0, 0, sim.MaxPool) > 0 || slices.ContainsFunc(r.drafts, func(d *draft) bool {
				return d.Lanes.Shared.Size > 0 &&
					(d.origins[poolKey(portPool, capSuffix)].node == limit.node || d.origins[poolKey(portPool, alphaSuffix)].node == limit.node)
			})
		})
	}
	for _, d := range r.drafts {
		d.Lanes.Shared = settled(d.Lanes.Shared)
	}
	for _, d := range r.cabled() {
		d.advisePool(portPool, d.Lanes.Shared)
		d.advisePool(chipPool, settled(d.chipPool))
	}
}

func settled(p sim.Pool) sim.Pool {
	if p.Size == 0 {
		return sim.Pool{}
	}
	if p.Cap == 0 && p.Alpha == 0 {
		p.Alpha = defaultAlpha
	}
	return p
}

// checkLimit refuses two limits in one section, and warns of one that has no pool to limit.
func checkLimit(section value, pool string, used func(limit value) bool) {
	static, dynamic := section.get(poolKey(pool, capSuffix)), section.get(poolKey(pool, alphaSuffix))
	if static.given() && dynamic.given() {
		static.fail("a pool has a static cap or a dynamic threshold, but "+pool+alphaSuffix+" is given too", "remove one of them, or set it to null")
	}
	for _, limit := range []value{static, dynamic} {
		if limit.given() && !used(limit) {
			limit.warn("it has no effect without a pool", "give "+poolKey(pool, "")+" a size, or remove the key")
		}
	}
}

// advisePool warns of a pool that costs memory and can never lend any.
func (d *draft) advisePool(name string, p sim.Pool) {
	if block := d.Link.CreditBlock; p.Size > 0 && p.Most(block) == 0 {
		d.origins[poolKey(name, "")].warn(fmt.Sprintf("one VL may borrow less than a credit block of %s, so the pool lends nothing", quantity.FormatSize(block)),
			"raise its size or its limit")
	}
}

// poolMembers leaves out the limit of a pool that does not exist.
func poolMembers(name string, p sim.Pool) object {
	o := object{{name, quantity.FormatSize(p.Size)}}
	switch {
	case p.Cap != 0:
		o = append(o, member{name + capSuffix, quantity.FormatSize(p.Cap)})
	case p.Alpha != 0:
		o = append(o, member{name + alphaSuffix, float64(p.Alpha) / sim.AlphaOne})
	}
	return o
}
