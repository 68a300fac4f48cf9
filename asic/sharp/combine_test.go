package sharp_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sharp"
)

// format is an IEEE 754 layout. The test does its arithmetic exactly, in big numbers.
type format struct{ exponent, fraction uint }

var formats = map[sharp.Type]format{
	sharp.Float16: {5, 10}, sharp.BFloat16: {8, 7}, sharp.Float32: {8, 23}, sharp.Float64: {11, 52},
}

func (f format) sign() uint64 { return 1 << (f.exponent + f.fraction) }
func (f format) inf() uint64  { return (1<<f.exponent - 1) << f.fraction }
func (f format) nan() uint64  { return f.inf() | 1<<(f.fraction-1) }

func (f format) isNaN(x uint64) bool { return x&^f.sign() > f.inf() }

// quanta returns a value as a multiple of the least subnormal. Infinity counts as the next power of two.
func (f format) quanta(x uint64) *big.Int {
	exponent, n := uint(x&^f.sign()>>f.fraction), new(big.Int).SetUint64(x&(1<<f.fraction-1))
	if exponent > 0 {
		n.Lsh(n.SetBit(n, int(f.fraction), 1), exponent-1)
	}
	if x&f.sign() != 0 {
		n.Neg(n)
	}
	return n
}

func (f format) add(a, b uint64) uint64 {
	switch infA, infB := a&^f.sign() == f.inf(), b&^f.sign() == f.inf(); {
	case f.isNaN(a), f.isNaN(b), infA && infB && a != b:
		return f.nan()
	case infA:
		return a
	case infB:
		return b
	}
	sum, sign := new(big.Int).Add(f.quanta(a), f.quanta(b)), uint64(0)
	if sum.Sign() < 0 || sum.Sign() == 0 && a&b&f.sign() != 0 {
		sign = f.sign()
	}
	shift := uint(max(sum.Abs(sum).BitLen()-int(f.fraction)-1, 0))
	kept := new(big.Int).Rsh(sum, shift)
	lost := new(big.Int).Sub(sum, new(big.Int).Lsh(kept, shift))
	bits := uint64(shift)<<f.fraction + kept.Uint64()
	if half := lost.Lsh(lost, 1).Cmp(new(big.Int).Lsh(big.NewInt(1), shift)); half > 0 || half == 0 && bits&1 == 1 {
		bits++
	}
	return sign | min(bits, f.inf())
}

// rank orders the values of a type that are not NaN.
func rank(t sharp.Type, x uint64) *big.Int {
	if f, float := formats[t]; float {
		doubled := new(big.Int).Lsh(f.quanta(x), 1)
		return doubled.Sub(doubled, big.NewInt(int64(min(x&f.sign(), 1))))
	}
	n, width := new(big.Int).SetUint64(x), 8*t.Size()
	if strings.HasPrefix(t.String(), "int") && n.Bit(width-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(width)))
	}
	return n
}

type element struct {
	value    uint64
	location int32
}

func plain(o sharp.Operator, t sharp.Type, a, b element) element {
	f, float := formats[t]
	switch {
	case o == sharp.Sum && float:
		return element{value: f.add(a.value, b.value)}
	case o == sharp.Sum:
		return element{value: a.value + b.value}
	case o == sharp.And:
		return element{value: a.value & b.value}
	case o == sharp.Or:
		return element{value: a.value | b.value}
	case o == sharp.Xor:
		return element{value: a.value ^ b.value}
	case float && f.isNaN(a.value) && f.isNaN(b.value):
		return element{f.nan(), min(a.location, b.location)}
	case float && f.isNaN(a.value):
		return element{f.nan(), a.location}
	case float && f.isNaN(b.value):
		return element{f.nan(), b.location}
	}
	switch order := rank(t, a.value).Cmp(rank(t, b.value)); {
	case order == 0:
		return element{a.value, min(a.location, b.location)}
	case order < 0 == (o == sharp.Min || o == sharp.MinLoc):
		return a
	}
	return b
}

func encode(o sharp.Operator, t sharp.Type, e element) []byte {
	b := make([]byte, sharp.ElementSize(o, t))
	copy(b, binary.LittleEndian.AppendUint64(nil, e.value)[:t.Size()])
	if o.Located() {
		binary.LittleEndian.PutUint32(b[len(b)/2:], uint32(e.location))
	}
	return b
}

func TestCombineEqualsExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dtype := range sharp.Types() {
		all := uint64(math.MaxUint64) >> (64 - 8*dtype.Size())
		values := []uint64{0, 1, all, all / 2, all/2 + 1}
		if f, float := formats[dtype]; float {
			values = append(values, f.inf(), f.inf()|f.sign(), f.inf()-1, f.inf()+1, f.nan(), 1<<f.fraction, 1<<f.fraction-1)
		}
		for range 15 {
			x := random.Uint64() & all
			// Neighbours in size make sums that must be rounded, or that cancel.
			values = append(values, x, x^random.Uint64()&(all>>4), x^(all/2+1)^1)
		}
		for _, o := range sharp.Operators() {
			if !o.Defined(dtype) {
				continue
			}
			var sum, next, want []byte
			for _, x := range values {
				for _, y := range values {
					a, b := element{x, int32(random.IntN(3) - 1)}, element{y, int32(random.IntN(3) - 1)}
					sum, next = append(sum, encode(o, dtype, a)...), append(next, encode(o, dtype, b)...)
					want = append(want, encode(o, dtype, plain(o, dtype, a, b))...)
				}
			}
			// In short runs, so that a NaN does not keep all that follows it off a fast path.
			for i := 0; i < len(sum); i += 48 {
				sharp.Combine(o, dtype, sum[i:min(i+48, len(sum))], next[i:])
			}
			for i, size := 0, sharp.ElementSize(o, dtype); i < len(sum); i += size {
				if !slices.Equal(want[i:i+size], sum[i:i+size]) {
					require.Equal(t, want[i:i+size], sum[i:i+size], "%v of %v %#x and %#x", o, dtype, values[i/size/len(values)], values[i/size%len(values)])
				}
			}
		}
	}
}

func ExampleCombine() {
	sum, next := []byte{100, 200, 7}, []byte{100, 100, 1}
	sharp.Combine(sharp.Sum, sharp.Uint8, sum, next)
	fmt.Printf("%d\n", sum)
	// Output: [200 44 8]
}
