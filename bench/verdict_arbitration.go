package bench

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// A VL is starved if the tables entitle it to under starvedWeight of an equal share of a port, and it has under starvedShare of one.
const (
	starvedWeight = 0.4
	starvedShare  = 0.8
)

// rivalry is two VLs of a port, and the 4-byte words of their mean packets.
type rivalry struct {
	port  *sim.PortSettings
	vls   [2]units.VL
	words [2]int
}

// rivals remembers the odds, since most ports are alike.
type rivals map[rivalry]float64

// odds returns the bytes that a port's arbiter gives another VL for each byte of an output's, while both have packets.
func (known rivals) odds(m *measurement, o output, other units.VL) float64 {
	const packets, step = 512, 64
	if o.vl == units.VL15 {
		return 0
	} else if other == units.VL15 {
		return packets
	}
	r := rivalry{port: m.net.Settings(o.end), vls: [2]units.VL{o.vl, other}}
	for i, vl := range r.vls {
		length := m.cable(o.end).link.MTU
		if lane := m.lane(o.end, vl); lane.SentPackets > 0 {
			length = lane.Sent / units.Bytes(lane.SentPackets)
		}
		r.words[i] = int(units.BlocksOf(length, step)) * step / 4
	}
	if _, found := known[r]; !found {
		arbiter, ready := crossbar.NewVLArbiter(r.port.VLArb), o.vl.Mask()|other.Mask()
		sent := [2]int{1, 1}
		for n := 0; n < packets && ready&arbiter.Served() == ready; n++ {
			i := slices.Index(r.vls[:], arbiter.Pick(ready))
			arbiter.Charge(ready, r.words[i])
			sent[i] += r.words[i]
		}
		known[r] = float64(sent[1]) / float64(sent[0])
	}
	return known[r]
}

// starved compares a VL with those that get more of its port.
func (m *measurement) starved(o output) bool {
	own, total := m.lane(o.end, o.vl).Sent, units.Bytes(0)
	lanes, odds := 1.0, 1.0
	for _, l := range m.lanes(o.end) {
		total += l.Sent
		if l.VL != o.vl && l.Sent > own {
			lanes, odds = lanes+1, odds+rivals{}.odds(m, o, l.VL)
		}
	}
	return lanes < starvedWeight*odds && float64(own)*lanes < starvedShare*float64(total)
}
