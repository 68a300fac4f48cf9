// Package serdes describes the wire: link generations and widths, line codes,
// forward error correction, bit errors, cables, and the exact time that bytes take.
package serdes

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

type (
	// Duration is a length of time in picoseconds.
	Duration = units.Duration
	// Length is a cable length in millimetres.
	Length = units.Length
	// Rate is an exact data rate: Bits every Seconds. Its Gbps method gives Gb/s.
	Rate = units.Rate
)

// Units for the fields of a Link.
const (
	Nanosecond = units.Nanosecond
	Metre      = units.Metre
)

// Limits of a Link.
const (
	MaxLength        = 1_000_000 * Metre
	MaxPHYLatency    = units.Millisecond
	MaxPacketSpacing = Bytes(256) // less than a full packet of any MTU
)

// AutoSpacing stands for the packet spacing of a link's generation.
const AutoSpacing = Bytes(-1)

// Width is the number of lanes of a link.
type Width int

// Widths lists the widths that InfiniBand defines.
func Widths() []Width { return []Width{1, 2, 4, 8, 12} }

func (w Width) String() string { return fmt.Sprintf("%dx", int(w)) }

// Medium is what a cable is made of.
type Medium string

// The media.
const (
	Copper Medium = "copper"
	Fibre  Medium = "fibre"
)

var delayPerMetre = map[Medium]Duration{Copper: 4760, Fibre: 5130}

// Link is a cable with a PHY at each end. Its methods need a link that passes Validate.
type Link struct {
	Speed      Speed
	Width      Width
	FEC        FEC
	Length     Length
	Medium     Medium
	PHYLatency Duration // transmit plus receive, FEC aside

	PacketSpacing Bytes // the least from one data packet's start to the next: 0 for none, or AutoSpacing
}

// Validate reports the first field that is out of range.
func (l Link) Validate() error {
	g, known := l.Speed.generation()
	switch {
	case !known:
		return fmt.Errorf("speed %q is not one of %v", l.Speed, Speeds())
	case !slices.Contains(Widths(), l.Width):
		return fmt.Errorf("width %v is not one of %v", l.Width, Widths())
	case l.FEC != AutoFEC && !slices.Contains(g.codes, l.FEC):
		return fmt.Errorf("fec %q is not defined for %s, which has %v", l.FEC, l.Speed, g.codes)
	case delayPerMetre[l.Medium] == 0:
		return fmt.Errorf("medium %q is neither %s nor %s", l.Medium, Copper, Fibre)
	case l.Length < 0 || l.Length > MaxLength:
		return fmt.Errorf("length %d mm is outside 0 to 1000 km", l.Length)
	case l.PHYLatency < 0 || l.PHYLatency > MaxPHYLatency:
		return fmt.Errorf("PHY latency %d ps is outside 0 to 1 ms", l.PHYLatency)
	case l.Spacing() < 0 || l.Spacing() > MaxPacketSpacing:
		return fmt.Errorf("packet spacing %d is outside 0 to %d bytes", l.PacketSpacing, MaxPacketSpacing)
	}
	return nil
}

// Code returns the FEC in use: for AutoFEC, the generation's usual one.
func (l Link) Code() FEC {
	if l.FEC != AutoFEC {
		return l.FEC
	}
	g, _ := l.Speed.generation()
	return g.codes[0]
}

// Spacing returns the packet spacing in use: for AutoSpacing, the generation's.
func (l Link) Spacing() Bytes {
	if l.PacketSpacing != AutoSpacing {
		return l.PacketSpacing
	}
	g, _ := l.Speed.generation()
	return g.packetSpacing
}

// SignallingRate returns the rate of all lanes together, line code and FEC included.
func (l Link) SignallingRate() Rate {
	g, _ := l.Speed.generation()
	return Rate{Bits: g.laneRate * int64(l.Width), Seconds: 1}
}

// DataRate returns the rate that is left for packets after the line code and FEC.
func (l Link) DataRate() Rate {
	g, _ := l.Speed.generation()
	signalled := l.SignallingRate().Bits
	rate := big.NewRat(signalled*g.dataBits, g.lineBits)
	// A code with more parity than the line code has room for takes the rest from the data.
	if c, coded := codewords[l.Code()]; coded {
		if left := big.NewRat(signalled*c.dataBits, c.bits); left.Cmp(rate) < 0 {
			rate = left
		}
	}
	return Rate{Bits: rate.Num().Int64(), Seconds: rate.Denom().Int64()}
}

// FECLatency returns the time to receive a codeword and then decode it.
// Decoding is assumed to take as long as receiving does on a 4x link.
func (l Link) FECLatency() Duration {
	c, coded := codewords[l.Code()]
	if !coded {
		return 0
	}
	g, _ := l.Speed.generation()
	receive := func(lanes Width) Duration {
		if c.perLane {
			lanes = 1
		}
		return Duration(c.bits * g.interleave * int64(units.Second) / (g.laneRate * int64(lanes)))
	}
	return receive(l.Width) + receive(4)
}

// KeepAlivePeriod returns the longest time that InfiniBand allows between the credit updates of a VL: 65,536 symbol times.
func (l Link) KeepAlivePeriod() Duration {
	const symbols = 65536 // a symbol time is that of a byte on one lane
	return Duration(math.Round(8 * float64(symbols*l.Width) / l.DataRate().Gbps() * float64(Nanosecond)))
}

// CableDelay returns the time that a bit spends in the cable, to the picosecond below.
func (l Link) CableDelay() Duration {
	return delayPerMetre[l.Medium] * Duration(l.Length) / Duration(Metre)
}
