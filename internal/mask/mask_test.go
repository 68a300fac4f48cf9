package mask

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var sizes = rapid.SampledFrom([]int{64, 65, 1, 63, 128, 129, 254, 256})

// drawMask returns a mask and, from a plain set, its members in ascending order.
func drawMask(t *rapid.T, n int) (Mask, []int) {
	m, set := Mask{}, map[int]bool{}
	member := rapid.OneOf(rapid.IntRange(0, n-1), rapid.SampledFrom([]int{n - 1, 63 % n, 64 % n}))
	for _, i := range rapid.SliceOf(member).Draw(t, "set") {
		m.Set(i)
		set[i] = true
	}
	for _, i := range rapid.SliceOfN(member, 0, 3).Draw(t, "cleared") {
		m.Clear(i)
		delete(set, i)
	}
	return m, slices.Sorted(maps.Keys(set))
}

func TestAMaskIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := sizes.Draw(t, "size")
		m, members := drawMask(t, n)
		require.Equal(t, members, slices.Collect(m.All))
		require.Equal(t, len(members), m.Count())
		require.Equal(t, len(members) == 0, m.Empty())
		for i := range n {
			require.Equal(t, slices.Contains(members, i), m.Has(i))
		}
		for i, want := range append(members, None) {
			require.Equal(t, want, m.Nth(i))
		}
		all := Below(n)
		require.Equal(t, n, all.Count())
	})
}

func TestFromEveryStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, members := drawMask(t, sizes.Draw(t, "size"))
		for start := range 64*len(m) + 1 {
			want := None
			if i, _ := slices.BinarySearch(members, start); len(members) > 0 {
				want = members[i%len(members)]
			}
			require.Equal(t, want, m.From(start), "from %d", start)
		}
	})
}

func TestIntersection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := sizes.Draw(t, "size")
		a, inA := drawMask(t, n)
		b, inB := drawMask(t, n)
		both := slices.DeleteFunc(inA, func(i int) bool { return !slices.Contains(inB, i) })
		require.Equal(t, len(both) > 0, a.Meets(&b))
		require.Equal(t, len(both) > 0, a.And(&a, &b))
		require.ElementsMatch(t, both, slices.Collect(a.All))
	})
}

func TestALoopMayRemoveItsMember(t *testing.T) {
	m := Mask{0b11, 0b101}
	var seen []int
	for i := range m.All {
		m.Clear(i)
		seen = append(seen, i)
	}
	assert.Equal(t, []int{0, 1, 64, 66}, seen)
}
