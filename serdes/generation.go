package serdes

// Speed is a link generation.
type Speed string

// The generations.
const (
	SDR   Speed = "SDR"
	DDR   Speed = "DDR"
	QDR   Speed = "QDR"
	FDR10 Speed = "FDR10"
	FDR   Speed = "FDR"
	EDR   Speed = "EDR"
	HDR   Speed = "HDR"
	NDR   Speed = "NDR"
	XDR   Speed = "XDR"
)

// FEC is a forward error correction code.
type FEC string

// The codes. The number of a Reed-Solomon code is its length in 10-bit symbols.
const (
	AutoFEC FEC = "auto"
	NoFEC   FEC = "none"
	Fire    FEC = "fire"
	RS528   FEC = "rs528"
	RS544   FEC = "rs544"
	RS271   FEC = "rs271"
	RS272   FEC = "rs272"
)

type codeword struct {
	bits, dataBits int64
	perLane        bool
	corrects       int // symbols of a Reed-Solomon code
}

var codewords = map[FEC]codeword{
	Fire:  {2112, 2048, true, 0},
	RS528: {5280, 5120, false, 7},
	RS544: {5440, 5120, false, 15},
	RS271: {2710, 2560, false, 7},
	RS272: {2720, 2560, false, 7},
}

type generation struct {
	speed              Speed
	laneRate           int64 // signalled bits per second
	dataBits, lineBits int64 // the line code; for PAM4, 256b/257b with the room kept for parity
	interleave         int64 // codewords in flight together
	packetSpacing      Bytes // the least from one data packet's start to the next
	codes              []FEC // the first is the usual one
}

var generations = []generation{
	{SDR, 2.5e9, 8, 10, 1, 0, []FEC{NoFEC}},
	{DDR, 5e9, 8, 10, 1, 0, []FEC{NoFEC}},
	{QDR, 10e9, 8, 10, 1, 0, []FEC{NoFEC}},
	{FDR10, 10.3125e9, 64, 66, 1, 0, []FEC{NoFEC, Fire}},
	{FDR, 14.0625e9, 64, 66, 1, 64, []FEC{NoFEC, Fire, RS528, RS271}},
	{EDR, 25.78125e9, 64, 66, 1, 64, []FEC{NoFEC, RS528, RS271}},
	{HDR, 53.125e9, 256, 272, 1, 64, []FEC{RS544, RS271, RS272, NoFEC}},
	{NDR, 106.25e9, 256, 272, 1, 48, []FEC{RS544, RS272, NoFEC}},
	{XDR, 212.5e9, 256, 272, 2, 48, []FEC{RS544, RS272, NoFEC}},
}

// Speeds lists the generations from the slowest to the fastest.
func Speeds() []Speed {
	speeds := make([]Speed, len(generations))
	for i, g := range generations {
		speeds[i] = g.speed
	}
	return speeds
}

func (s Speed) generation() (generation, bool) {
	for _, g := range generations {
		if g.speed == s {
			return g, true
		}
	}
	return generation{}, false
}
