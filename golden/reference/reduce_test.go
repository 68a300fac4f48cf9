package reference

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sharp"
)

// The vectors of a scenario hold no NaN, infinity or subnormal, so the arithmetic is also compared by itself.
func TestModelsAgreeOnArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range sharp.Types() {
		pairs := awkwardPairs(random, formats[valueType(typ)])
		for _, op := range sharp.Operators() {
			if !op.Defined(typ) {
				continue
			}
			element := func(value uint64) []byte {
				e := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, random.Uint64()), random.Uint64())
				e = e[:sharp.ElementSize(op, typ)] // so any padding is random
				formats[valueType(typ)].store(e, value)
				if op.Located() {
					binary.LittleEndian.PutUint32(e[len(e)/2:], uint32(random.IntN(3)-1))
				}
				return e
			}
			for _, pair := range pairs {
				a, b := element(pair[0]), element(pair[1])
				fast := slices.Clone(a)
				sharp.Combine(op, typ, fast, b)
				if slow := reduce(operator(op), valueType(typ), a, b); !slices.Equal(slow, fast) {
					require.Failf(t, "the results differ", "%s of the %s elements %x and %x\nfast      %x\nreference %x", op, typ, a, b, fast, slow)
				}
			}
		}
	}
}

// awkwardPairs returns every pair of a format's extreme values, and random pairs, most of them close enough for a sum to round.
func awkwardPairs(random *rand.Rand, f format) (pairs [][2]uint64) {
	var extremes []uint64
	for _, v := range []uint64{0, 1, 1<<f.fraction - 1, 1 << f.fraction, f.infinity() - 1, f.infinity(), f.infinity() + 1, f.sign() - 1} {
		extremes = append(extremes, v, v^f.sign())
	}
	for _, a := range extremes {
		for _, b := range extremes {
			pairs = append(pairs, [2]uint64{a, b})
		}
	}
	for range 2000 {
		a := random.Uint64()
		pairs = append(pairs, [2]uint64{a, a ^ random.Uint64()>>random.IntN(64) ^ f.sign()*random.Uint64N(2)})
	}
	return pairs
}
