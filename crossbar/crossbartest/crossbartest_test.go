package crossbartest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/crossbar"
)

func TestTheBuiltInAllocatorsKeepTheContract(t *testing.T) {
	for _, algorithm := range []crossbar.Algorithm{crossbar.ISLIP, crossbar.PIM, crossbar.Wavefront, crossbar.OldestFirst} {
		t.Run(string(algorithm), func(t *testing.T) { Check(t, algorithm) })
	}
}

// flawed gives each output one of its requests, and has one flaw.
type flawed struct {
	flaw   crossbar.Algorithm
	rounds int
	kept   []byte
}

func (f *flawed) Match(r *crossbar.Round) {
	f.rounds++
	outputs := r.Outputs()
	for out := range outputs.All {
		inputs := r.Requests(out)
		switch {
		case inputs.Empty() || f.flaw == "idle":
		case f.flaw == "counts idle rounds":
			r.Connect(inputs.From(f.rounds), out)
		case f.flaw == "ignores requests":
			r.Connect(0, out)
		default:
			r.Connect(inputs.From(0), out)
		}
		if f.flaw == "stops early" {
			return
		}
	}
	if f.flaw == "allocates" {
		f.kept = make([]byte, 100)
	}
}

func init() {
	for _, flaw := range []crossbar.Algorithm{"none", "idle", "counts idle rounds", "ignores requests", "stops early", "allocates"} {
		crossbar.Register(flaw, func(crossbar.AllocatorConfig) crossbar.Policy { return &flawed{flaw: flaw} })
	}
}

func TestEachBreachIsFound(t *testing.T) {
	assert.NoError(t, check("none", 8, 2))
	assert.ErrorContains(t, check("counts idle rounds", 8, 2), "differs on a twin")
	assert.ErrorContains(t, check("stops early", 8, 2), "both left free")
	assert.ErrorContains(t, check("allocates", 8, 2), "allocates memory")
	assert.ErrorContains(t, check("unknown", 8, 2), "is not one of")
	assert.ErrorContains(t, check("idle", 8, 2), "made no match")
	assert.ErrorContains(t, check("ignores requests", 8, 2), "does not ask for output")
}
