package share

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

func (s settings) tables() tables {
	convert := func(entries []entry) (t []sim.VLWeight) {
		for _, e := range entries {
			t = append(t, sim.VLWeight{VL: units.VL(e.vl), Weight: uint8(e.weight)})
		}
		return t
	}
	return newTables(sim.VLArb{High: convert(s.high), Low: convert(s.low), HighLimit: uint8(s.limit)}, 4)
}

// The bound of a lone arbiter has none of the slack that a pipeline adds, so this is where an error in it shows.
func TestNoArbiterAloneFallsShortOfItsGuarantee(t *testing.T) {
	t.Parallel()
	var closest [len(bounds)]float64
	for seed := range 50 * *seeds {
		r := rand.New(rand.NewPCG(seed, 3))
		set := randomTables(r)
		pick := legal(set, style{accounting(r.IntN(int(accountings))), r.IntN(2) == 0, r.IntN(2) == 0}, r)
		var m mix
		var sizes [4][]int
		var next heads
		vls, common, absent := r.Perm(4)[:2+r.IntN(3)], randomLengths(r), oneOf(r, 0, 0, 0.3)
		for _, vl := range vls {
			sizes[vl] = oneOf(r, common, randomLengths(r))
			longest := units.Bytes(slices.Max(sizes[vl]))
			m[vl], next[vl] = lengths{units.Bytes(slices.Min(sizes[vl])), longest, longest}, sizes[vl][0]
		}
		tables := set.tables()
		g := tables.guarantee(bounds[seed%2], units.VL(vls[0]), &m)
		var owed float64 // the most by which any span that ends here falls short of the share
		for range 1000 {
			ready := next
			for _, rival := range vls[1:] {
				if r.Float64() < absent {
					ready[rival] = 0
				}
			}
			vl := pick(&ready)
			if owed += g.share * float64(next[vl]); vl == vls[0] {
				owed = max(owed-float64(next[vl]), 0)
			}
			next[vl] = oneOf(r, sizes[vl]...)
			if owed > 0 {
				closest[seed%2] = max(closest[seed%2], owed/g.share/g.delay)
			}
		}
		require.LessOrEqual(t, closest[seed%2], 1+1e-9, "seed %d", seed)
	}
	assert.Greater(t, slices.Min(closest[:]), 0.99, "some arbiter uses all of the delay")
}

func TestWithoutALimitTheLowTableMayStarve(t *testing.T) {
	t.Parallel()
	tables, m := settings{highZero.high, highZero.low, noHighLimit}.tables(), mix{{282, 282, 282}, {282, 282, 282}}
	assert.Zero(t, tables.guarantee(table.onAverage, 1, &m).share)
	assert.Equal(t, 1.0, tables.guarantee(table.onAverage, 0, &m).share)
}
