package crossbar

import (
	"fmt"

	"github.com/ibchip/ibchip/internal/registry"
)

// Policy is an allocation algorithm. Each switch has its own.
type Policy interface {
	// Match calls Connect for each match of a round. It must make a match if anything is
	// requested. Idle cycles are skipped, so its state may change only when it makes one.
	Match(*Round)
}

// Algorithm names a switch allocator.
type Algorithm string

// The built-in allocators.
const (
	ISLIP       Algorithm = "islip"
	PIM         Algorithm = "pim"
	Wavefront   Algorithm = "wavefront"
	OldestFirst Algorithm = "oldest-first"
)

var policies registry.Table[func(AllocatorConfig) Policy]

func init() {
	policies.Add(string(ISLIP), newISLIP)
	policies.Add(string(PIM), newPIM)
	policies.Add(string(Wavefront), newWavefront)
	policies.Add(string(OldestFirst), newOldestFirst)
}

// Register adds an allocator that scenarios can name in chip.allocator.
// Call it from an init function. It panics if the name is taken.
func Register(name Algorithm, newPolicy func(AllocatorConfig) Policy) {
	policies.Add(string(name), func(c AllocatorConfig) Policy { return mustMatch{newPolicy(c), name} })
}

// Algorithms lists the built-in allocators, and then the registered ones.
func Algorithms() (names []Algorithm) {
	for _, name := range policies.Names() {
		names = append(names, Algorithm(name))
	}
	return names
}

// mustMatch stops a policy that leaves every request waiting. A run with it might never end.
type mustMatch struct {
	Policy
	name Algorithm
}

func (p mustMatch) Match(r *Round) {
	p.Policy.Match(r)
	if waiting := r.Outputs(); r.matched.Empty() && !waiting.Empty() {
		panic(fmt.Sprintf("crossbar: allocator %s made no match in cycle %d, though output %d is requested", p.name, r.now, waiting.From(0)))
	}
}
