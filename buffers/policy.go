package buffers

import (
	"github.com/ibchip/ibchip/internal/registry"
	"github.com/ibchip/ibchip/internal/units"
)

// SharedConfig describes a shared pool. The zero value is no pool.
type SharedConfig struct {
	Size   Bytes
	Cap    Bytes  // the most that one VL borrows; 0 for the dynamic threshold
	Alpha  int64  // the dynamic threshold: a VL borrows up to Alpha/AlphaOne times what stays free
	Policy string // the name of a registered Policy, or "" for Threshold
}

// AlphaOne is the Alpha with which a VL borrows as much as stays free.
const AlphaOne = 1024

// Policy admits to a shared pool. It returns the most that a VL may have from the pool, given the
// bytes that no other VL has borrowed. It is asked often, so the answer must depend on its arguments alone.
//
// An answer outside 0 to free counts as the nearer of the two. Credit cannot be taken back,
// so a VL that is over its limit keeps what it has until its packets leave.
type Policy func(pool SharedConfig, vl VL, free Bytes) Bytes

// Threshold is the built-in Policy: a static cap, or else a dynamic threshold (Choudhury and Hahne, 1998).
func Threshold(pool SharedConfig, _ VL, free Bytes) Bytes {
	if pool.Cap != 0 {
		return min(free, pool.Cap)
	}
	return free * Bytes(pool.Alpha) / Bytes(AlphaOne+pool.Alpha)
}

var policies registry.Table[Policy]

// Register adds a policy that scenarios can name in chip.buffer.shared_policy and chip_shared_policy.
// Call it from an init function. It panics if the name is taken.
func Register(name string, p Policy) {
	policies.Add(name, func(pool SharedConfig, vl VL, free Bytes) Bytes { return max(min(p(pool, vl, free), free), 0) })
}

// Policies lists the registered policies.
func Policies() []string { return policies.Names() }

func (c SharedConfig) policy() Policy {
	if c.Policy == "" {
		return Threshold
	}
	p, known := policies.Get(c.Policy)
	if !known {
		panic("buffers: no policy is registered as " + c.Policy)
	}
	return p
}

// MostFor returns what a VL may borrow, in whole blocks, while no other borrows.
func (c SharedConfig) MostFor(vl VL, block Bytes) Bytes {
	return c.policy()(c, vl, c.Size) / block * block
}

// Most returns the greatest MostFor of any data VL.
func (c SharedConfig) Most(block Bytes) (most Bytes) {
	for vl := range units.VL15 {
		most = max(most, c.MostFor(vl, block))
	}
	return most
}
