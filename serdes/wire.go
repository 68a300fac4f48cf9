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
	free, carry int64 // busy until free + carry/scale ticks
	whole, part int64 // a byte takes whole + part/scale ticks
	scale       int64
}

// NewWire returns an idle wire of the given rate, timed in ticks of the given clock.
func NewWire(rate Rate, clock Frequency) Wire {
	perByte := big.NewRat(8*int64(units.TicksPerCycle)*int64(clock), rate.Bits)
	perByte.Mul(perByte, big.NewRat(rate.Seconds, 1))
	whole, part := new(big.Int).QuoRem(perByte.Num(), perByte.Denom(), new(big.Int))
	return Wire{whole: whole.Int64(), part: part.Int64(), scale: perByte.Denom().Int64()}
}

// Free returns the tick in which the last packet ends.
func (w *Wire) Free() Tick { return Tick(w.free) }

// ByteTime returns the time of one byte, rounded down, and whether that lost nothing.
func (w *Wire) ByteTime() (t Tick, exact bool) { return Tick(w.whole), w.part == 0 }

// Time returns the time that n bytes take, rounded up.
func (w *Wire) Time(n Bytes) Tick {
	t := int64(n) * w.whole
	if w.part != 0 {
		t += (int64(n)*w.part + w.scale - 1) / w.scale
	}
	return Tick(t)
}

// Hold keeps the wire busy for t longer.
func (w *Wire) Hold(t Tick) { w.free += int64(t) }

// Send puts n bytes on the wire, at earliest or straight after the packet before.
// It returns the times of the first and the last bit, each rounded up.
func (w *Wire) Send(earliest Tick, n Bytes) (head, tail Tick) {
	if w.free < int64(earliest) {
		w.free, w.carry = int64(earliest), 0
	}
	head = Tick(w.free + min(w.carry, 1))
	w.free += int64(n) * w.whole
	if w.part != 0 {
		w.carry += int64(n) * w.part
		w.free += w.carry / w.scale
		w.carry %= w.scale
	}
	return head, Tick(w.free + min(w.carry, 1))
}
