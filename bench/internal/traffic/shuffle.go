package traffic

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/draw"
)

// shuffled returns element i of the order of 0 to n-1 that the draws stand for. It keeps no list,
// so a source stays small however many destinations it has.
//
// Each step maps the numbers below a power of two one to one. Repeating the
// steps until the result is below n does the same for the numbers below n.
func shuffled(i, n uint64, draws draw.Stream) uint64 {
	const steps = 4
	width := bits.Len64(n - 1)
	for {
		for step := range uint64(steps) {
			key := draws.At(step)
			i = (i*(key|1) + key>>32) & (1<<width - 1)
			i ^= i >> (width/2 + 1)
		}
		if i < n {
			return i
		}
	}
}
