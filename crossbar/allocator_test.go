package crossbar_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/mask"
)

const none = -1

// round takes a word of inputs for each output, and returns each output's partner.
func round(a *crossbar.Allocator, now crossbar.Cycle, vl crossbar.VL, inputs ...uint64) []int {
	partners := make([]int, len(inputs))
	for out := range inputs {
		a.Request(out, vl, &crossbar.Inputs{inputs[out]})
		partners[out] = none
	}
	for _, m := range a.Allocate(now) {
		partners[m.Out] = m.In
	}
	return partners
}

func TestISLIPFallsIntoAFullMatching(t *testing.T) {
	a := newAllocator(t, crossbar.ISLIP, 3, 1)
	for _, want := range [][]int{{0, none, none}, {1, 0, none}, {2, 1, 0}, {0, 2, 1}, {1, 0, 2}} {
		assert.Equal(t, want, round(a, 0, 0, 0b111, 0b111, 0b111))
	}
}

func TestISLIPMovesPointersOnlyInTheFirstIteration(t *testing.T) {
	a := newAllocator(t, crossbar.ISLIP, 3, 2)
	assert.Equal(t, []int{0, 1}, round(a, 0, 0, 0b001, 0b111))
	assert.Equal(t, []int{none, 0}, round(a, 1, 0, 0, 0b111))
}

func TestEachVLHasItsOwnTurn(t *testing.T) {
	for _, algorithm := range []crossbar.Algorithm{crossbar.ISLIP, crossbar.Wavefront} {
		a := newAllocator(t, algorithm, 2, 1)
		for i, want := range []int{0, 0, 1, 1, 0, 0} {
			assert.Equal(t, []int{want}, round(a, 0, crossbar.VL(i%2*15), 0b11), "%s, round %d", algorithm, i)
		}
	}
}

func TestRoundRobinWrapsAfterTheLastPort(t *testing.T) {
	for _, algorithm := range []crossbar.Algorithm{crossbar.ISLIP, crossbar.Wavefront} {
		for _, ports := range []int{63, 64, 65, 128, 254} {
			a := newAllocator(t, algorithm, ports, 1)
			everyone := &crossbar.Inputs{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1}
			for i := range ports + 2 {
				a.Request(ports-1, 0, everyone)
				require.Equal(t, crossbar.Match{In: i % ports, Out: ports - 1}, a.Allocate(0)[0], algorithm)
			}
		}
	}
}

func TestWavefrontStartsAtTheLeadRequest(t *testing.T) {
	a := newAllocator(t, crossbar.Wavefront, 3, 1)
	for _, want := range [][]int{{0, 1, 2}, {2, 0, 1}, {1, 2, 0}, {1, 2, 0}} {
		assert.Equal(t, want, round(a, 0, 0, 0b111, 0b111, 0b111))
	}
	// Input 2 asks on diagonals 1 and 0, and the sweep from diagonal 1 comes to 0 last.
	a = newAllocator(t, crossbar.Wavefront, 3, 1)
	assert.Equal(t, []int{1, 2, none}, round(a, 0, 0, 0b010, 0b100, 0b100))
}

func TestOldestFirstThenLowestPort(t *testing.T) {
	since := [3][3]crossbar.Cycle{{5, 5, 9}, {3, 2, 9}, {3, 5, 9}} // by input and output
	a, err := crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: crossbar.OldestFirst, Ports: 3, Iterations: 1,
		Since: func(in, out int, vl crossbar.VL) crossbar.Cycle {
			assert.EqualValues(t, 4, vl)
			return since[in][out]
		},
	})
	require.NoError(t, err)
	assert.Equal(t, []int{1}, round(a, 10, 4, 0b111), "an output grants")
	assert.Equal(t, []int{none, 1, none}, round(a, 10, 4, 0b010, 0b010, 0b010), "an input accepts")
	assert.Equal(t, []int{0, none}, round(a, 10, 4, 0b001, 0b001), "a tie")
}

