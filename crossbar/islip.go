package crossbar

import "github.com/ibchip/ibchip/internal/mask"

// islip chooses by round robin (McKeown, 1999). Pointers move only for a match
// of the first iteration. An output has a grant pointer for each VL: with one,
// two VLs in step would each keep serving the same input.
type islip struct {
	grantFrom  [][16]uint8 // by output and VL
	acceptFrom []uint8     // by input
}

func newISLIP(c AllocatorConfig) policy {
	return newSeparable(c, &islip{make([][16]uint8, c.Ports), make([]uint8, c.Ports)})
}

func (a *islip) grant(at step, out int, inputs mask.Mask) int {
	return inputs.From(int(a.grantFrom[out][at.vl[out]&15]))
}

func (a *islip) accept(at step, in int, outputs mask.Mask) int {
	out := outputs.From(int(a.acceptFrom[in]))
	if at.iteration == 0 {
		a.grantFrom[out][at.vl[out]&15] = uint8(in + 1)
		a.acceptFrom[in] = uint8(out + 1)
	}
	return out
}
