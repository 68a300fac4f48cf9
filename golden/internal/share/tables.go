package share

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	weightUnit  = 64
	limitUnit   = 4096
	word        = 4
	noHighLimit = 255
)

// lengths is the range of the packets that one VL has brought to an output.
type lengths struct {
	shortest, longest units.Bytes // since the output was last empty; 0 if there were none
	ever              units.Bytes // the longest of all, which an arbiter's deficit may still remember
}

// mix is the lengths of an output's packets, by VL.
type mix [16]lengths

func (l lengths) present() bool { return l.longest != 0 }

// fill returns the least part of its room that a packet fills, if room comes in whole units.
func (l lengths) fill(unit units.Bytes) float64 {
	room := l.shortest + unit - 1
	if l.shortest == l.longest {
		room -= room % unit
	}
	return float64(l.shortest) / float64(room)
}

// stretch returns the most bytes that a packet has for each byte that PktLen counts.
func (l lengths) stretch() float64 {
	uncounted := units.Bytes(word - 1)
	if l.shortest == l.longest {
		uncounted = l.shortest % word
	}
	return float64(l.shortest) / float64(max(l.shortest-uncounted, 1))
}

// mostTurn returns the most that a weight lets the VL send in one turn, whose last packet may overshoot.
func (l lengths) mostTurn(weight float64) float64 {
	packets := math.Ceil(weight / float64(max(l.shortest/word*word, 1)))
	return min(packets*float64(l.longest), weight*l.stretch()+float64(l.longest))
}

func (m *mix) longest() (longest units.Bytes) {
	for _, l := range m {
		longest = max(longest, l.longest)
	}
	return longest
}

// guarantee is the least service of a VL that stays ready: of any n bytes that its output sends,
// it starts at least share × (n − delay). The zero value promises nothing.
type guarantee struct{ share, delay float64 }

// byRounds is the guarantee of a VL that averages own bytes in a round and may be lag bytes behind that,
// if its rivals average others and may be lead bytes ahead. It may just have missed its turn.
func byRounds(own, lag, others, lead float64) guarantee {
	return guarantee{own / (own + others), others*(1+lag/own) + lead}
}

// interrupted returns what is left of a guarantee if the other table sends a burst after every so many bytes.
func (g guarantee) interrupted(burst, every float64) guarantee {
	factor := 1 + burst/every
	return guarantee{g.share / factor, g.delay*factor + burst}
}

// table is a high or a low table.
type table []sim.VLWeight

func (t table) vls() (vls units.VLMask) {
	for _, e := range t {
		if e.Weight > 0 && e.VL != units.VL15 {
			vls |= e.VL.Mask()
		}
	}
	return vls
}

// guarantee returns the worse of two arbiters' guarantees within a table that lists the VL. In one, each turn is at least a packet and
// may overshoot. In the other, a deficit evens that out. Both may charge the VL in whole units of weight, and its rivals in words.
func (t table) guarantee(vl units.VL, m *mix) guarantee {
	var overshoot, deficit struct{ own, lag, others, lead float64 }
	for _, e := range t {
		l, weight := m[e.VL], float64(e.Weight)*weightUnit
		switch {
		case weight == 0 || e.VL == units.VL15 || !l.present():
		case e.VL == vl:
			turn := weight * l.fill(weightUnit)
			deficit.own += turn
			deficit.lag += float64(l.ever)
			overshoot.own += max(turn, float64(l.shortest))
			if turn > float64(l.shortest) {
				overshoot.lag += float64(l.ever)
			}
		default:
			deficit.others += weight * l.stretch()
			deficit.lead += float64(l.ever)
			overshoot.others += l.mostTurn(weight)
		}
	}
	a := byRounds(overshoot.own, overshoot.lag, overshoot.others, 0)
	b := byRounds(deficit.own, deficit.lag, deficit.others, deficit.lead)
	return guarantee{min(a.share, b.share), max(a.delay, b.delay)}
}

// tables is the settings of an output's VL arbiter.
type tables struct {
	sim.VLArb
	high, low units.VLMask
}

func newTables(arb sim.VLArb) tables {
	return tables{arb, table(arb.High).vls(), table(arb.Low).vls()}
}

// guarantee returns what every legal arbiter gives a VL of the mix. For a data VL, no VL15 packet may be waiting.
func (t *tables) guarantee(vl units.VL, m *mix) guarantee {
	switch {
	case vl == units.VL15:
		return guarantee{share: 1}
	case t.high.Has(vl):
		return t.ofHigh(vl, m)
	case t.low.Has(vl):
		return t.ofLow(vl, m)
	}
	return guarantee{}
}

// ofHigh lets the low table send its longest packet each time that the limit can have run out.
func (t *tables) ofHigh(vl units.VL, m *mix) guarantee {
	g := table(t.High).guarantee(vl, m)
	if t.HighLimit == noHighLimit {
		return g
	}
	burst, every := 0.0, math.Inf(1)
	for rival := range (t.low &^ vl.Mask()).All {
		burst = max(burst, float64(m[rival].longest))
	}
	for high := range t.high.All {
		if l := m[high]; l.present() {
			every = min(every, max(float64(t.HighLimit)*limitUnit*l.fill(weightUnit), float64(l.shortest)))
		}
	}
	return g.interrupted(burst, every)
}

// ofLow lets the high table use up its limit, and overshoot it, before each packet of the low table.
func (t *tables) ofLow(vl units.VL, m *mix) guarantee {
	var overshoot, stretch float64
	for high := range t.high.All {
		if l := m[high]; l.present() {
			overshoot, stretch = max(overshoot, float64(l.longest)), max(stretch, l.stretch())
		}
	}
	if overshoot > 0 && t.HighLimit == noHighLimit {
		return guarantee{}
	}
	every := math.Inf(1)
	for low := range t.low.All {
		if l := m[low]; l.present() {
			every = min(every, float64(l.shortest))
		}
	}
	return table(t.Low).guarantee(vl, m).interrupted(float64(t.HighLimit)*limitUnit*stretch+overshoot, every)
}
