// Package greedy is an example of a switch allocator. Scenarios name it with chip.allocator: greedy.
package greedy

import "github.com/ibchip/ibchip/crossbar"

// Name is what scenarios call the allocator.
const Name crossbar.Algorithm = "greedy"

func init() {
	crossbar.Register(Name, func(c crossbar.AllocatorConfig) crossbar.Policy {
		return &allocator{inputFrom: make([][16]int, c.Ports)}
	})
}

// allocator serves first the output that has the fewest inputs to choose from, since it is the
// likeliest to be left with none. It goes on until no more can be matched, whatever chip.iterations says.
//
// Its state is two kinds of round-robin pointer. They move only on a match, because the switch skips idle cycles.
type allocator struct {
	outputFrom int       // breaks ties between outputs
	inputFrom  [][16]int // by output and VL
}

// Match implements crossbar.Policy.
func (a *allocator) Match(r *crossbar.Round) {
	for {
		out, found := a.neediest(r)
		if !found {
			return
		}
		inputs, pointer := r.Requests(out), &a.inputFrom[out][r.VL(out)]
		in := inputs.From(*pointer)
		r.Connect(in, out)
		a.outputFrom, *pointer = out+1, in+1
	}
}

// neediest returns the unmatched output that the fewest unmatched inputs ask for.
func (a *allocator) neediest(r *crossbar.Round) (best int, found bool) {
	outputs, fewest := r.Outputs(), 0
	for !outputs.Empty() {
		out := outputs.From(a.outputFrom)
		outputs.Clear(out)
		inputs := r.Requests(out)
		if n := inputs.Count(); !found || n < fewest {
			best, fewest, found = out, n, true
		}
	}
	return best, found
}
