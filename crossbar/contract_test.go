package crossbar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
)

// requests is one round's inputs and VL, by output.
type requests struct {
	inputs []crossbar.Inputs
	vl     []crossbar.VL
}

// randomRequests gives each output up to most requesters; every input if most is negative.
func randomRequests(random *rand.Rand, ports, most int) requests {
	r := requests{make([]crossbar.Inputs, ports), make([]crossbar.VL, ports)}
	for out := range r.inputs {
		inputs := &r.inputs[out]
		r.vl[out] = crossbar.VL(random.IntN(16))
		if most < 0 {
			for i := range inputs {
				inputs[i] = ^uint64(0) // bits beyond the last port must be ignored
			}
			continue
		}
		for range random.IntN(most + 1) {
			inputs.Set(random.IntN(ports))
		}
	}
	return r
}

func (r requests) run(a *crossbar.Allocator, now crossbar.Cycle) []crossbar.Match {
	for out := range r.inputs {
		a.Request(out, r.vl[out], &r.inputs[out])
	}
	return a.Allocate(now)
}

// check returns the first way in which the matches break the contract. Each
// iteration adds a match if it can, so fewer matches than iterations are maximal.
func (r requests) check(matches []crossbar.Match, iterations int) error {
	ports := len(r.inputs)
	inputTaken, outputTaken := make([]bool, ports), make([]bool, ports)
	for _, m := range matches {
		switch {
		case m.In >= ports || !r.inputs[m.Out].Has(m.In):
			return fmt.Errorf("%+v was not requested", m)
		case inputTaken[m.In] || outputTaken[m.Out]:
			return fmt.Errorf("%+v uses a port twice", m)
		}
		inputTaken[m.In], outputTaken[m.Out] = true, true
	}
	if len(matches) >= iterations {
		return nil
	}
	for out, inputs := range r.inputs {
		for in := range ports {
			if inputs.Has(in) && !inputTaken[in] && !outputTaken[out] {
				return fmt.Errorf("input %d and output %d are both left free", in, out)
			}
		}
	}
	return nil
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

func TestAllocatorContract(t *testing.T) {
	for _, algorithm := range crossbar.Algorithms() {
		for _, ports := range []int{1, 2, 3, 8, 15, 36, 63, 64, 65, 128, 129, 254} {
			t.Run(fmt.Sprintf("%s/%d", algorithm, ports), func(t *testing.T) {
				for _, iterations := range []int{1, 2, sim.MaxIterations} {
					testContract(t, algorithm, ports, iterations)
				}
			})
		}
	}
}

func testContract(t *testing.T, algorithm crossbar.Algorithm, ports, iterations int) {
	a, twin := newAllocator(t, algorithm, ports, iterations), newAllocator(t, algorithm, ports, iterations)
	random := rand.New(rand.NewPCG(uint64(ports), uint64(iterations)))
	nothing := randomRequests(random, ports, 0)
	var r requests
	for i, most := range []int{1, 2, -1, 0, 3, ports, 1, 2, 5, 1, 3, 2} {
		now := crossbar.Cycle(2 * i)
		r = randomRequests(random, ports, most)
		matches := r.run(a, now)
		enough := iterations
		// With at most five requesters an output, the most iterations settle any size.
		if algorithm == crossbar.Wavefront || most >= 0 && most <= 5 && iterations > 5 {
			enough = ports + 1
		}
		require.NoError(t, r.check(matches, enough), "round %d with %d iterations", i, iterations)
		require.True(t, slices.Equal(matches, r.run(twin, now)), "round %d differs on a twin that also ran empty rounds", i)
		require.Empty(t, twin.Allocate(now+1), "requests outlived their round")

		for out := range r.inputs {
			twin.Request(out, r.vl[out], &r.inputs[out])
		}
		require.Empty(t, nothing.run(twin, now+1), "requests outlived their replacement")

		for out := range r.inputs {
			twin.Request(out, r.vl[out], &r.inputs[out])
		}
		for in := range ports {
			twin.Withdraw(in)
		}
		require.Empty(t, twin.Allocate(now+1), "requests outlived their withdrawal")
	}
	assert.Zero(t, testing.AllocsPerRun(3, func() { r.run(a, 100) }))
}
