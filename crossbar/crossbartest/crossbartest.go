// Package crossbartest holds an allocator to the contract that the switch relies on.
package crossbartest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/mask"
)

// Check runs a built-in or registered allocator on seeded random requests, at sizes from 1 to 254 ports. It demands that
//   - each match was requested, and no port is matched twice;
//   - a round with a request makes a match, and one that makes fewer matches than it has iterations leaves none to be made;
//   - a round without requests changes nothing, since the switch skips such rounds;
//   - equal histories give equal matches, so any random numbers must come from the AllocatorConfig's Seed;
//   - a round allocates no memory.
func Check(t *testing.T, algorithm crossbar.Algorithm) {
	t.Helper()
	for _, ports := range []int{1, 2, 3, 8, 15, 36, 63, 64, 65, 128, 129, crossbar.MaxPorts} {
		for _, iterations := range []int{1, 2, crossbar.MaxIterations} {
			if err := check(algorithm, ports, iterations); err != nil {
				t.Fatalf("%s with %d ports and %d iterations: %v", algorithm, ports, iterations, err)
			}
		}
	}
}

func check(algorithm crossbar.Algorithm, ports, iterations int) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // a Round panics at a match that breaks its rules
			err = fmt.Errorf("%v", fault)
		}
	}()
	config := crossbar.AllocatorConfig{
		Algorithm: algorithm, Ports: ports, Iterations: iterations, Seed: 1,
		Since: func(in, out int, vl crossbar.VL) crossbar.Cycle {
			return crossbar.Cycle((7*in + 13*out + int(vl)) % 31)
		},
	}
	a, err := crossbar.NewAllocator(config)
	if err != nil {
		return err
	}
	twin, _ := crossbar.NewAllocator(config) // as the first did, it succeeds
	random := rand.New(rand.NewPCG(uint64(ports), uint64(iterations)))
	nothing := randomRequests(random, ports, 0)
	var r requests
	for i, most := range []int{1, 2, everyInput, 0, 3, ports, 1, 2, 5, 1, 3, 2} {
		now := crossbar.Cycle(2 * i)
		r = randomRequests(random, ports, most)
		matches := r.run(a, now)
		if err := r.checkMaximal(matches, iterations); err != nil {
			return fmt.Errorf("round %d: %w", i, err)
		}
		if !slices.Equal(matches, r.run(twin, now)) {
			return fmt.Errorf("round %d differs on a twin that has also run rounds without requests", i)
		}
		twin.Allocate(now + 1)
		nothing.run(twin, now+1)
	}
	if testing.AllocsPerRun(3, func() { r.run(a, 100) }) != 0 {
		return errors.New("a round allocates memory")
	}
	return nil
}

// requests is one round's inputs and VL, by output.
type requests struct {
	inputs []crossbar.Inputs
	vl     []crossbar.VL
}

const everyInput = -1

// randomRequests gives each output up to most requesters.
func randomRequests(random *rand.Rand, ports, most int) requests {
	r := requests{make([]crossbar.Inputs, ports), make([]crossbar.VL, ports)}
	for out := range r.inputs {
		r.vl[out] = crossbar.VL(random.IntN(16))
		if most == everyInput {
			r.inputs[out] = mask.Below(256) // bits beyond the last port must be ignored
			continue
		}
		for range random.IntN(most + 1) {
			r.inputs[out].Set(random.IntN(ports))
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

// checkMaximal returns the first way in which the matches break the contract. Each
// iteration adds a match if it can, so fewer matches than iterations must be all that there can be.
func (r requests) checkMaximal(matches []crossbar.Match, iterations int) error {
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
