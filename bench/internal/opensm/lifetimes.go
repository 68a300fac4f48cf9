package opensm

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Lifetimes is what OpenSM programs into the outputs of switches.
type Lifetimes struct {
	ToSwitch sim.Lifetimes
	ToHost   sim.Lifetimes // the leaf_ keys: an output that drives an adapter or a router
}

func (cr *confReader) lifetimes() *Lifetimes {
	const (
		unit        = 4096 * units.Nanosecond
		longestCode = 19 // any higher one means never
	)
	lifetime := func(key string, byDefault int) units.Duration {
		if code := take(cr, key, byDefault, field(5)).Value; code <= longestCode {
			return unit << code
		}
		return 0
	}
	inSwitch := lifetime("packet_life_time", 18)
	output := func(prefix string, byDefault int) sim.Lifetimes {
		return sim.Lifetimes{
			Switch: inSwitch, HeadOfQueue: lifetime(prefix+"head_of_queue_lifetime", byDefault),
			StallCount: take(cr, prefix+"vl_stall_count", sim.MaxStallCount, field(3)).Value,
		}
	}
	return &Lifetimes{ToSwitch: output("", 18), ToHost: output("leaf_", 16)}
}

// field returns the parser of a byte, of which OpenSM sends only so many low bits.
func field(bits int) parser[int] {
	return func(cr *confReader, e entry) (int, bool) {
		n, ok := upTo(math.MaxUint8)(cr, e)
		kept := n & (1<<bits - 1)
		if kept != n {
			cr.WarnAt(e.line, "%s has %d bits, so %d becomes %d", e.key, bits, n, kept)
		}
		return kept, ok
	}
}
