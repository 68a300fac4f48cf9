package share

import (
	"math"
	"slices"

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

// leastTurn returns the least that a weight lets the VL send in one turn, if a deficit takes almost a packet of it.
func (l lengths) leastTurn(weight float64) float64 {
	cost := func(length units.Bytes) float64 { return float64(units.BlocksOf(length, weightUnit)) * weightUnit }
	left := max(weight-cost(l.ever)+1, 0)
	return max(math.Ceil(left/cost(l.longest))*float64(l.shortest), left*l.fill(weightUnit))
}

func (m *mix) longest() (longest units.Bytes) {
	for _, l := range m {
		longest = max(longest, l.longest)
	}
	return longest
}

// guarantee is the least service of a VL that stays ready: of any n bytes that its output sends,
// counting from a packet that was picked without it, it starts at least share × (n − delay). The zero value promises nothing.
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

// table is a high or a low table, without the entries that are skipped.
type table []sim.VLWeight

func (t table) vls() (vls units.VLMask) {
	for _, e := range t {
		vls |= e.VL.Mask()
	}
	return vls
}

// bound derives a guarantee within one table, which lists the VL. The arbiter may charge the VL in whole units of weight,
// and its rivals in words.
type bound func(t table, vl units.VL, m *mix) guarantee

// bounds both hold. The first mostly has the greater share, and the second the shorter delay.
var bounds = [...]bound{table.onAverage, table.eachRound}

// eachRound takes every turn of the VL to be its shortest, and every turn of a rival to be its longest.
func (t table) eachRound(vl units.VL, m *mix) guarantee {
	var own, others float64
	for _, e := range t {
		l, weight := m[e.VL], float64(e.Weight)*weightUnit
		switch {
		case !l.present():
		case e.VL == vl:
			own += l.leastTurn(weight)
		default:
			others += l.mostTurn(weight)
		}
	}
	if own == 0 {
		return guarantee{}
	}
	return byRounds(own, 0, others, 0)
}

// onAverage returns the worse of two arbiters' guarantees. In one, each turn is at least a packet and may overshoot.
// In the other, a deficit evens that out.
func (t table) onAverage(vl units.VL, m *mix) guarantee {
	var overshoot, deficit struct{ own, lag, others, lead float64 }
	for _, e := range t {
		l, weight := m[e.VL], float64(e.Weight)*weightUnit
		switch {
		case !l.present():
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

func newTables(arb sim.VLArb, dataVLs int) tables {
	skipped := func(e sim.VLWeight) bool { return e.Weight == 0 }
	arb = arb.Within(dataVLs)
	arb.High, arb.Low = slices.DeleteFunc(arb.High, skipped), slices.DeleteFunc(arb.Low, skipped)
	return tables{arb, table(arb.High).vls(), table(arb.Low).vls()}
}

// guarantee returns what every legal arbiter gives a VL of the mix. For a data VL, no VL15 packet may be waiting.
func (t *tables) guarantee(within bound, vl units.VL, m *mix) guarantee {
	switch {
	case vl == units.VL15:
		return guarantee{1, float64(m.longest())}
	case t.high.Has(vl):
		return t.ofHigh(within(t.High, vl, m), vl, m)
	case t.low.Has(vl):
		return t.ofLow(within(t.Low, vl, m), m)
	}
	return guarantee{}
}

// ofHigh lets the low table send its longest packet each time that the limit can have run out,
// and just before the VL became ready.
func (t *tables) ofHigh(g guarantee, vl units.VL, m *mix) guarantee {
	burst, every := 0.0, math.Inf(1)
	for rival := range (t.low &^ vl.Mask()).All {
		burst = max(burst, float64(m[rival].longest))
	}
	for high := range t.high.All {
		if l := m[high]; l.present() && t.HighLimit != noHighLimit {
			every = min(every, max(float64(t.HighLimit)*limitUnit*l.fill(weightUnit), float64(l.shortest)))
		}
	}
	return g.interrupted(burst, every)
}

// ofLow lets the high table use up its limit, and overshoot it, before each packet of the low table.
func (t *tables) ofLow(g guarantee, m *mix) guarantee {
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
	return g.interrupted(float64(t.HighLimit)*limitUnit*stretch+overshoot, every)
}
