package dump

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

const maxLMC = 7

func hasLID(lid int) bool { return lid != 0 && lid != int(units.PermissiveLID) }

// supplyLMC gives the hosts the caller's LMC, where the format shows only their first LIDs and
// those have room for it. It warns if they are spaced as a larger one would space them.
func (d *draft) supplyLMC(hosts []*member) {
	owned := map[int]bool{}
	for _, n := range d.nodes {
		owned[n.lid] = true
		for _, p := range n.ports {
			owned[p.lid] = true
		}
	}
	most, addressed := maxLMC, 0 // the largest LMC that every host has room for
	for _, m := range hosts {
		p := m.port
		if !hasLID(p.lid) {
			continue
		}
		addressed++
		most = min(most, bits.TrailingZeros(uint(p.lid)))
		for next := 1; next < 1<<most; next++ {
			if owned[p.lid+next] {
				most = bits.Len(uint(next)) - 1
			}
		}
	}
	lmc := d.lmc
	if most < lmc {
		lmc = 0
	}
	for _, m := range hosts {
		m.port.lmc = lmc
	}
	if most > lmc && addressed > 1 {
		d.WarnAt(0, "the format does not show the LMC, and %d is assumed, but the LIDs are spaced as for LMC %d; if so, set fabric.lmc in a scenario, or give the plain output of ibnetdiscover", lmc, most)
	}
}