func TestPIMDrawsAsDocumented(t *testing.T) {
	a, err := crossbar.NewAllocator(crossbar.AllocatorConfig{Algorithm: crossbar.PIM, Ports: 8, Iterations: 1, Seed: 9, Node: 3})
	require.NoError(t, err)
	grants, accepts := draw.New(9, 3, draw.PIMGrant), draw.New(9, 3, draw.PIMAccept)
	for now := range uint64(50) {
		want := []int{1, 4, 6}[grants.Below(4096*now+2, 3)]
		assert.Equal(t, want, round(a, crossbar.Cycle(now), 0, 0, 0, 0b1010010)[2])
		assert.Equal(t, 5, round(a, crossbar.Cycle(now), 0, 1<<5, 1<<5, 1<<5)[accepts.Below(4096*now+5, 3)])
	}
}

func TestPIMReachesItsKnownThroughput(t *testing.T) {
	const ports, rounds = 16, 2000
	// One iteration gives 1 - (1 - 1/N)^N.
	for iterations, want := range map[int]float64{1: 0.6439, 4: 0.9989} {
		a, matches := newAllocator(t, crossbar.PIM, ports, iterations), 0
		for now := range crossbar.Cycle(rounds) {
			for out := range ports {
				a.Request(out, 0, &crossbar.Inputs{1<<ports - 1})
			}
			matches += len(a.Allocate(now))
		}
		assert.InDelta(t, want, float64(matches)/(ports*rounds), 0.006, "%d iterations", iterations)
	}
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for want, c := range map[string]crossbar.AllocatorConfig{
		"ports is 0":       {Algorithm: crossbar.ISLIP, Iterations: 1},
		"ports is 255":     {Algorithm: crossbar.ISLIP, Ports: 255, Iterations: 1},
		"iterations is 0":  {Algorithm: crossbar.ISLIP, Ports: 2},
		"iterations is 17": {Algorithm: crossbar.ISLIP, Ports: 2, Iterations: 17},
		"needs Since":      {Algorithm: crossbar.OldestFirst, Ports: 2, Iterations: 1},
		`allocator "best"`: {Algorithm: "best", Ports: 2, Iterations: 1},
	} {
		_, err := crossbar.NewAllocator(c)
		assert.ErrorContains(t, err, want)
	}
}

func newAllocator(t *testing.T, algorithm crossbar.Algorithm, ports, iterations int) *crossbar.Allocator {
	t.Helper()
	a, err := crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: algorithm, Ports: ports, Iterations: iterations, Seed: 1,
		Since: func(in, out int, vl crossbar.VL) crossbar.Cycle {
			return crossbar.Cycle((7*in + 13*out + int(vl)) % 31)
		},
	})
	require.NoError(t, err)
	return a
}

// With at most five requesters for an output, the most iterations settle any size. The wavefront needs only its one pass.
func TestEnoughIterationsLeaveNoMatchToBeMade(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, algorithm := range crossbar.Algorithms() {
		for _, ports := range []int{8, 64, 65, 254} {
			iterations, most := crossbar.MaxIterations, 5
			if algorithm == crossbar.Wavefront {
				iterations, most = 1, ports
			}
			a, requests := newAllocator(t, algorithm, ports, iterations), make([]crossbar.Inputs, ports)
			for now := range crossbar.Cycle(10) {
				for out := range requests {
					requests[out] = crossbar.Inputs{}
					for range random.IntN(most + 1) {
						requests[out].Set(random.IntN(ports))
					}
					a.Request(out, 0, &requests[out])
				}
				matched, free := a.AllocateAmong(now, new(mask.Below(ports)))
				for out := range requests {
					require.True(t, matched.Has(out) || !requests[out].Meets(free), "%s with %d ports leaves output %d", algorithm, ports, out)
				}
			}
		}
	}
}

func TestRequestsLastOneRoundAndCanBeReplaced(t *testing.T) {
	for _, algorithm := range crossbar.Algorithms() {
		a := newAllocator(t, algorithm, 2, 1)
		assert.Equal(t, []int{1}, round(a, 0, 0, 0b10))
		assert.Empty(t, a.Allocate(1), algorithm)

		a.Request(0, 0, &crossbar.Inputs{0b11})
		assert.Equal(t, []int{none}, round(a, 2, 0, 0), algorithm)

		a.Request(0, 0, &crossbar.Inputs{0b01})
		matched, free := a.AllocateAmong(3, &crossbar.Inputs{0b10})
		assert.Equal(t, [2]crossbar.Inputs{{}, {0b10}}, [2]crossbar.Inputs{*matched, *free}, "%s matches a busy input", algorithm)
	}
}
