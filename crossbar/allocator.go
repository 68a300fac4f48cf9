package crossbar

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/prefetch"
)

// Limits of an allocator.
const (
	MaxPorts      = 254
	MaxIterations = 16
)

// AllocatorConfig describes a switch allocator. Its inputs and outputs count from 0.
type AllocatorConfig struct {
	Algorithm  Algorithm
	Ports      int
	Iterations int    // of grant and accept; the wavefront is complete in one pass
	Seed       uint64 // of random choices
	Node       int    // keeps apart the choices of chips that share a seed
	// Since returns the cycle from which a request has waited. OldestFirst needs it, and so does any policy that calls Round.Since.
	Since func(in, out int, vl VL) Cycle
}

// Match connects an input to an output.
type Match struct{ In, Out int }

// Allocator matches inputs to outputs, one round at a time. Its state changes
// only on a match, so a round without requests may be skipped.
type Allocator struct {
	policy  Policy
	round   Round
	inputs  Inputs // all of them
	matches []Match
}

// NewAllocator returns an allocator with every pointer at 0.
func NewAllocator(c AllocatorConfig) (*Allocator, error) {
	newPolicy, known := policies.Get(string(c.Algorithm))
	switch {
	case c.Ports < 1 || c.Ports > MaxPorts:
		return nil, fmt.Errorf("ports is %d; it must be 1 to %d", c.Ports, MaxPorts)
	case c.Iterations < 1 || c.Iterations > MaxIterations:
		return nil, fmt.Errorf("iterations is %d; it must be 1 to %d", c.Iterations, MaxIterations)
	case !known:
		return nil, fmt.Errorf("allocator %q is not one of %v", c.Algorithm, Algorithms())
	case c.Algorithm == OldestFirst && c.Since == nil:
		return nil, fmt.Errorf("the %s allocator needs Since", c.Algorithm)
	}
	return &Allocator{policy: newPolicy(c), round: Round{requests: make([]Inputs, c.Ports), since: c.Since}, inputs: mask.Below(c.Ports)}, nil
}

// Request enters the requests for one output in the next round. They are all for
// one VL, since the output's VL arbiter has chosen before. A second call for an
// output replaces the first.
func (a *Allocator) Request(out int, vl VL, inputs *Inputs) {
	a.round.requests[out], a.round.vl[uint8(out)] = *inputs, vl
	a.round.outputs.Set(out)
}

// Allocate runs a round in cycle now and forgets its requests. The matches are in order of
// input, and valid until the next call. There is at least one if anything was requested.
func (a *Allocator) Allocate(now Cycle) []Match {
	a.matches = a.matches[:0]
	matched, _ := a.AllocateAmong(now, &a.inputs)
	for out := range matched.All {
		a.matches = append(a.matches, Match{In: a.Partner(out), Out: out})
	}
	slices.SortFunc(a.matches, func(a, b Match) int { return a.In - b.In })
	return a.matches
}

// AllocateAmong is Allocate for a switch in which only some inputs are free. It returns the outputs
// that it matched, and the free inputs that it did not. Both are the caller's until the next round.
func (a *Allocator) AllocateAmong(now Cycle, free *Inputs) (matched *Outputs, unmatched *Inputs) {
	r := &a.round
	r.now, r.free, r.matched = now, *free, Outputs{}
	a.policy.Match(r)
	r.outputs = Outputs{}
	return &r.matched, &r.free
}

// Partner returns the input that the last round matched to an output.
func (a *Allocator) Partner(out int) int { return int(a.round.partner[uint8(out)]) }

// Prefetch loads the allocator's state into the processor's cache, which pays in a fabric of many switches.
// It changes nothing, and its result only keeps the compiler from dropping the loads.
func (a *Allocator) Prefetch() byte {
	sum := prefetch.Value(a) + prefetch.Slice(a.round.requests)
	if usual, ok := a.policy.(*oneWordISLIP); ok {
		sum += prefetch.Value(usual)
	}
	return sum
}
