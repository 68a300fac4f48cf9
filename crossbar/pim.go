package crossbar

import (
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/mask"
)

// pim is parallel iterative matching (Anderson and others, 1993): every choice
// is uniformly random.
type pim struct{ grants, accepts draw.Stream }

func newPIM(c AllocatorConfig) policy {
	return newSeparable(c, &pim{draw.New(c.Seed, c.Node, draw.PIMGrant), draw.New(c.Seed, c.Node, draw.PIMAccept)})
}

func (a *pim) grant(at step, out int, inputs *mask.Mask) int {
	return random(a.grants, at, out, inputs)
}

func (a *pim) accept(at step, in int, outputs *mask.Mask) int {
	return random(a.accepts, at, in, outputs)
}

func random(s draw.Stream, at step, port int, among *mask.Mask) int {
	index := uint64(at.now)<<12 | uint64(at.iteration)<<8 | uint64(port)
	return among.Nth(s.Below(index, among.Count()))
}
