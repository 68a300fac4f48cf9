package dump

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

const maxLMC = 7

func hasLID(lid int) bool { return lid != 0 && lid != int(units.PermissiveLID) }

// supplyLMC gives the hosts the caller's LMC, where the format shows only their first LIDs.
// It warns if those are spaced as a larger one would space them.
func (d *draft) supplyLMC(hosts []*member) error {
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
		if most < d.lmc {
			return d.ErrorAt(p.line, "%v has LID %d, which is not the first of %d free ones, so the LMC is not %d; give the one that the subnet manager uses", p, p.lid, 1<<d.lmc, d.lmc)
		}
		p.lmc = d.lmc
	}
	if most > d.lmc && addressed > 1 {
		d.WarnAt(0, "the format does not show the LMC, and %d is assumed, but the LIDs are spaced as for LMC %d; if so, set fabric.lmc in a scenario, or give the plain output of ibnetdiscover", d.lmc, most)
	}
	return nil
}
