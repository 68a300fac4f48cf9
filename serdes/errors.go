package serdes

import (
	"math"

	"github.com/ibchip/ibchip/internal/units"
)

const (
	symbolBits = 10 // of a Reed-Solomon code
	fireBurst  = 11 // the Fire code corrects wrong bits that lie within this many
)

// Errors is what a link's FEC leaves of independent errors on its signalled bits.
type Errors struct {
	// Codeword is the chance that one codeword is uncorrectable; without FEC, that a bit is wrong.
	Codeword float64
	// Residual is the bit error rate after FEC, if a decoder leaves an uncorrectable codeword as it is.
	Residual float64
	// Span is the time that an uncorrectable codeword spoils, to the picosecond below; 0 without FEC.
	// Codewords that are interleaved, or side by side on the lanes, share one span.
	Span Duration
	// PerSecond is -ln(1-p) for each span in a second, where p is the chance that it is spoiled.
	// While errors are rare, that is their number. It is infinite if every span is spoiled.
	PerSecond float64

	span, byteTime float64 // in seconds
}

// Errors returns what is left of a bit error rate before FEC, which must be from 0 to 1.
// Chances keep their precision down to 1e-300.
func (l Link) Errors(ber float64) Errors {
	g, _ := l.Speed.generation()
	signalled, data := g.laneRate*int64(l.Width), l.DataRate()
	e := Errors{byteTime: 8 * float64(data.Seconds) / float64(data.Bits)}
	logRight := math.Log1p(-ber)
	c, coded := codewords[l.Code()]
	if !coded {
		e.Codeword, e.Residual, e.PerSecond = ber, ber, math.Abs(logRight)*float64(signalled)
		return e
	}
	together := g.interleave
	if c.perLane {
		together = int64(l.Width)
	}
	e.Span = Duration(c.bits * together * int64(units.Second) / signalled)
	e.span = float64(c.bits*together) / float64(signalled)

	var corrected float64
	switch {
	case ber == 0:
		return e
	case ber == 1:
		e.Codeword, e.Residual = 1, 1
	case c.perLane:
		e.Codeword, corrected = fireOutcomes(int(c.bits), logRight)
		e.Residual = ber * fireFailsGivenOne(int(c.bits), logRight)
	default:
		symbols := int(c.bits / symbolBits)
		e.Codeword, corrected = binomialTails(symbols, c.corrects, symbolBits*logRight)
		// A wrong bit stays if the other symbols alone use up what the code corrects.
		others, _ := binomialTails(symbols-1, c.corrects-1, symbolBits*logRight)
		e.Residual = ber * others
	}
	// Only the smaller of two chances that add up to 1 is precise.
	hazard := -math.Log(corrected)
	if e.Codeword < corrected {
		hazard = -math.Log1p(-e.Codeword)
	}
	e.PerSecond = hazard * float64(together) / e.span
	return e
}

// Packet returns the chance that a packet of n wire bytes, framing included, is damaged. It starts at a
// random place in a span, so it overlaps one of two whole numbers of them.
func (e Errors) Packet(n Bytes) float64 {
	if n <= 0 {
		return 0
	}
	time := float64(n) * e.byteTime
	if e.span == 0 {
		return anyOf(time, -e.PerSecond)
	}
	whole, part := math.Modf(time / e.span)
	logIntact := -e.PerSecond * e.span
	return (1-part)*anyOf(whole+1, logIntact) + part*anyOf(whole+2, logIntact)
}

// anyOf returns the chance that any of n things is wrong, each being right with chance exp(logRight).
func anyOf(n, logRight float64) float64 { return math.Abs(math.Expm1(n * logRight)) }

// binomialTails returns the chances that more than t of n things are wrong, and that at most t are.
// Each is a sum of its own terms, since 1 less the other would lose a small one.
func binomialTails(n, t int, logRight float64) (above, within float64) {
	logWrong, logWays := math.Log(anyOf(1, logRight)), 0.0
	for k := 0; k <= n; k++ {
		term := math.Exp(logWays + float64(k)*logWrong + float64(n-k)*logRight)
		if k > t {
			above += term
		} else {
			within += term
		}
		logWays += math.Log(float64(n-k) / float64(k+1))
	}
	return above / (above + within), within / (above + within)
}

// fireOutcomes returns the chances that a word of n bits is uncorrectable, and that it is not.
// It sums over the place of the first wrong bit.
func fireOutcomes(n int, logRight float64) (failed, corrected float64) {
	corrected = math.Exp(float64(n) * logRight)
	for i := range n {
		first, beyond := math.Exp(float64(i)*logRight)*anyOf(1, logRight), float64(max(0, n-i-fireBurst))
		failed += first * anyOf(beyond, logRight)
		corrected += first * math.Exp(beyond*logRight)
	}
	return failed / (failed + corrected), corrected / (failed + corrected)
}

// fireFailsGivenOne returns the chance that a word of n bits is uncorrectable if a bit chosen at random is wrong.
func fireFailsGivenOne(n int, logRight float64) (mean float64) {
	const reach = fireBurst - 1
	for i := range n {
		before, after := min(i, reach), min(n-1-i, reach)
		far := float64(n - 1 - before - after)
		// With no wrong bit out of its reach, the first is d before it, and another too far after that one.
		var near float64
		for d := 1; d <= before; d++ {
			near += math.Exp(float64(before-d)*logRight) * anyOf(1, logRight) * anyOf(float64(max(0, after+d-reach)), logRight)
		}
		mean += anyOf(far, logRight) + math.Exp(far*logRight)*near
	}
	return mean / float64(n)
}
