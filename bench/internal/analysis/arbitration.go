package analysis

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// A VL is starved if the tables entitle it to under starvedWeight of an equal share of a port, and it has under starvedShare of one.
const (
	starvedWeight = 0.4
	starvedShare  = 0.8
)

// starved compares a VL with those that get more of its port.
func starved(l measure.Lane) bool {
	own, total := l.Stats().Sent, units.Bytes(0)
	lanes, odds := 1.0, 1.0
	for other := range l.Lanes {
		total += other.Stats().Sent
		if other.Stats().Sent > own {
			lanes, odds = lanes+1, odds+arbiterOdds{}.of(l, other)
		}
	}
	return lanes < starvedWeight*odds && float64(own)*lanes < starvedShare*float64(total)
}

// arbiterOdds remembers how VL arbiters divide a port between two VLs, since most ports are alike.
type arbiterOdds map[vlPair]float64

// vlPair is two VLs of a port, and the 4-byte words of their mean packets.
type vlPair struct {
	port  *sim.PortSettings
	vls   [2]units.VL
	words [2]int
}

// of returns the bytes that a port's arbiter gives another VL for each byte of a lane's, while both have packets.
func (known arbiterOdds) of(l, other measure.Lane) float64 {
	const packets, step = 512, 64
	if l.VL == units.VL15 {
		return 0
	} else if other.VL == units.VL15 {
		return packets
	}
	pair := vlPair{port: l.Settings(), vls: [2]units.VL{l.VL, other.VL}}
	for i, lane := range [2]measure.Lane{l, other} {
		length := l.Link.MTU
		if lane.Stats().SentPackets > 0 {
			length = lane.MeanLength() + l.Link.Framing
		}
		pair.words[i] = int(units.BlocksOf(length, step)) * step / 4
	}
	if _, done := known[pair]; !done {
		arbiter, ready := crossbar.NewVLArbiter(pair.port.VLArb), l.VL.Mask()|other.VL.Mask()
		sent := [2]int{1, 1}
		for n := 0; n < packets && ready&arbiter.Served() == ready; n++ {
			i := slices.Index(pair.vls[:], arbiter.Pick(ready))
			arbiter.Charge(ready, pair.words[i])
			sent[i] += pair.words[i]
		}
		known[pair] = float64(sent[1]) / float64(sent[0])
	}
	return known[pair]
}
