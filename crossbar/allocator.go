package crossbar

import (
	"fmt"

	"github.com/ibchip/ibchip/internal/mask"
)

// AllocatorConfig describes a switch allocator. Its inputs and outputs count from 0.
type AllocatorConfig struct {
	Algorithm  Algorithm
	Ports      int
	Iterations int    // of grant and accept; the wavefront is complete in one pass
	Seed       uint64 // of PIM's draws
	Node       int    // keeps apart the draws of chips that share a seed
	// Since returns the cycle from which a request has waited. Only OldestFirst needs it.
	Since func(in, out int, vl VL) Cycle
}

// Inputs is a set of inputs: bit i%64 of element i/64 stands for input i. Its
// methods Set, Clear and Has take an input's number.
type Inputs = mask.Mask

// Match connects an input to an output.
type Match struct{ In, Out int }

// Allocator matches inputs to outputs, one round at a time. Its state changes
// only on a match, so a round without requests may be skipped.
type Allocator struct {
	round
	policy policy
}

// policy is an allocation algorithm. It calls round.connect for each match.
type policy interface {
	match(r *round, now Cycle)
}

// round is the requests of one allocation and the matches made so far.
type round struct {
	ports    int
	outputs  mask.Mask   // requested and not yet matched
	free     mask.Mask   // inputs not yet matched
	everyone mask.Mask   // all inputs
	requests []mask.Mask // by output: the inputs that ask for it
	vl       [256]VL     // by output: the VL of those requests
	matches  []Match
}

// NewAllocator returns an allocator with every pointer at 0.
func NewAllocator(c AllocatorConfig) (*Allocator, error) {
	if c.Ports < 1 || c.Ports > MaxPorts {
		return nil, fmt.Errorf("ports is %d; it must be 1 to %d", c.Ports, MaxPorts)
	}
	if c.Iterations < 1 || c.Iterations > MaxIterations {
		return nil, fmt.Errorf("iterations is %d; it must be 1 to %d", c.Iterations, MaxIterations)
	}
	a := &Allocator{round: round{
		ports: c.Ports, everyone: mask.Below(c.Ports),
		requests: make([]mask.Mask, c.Ports), matches: make([]Match, 0, c.Ports),
	}}
	switch c.Algorithm {
	case ISLIP:
		a.policy = newISLIP(c)
	case PIM:
		a.policy = newPIM(c)
	case Wavefront:
		a.policy = newWavefront(c)
	case OldestFirst:
		if c.Since == nil {
			return nil, fmt.Errorf("the %s allocator needs Since", c.Algorithm)
		}
		a.policy = newOldestFirst(c)
	default:
		return nil, fmt.Errorf("allocator %q is not one of %v", c.Algorithm, Algorithms())
	}
	return a, nil
}

// Request enters the requests for one output in the next round. They are all for
// one VL, since the output's VL arbiter has chosen before. A second call for an
// output replaces the first.
func (a *Allocator) Request(out int, vl VL, inputs *Inputs) {
	if a.requests[out].And(inputs, &a.everyone) {
		a.outputs.Set(out)
		a.vl[uint8(out)] = vl
	} else {
		a.outputs.Clear(out)
	}
}

// Withdraw takes an input's requests out of the next round.
func (a *Allocator) Withdraw(in int) {
	for out := range a.outputs.All {
		a.requests[out].Clear(in)
		if a.requests[out].Empty() {
			a.outputs.Clear(out)
		}
	}
}

// Allocate runs a round in cycle now and forgets its requests. The matches are
// valid until the next call. There is at least one if anything was requested.
func (a *Allocator) Allocate(now Cycle) []Match {
	a.matches = a.matches[:0]
	a.free = a.everyone
	a.policy.match(&a.round, now)
	a.outputs = mask.Mask{}
	return a.matches
}

func (r *round) connect(in, out int) {
	r.free.Clear(in)
	r.outputs.Clear(out)
	r.matches = append(r.matches, Match{In: in, Out: out})
}
