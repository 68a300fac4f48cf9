package serdes

import (
	"math/big"

	"github.com/ibchip/ibchip/internal/units"
)

type (
	// Bytes is a size in bytes.
	Bytes = units.Bytes
	// Frequency is a clock rate in hertz.
	Frequency = units.Frequency
	// Tick is a thousandth of a clock cycle: a picosecond at 1 GHz.
	Tick = units.Tick
)

// Wire times the bytes of one direction of a link. It carries the fraction of a
// tick from each packet to the next, so no rate loses anything to rounding.
// Nothing overflows for up to 64 KiB a call, at the rate of any Link or any whole
// number of bits a second from 1 Mb/s to 100 Tb/s, and clocks up to 20 GHz.
type Wire struct {
	// Times are kept rounded up to a tick, with what the rounding added in 1/scale of a tick.
	end, endExcess           int64 // of the last packet
	byteTime, byteTimeExcess int64
	scale                    int64
}

// NewWire returns an idle wire of the given rate, timed in ticks of the given clock.
func NewWire(rate Rate, clock Frequency) Wire {
	perByte := big.NewRat(8*int64(units.TicksPerCycle)*int64(clock), rate.Bits)
	perByte.Mul(perByte, big.NewRat(-rate.Seconds, 1))
	negated, excess := new(big.Int).DivMod(perByte.Num(), perByte.Denom(), new(big.Int))
	return Wire{byteTime: -negated.Int64(), byteTimeExcess: excess.Int64(), scale: perByte.Denom().Int64()}
}

// Free returns the tick in which the last packet ends.
func (w *Wire) Free() Tick { return Tick(w.end + -w.endExcess>>63) }

// Start returns the head that Send would give a packet.
func (w *Wire) Start(earliest Tick) Tick { return max(Tick(w.end), earliest) }

// Time returns the time that n bytes take, rounded up.
func (w *Wire) Time(n Bytes) Tick {
	t := int64(n) * w.byteTime
	if w.byteTimeExcess != 0 {
		t -= int64(n) * w.byteTimeExcess / w.scale
	}
	return Tick(t)
}

// Hold keeps the wire busy for t longer.
func (w *Wire) Hold(t Tick) { w.end += int64(t) }

// WaitFor keeps the wire busy for at least as long as another of the same rate and clock.
func (w *Wire) WaitFor(other Wire) {
	if other.end > w.end || other.end == w.end && other.endExcess < w.endExcess {
		*w = other
	}
}

// Send puts n bytes on the wire, at earliest or straight after the packet before.
// It returns the times of the first and the last bit, each rounded up.
func (w *Wire) Send(earliest Tick, n Bytes) (head, tail Tick) {
	head = max(Tick(w.end), earliest)
	w.end = int64(head) + int64(n)*w.byteTime
	if w.byteTimeExcess != 0 {
		if head == earliest {
			w.endExcess = 0
		}
		w.endExcess += int64(n) * w.byteTimeExcess
		w.end -= w.endExcess / w.scale
		w.endExcess %= w.scale
	}
	return head, Tick(w.end)
}
