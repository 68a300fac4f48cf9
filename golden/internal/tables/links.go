package tables

import (
	"fmt"
	"io"
	"math"
	"math/big"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// widestBeat keeps a bench quick where a scenario's datapath is far wider than any link needs.
const widestBeat units.Bytes = 256

// Beat returns the bytes that the pins of a port carry in a cycle: the datapath, but at least an LRH, and what a link carries.
func Beat(c *fate.Chip) units.Bytes {
	return max(min(c.Datapath, widestBeat), NarrowestBeat(c))
}

// NarrowestBeat returns the least with which a design can serve the chip's links.
func NarrowestBeat(c *fate.Chip) units.Bytes {
	beat := portmap.LRHLength
	for _, p := range c.Cabled {
		if p != nil {
			ticks, divisor := byteTime(p.Link.Rate, c.Clock)
			beat = max(beat, units.Bytes((int64(units.TicksPerCycle)*divisor+ticks-1)/ticks))
		}
	}
	return beat
}

// byteTime returns the ticks that a byte takes, as a fraction of 32-bit numbers. The few that are not exact are rounded up.
func byteTime(rate units.Rate, clock units.Frequency) (ticks, divisor int64) {
	exact := big.NewRat(8*int64(units.TicksPerCycle)*int64(clock), rate.Bits)
	exact.Mul(exact, big.NewRat(rate.Seconds, 1))
	n, d := exact.Num(), exact.Denom()
	if excess := max(n.BitLen(), d.BitLen()) - 31; excess > 0 {
		return new(big.Int).Rsh(n, uint(excess)).Int64() + 1, max(new(big.Int).Rsh(d, uint(excess)).Int64(), 1)
	}
	return n.Int64(), d.Int64()
}

func port(w io.Writer, c *fate.Chip, p units.Port) {
	l := &sim.Link{}
	if c.Cabled[p] != nil {
		l = c.Cabled[p].Link
	}
	fmt.Fprintf(w, "%02x_%04x_%08x_%02x\n", l.VLs, l.MTU, l.CreditBlock, c.Settings(p).VLArb.HighLimit)
}

func link(w io.Writer, c *fate.Chip, p units.Port) {
	l, ticks, divisor, drain, silence := &sim.Link{}, int64(0), int64(1), units.Tick(0), units.Cycle(0)
	if c.Cabled[p] != nil {
		l, silence = c.Cabled[p].Link, min(c.Silence(c.Cabled[p]), math.MaxUint32)
		ticks, divisor = byteTime(l.Rate, c.Clock)
		if host := c.Cabled[p].Peer.Host; host != nil && host.Drain != (units.Rate{}) {
			wire := serdes.NewWire(host.Drain, c.Clock)
			drain = min(wire.Time(l.CreditBlock), math.MaxInt32)
		}
	}
	fmt.Fprintf(w, "%08x_%04x_%08x_%08x_%04x_%04x_%08x\n", silence, PKeysSize(c), ticks, divisor, l.Framing, l.PacketSpacing, drain)
}
