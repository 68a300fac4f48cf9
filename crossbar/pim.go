package crossbar

import (
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/mask"
)

// pim is parallel iterative matching (Anderson and others, 1993): every choice
// is uniformly random.
type pim struct{ grants, accepts draw.Stream }

func newPIM(c AllocatorConfig) Policy {
	return newSeparable(c, &pim{draw.New(c.Seed, c.Node, draw.PIMGrant), draw.New(c.Seed, c.Node, draw.PIMAccept)})
}

func (a *pim) grant(r *Round, iteration, out int, inputs *Inputs) int {
	return random(a.grants, r.now, iteration, out, inputs)
}

func (a *pim) accept(r *Round, iteration, in int, outputs *Outputs) int {
	return random(a.accepts, r.now, iteration, in, outputs)
}

func random(s draw.Stream, now Cycle, iteration, port int, among *mask.Mask) int {
	index := uint64(now)<<12 | uint64(iteration)<<8 | uint64(port)
	return among.Nth(s.Below(index, among.Count()))
}
