package serdes_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/serdes"
)

// exactRS works in 2048 bits, which is enough to take the chance of success from 1.
func exactRS(symbols, corrects int64, ber float64) (failed, residual float64) {
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(2048).SetFloat64(x) }
	power := func(x *big.Float, n int64) *big.Float {
		p := number(1)
		for square := number(0).Set(x); n > 0; n >>= 1 {
			if n&1 != 0 {
				p.Mul(p, square)
			}
			square.Mul(square, square)
		}
		return p
	}
	right := power(number(1).Sub(number(1), number(ber)), 10)
	wrong := number(1).Sub(number(1), right)
	fails, wrongSymbols := number(1), number(0).Mul(wrong, number(float64(symbols)))
	for k := range corrects + 1 {
		term := number(0).SetInt(new(big.Int).Binomial(symbols, k))
		term.Mul(term, power(wrong, k)).Mul(term, power(right, symbols-k))
		fails.Sub(fails, term)
		wrongSymbols.Sub(wrongSymbols, term.Mul(term, number(float64(k))))
	}
	failed, _ = fails.Float64()
	residual, _ = wrongSymbols.Quo(wrongSymbols, wrong).Mul(wrongSymbols, number(ber/float64(symbols))).Float64()
	return failed, residual
}

func TestReedSolomonAgreesWithExactArithmetic(t *testing.T) {
	for _, c := range []struct {
		link              serdes.Link
		symbols, corrects int64
		least             float64 // gives about 1e-300
	}{
		{link(serdes.EDR, 4, serdes.RS528), 528, 7, 3e-41},
		{link(serdes.HDR, 4, serdes.RS271), 271, 7, 5e-41},
		{link(serdes.NDR, 4, serdes.RS272), 272, 7, 5e-41},
		{link(serdes.NDR, 4, serdes.RS544), 544, 15, 3e-22},
	} {
		for _, ber := range []float64{c.least, 1e-12, 2.4e-4, 3e-3, 0.05} {
			failed, residual := exactRS(c.symbols, c.corrects, ber)
			e := c.link.Errors(ber)
			assert.InEpsilon(t, failed, e.Codeword, 1e-10, "%s at %g", c.link.FEC, ber)
			assert.InEpsilon(t, residual, e.Residual, 1e-10, "%s at %g", c.link.FEC, ber)
		}
		assert.Less(t, c.link.Errors(c.least).Codeword, 1e-297)
	}
}

func TestFireCodeAgreesWithDrawnWords(t *testing.T) {
	const bits, words, ber = 2112, 400_000, 4e-4
	random := rand.New(rand.NewPCG(1, 2))
	gap := func() int { return int(random.ExpFloat64() / -math.Log1p(-ber)) }
	var failed, left float64
	for range words {
		first := gap()
		last, wrong := first, 0.0
		for at := first; at < bits; at += 1 + gap() {
			last, wrong = at, wrong+1
		}
		if last-first >= 11 {
			failed, left = failed+1, left+wrong
		}
	}
	fire := link(serdes.FDR, 4, serdes.Fire)
	assert.InEpsilon(t, failed/words, fire.Errors(ber).Codeword, 0.01)
	assert.InEpsilon(t, left/words/bits, fire.Errors(ber).Residual, 0.01)

	// Rare failures are the pairs of bits that are 11 or more apart.
	const pairs = (bits - 11) * (bits - 10) / 2
	assert.InEpsilon(t, pairs*1e-300, fire.Errors(1e-150).Codeword, 1e-9)
	assert.InEpsilon(t, 2*pairs*1e-300/bits, fire.Errors(1e-150).Residual, 1e-9)
}

func TestPacketsOverlapWholeCodewords(t *testing.T) {
	for _, c := range []struct {
		link     serdes.Link
		ber      float64
		bytes    serdes.Bytes
		overlaps float64
	}{
		{link(serdes.NDR, 4, serdes.RS544), 1e-4, 640, 2},
		{link(serdes.NDR, 1, serdes.RS544), 1e-4, 64, 1.1},
		{link(serdes.XDR, 4, serdes.RS544), 1e-4, 128, 2 * 1.1},
		{link(serdes.FDR, 4, serdes.Fire), 1e-10, 512, 4 * 1.5},
		{link(serdes.QDR, 4, serdes.NoFEC), 1e-15, 100, 1000},
		{link(serdes.EDR, 4, serdes.NoFEC), 1e-15, 800, 6600},
	} {
		e := c.link.Errors(c.ber)
		assert.InEpsilon(t, c.overlaps*e.Codeword, e.Packet(c.bytes), 1e-9, "%+v", c)
	}
}

func TestErrorsRiseFromNoneToAll(t *testing.T) {
	for _, l := range everyLink() {
		if l.Width != 4 {
			continue
		}
		var last serdes.Errors
		for _, ber := range []float64{0, 5e-324, 1e-300, 1e-9, 1e-3, 0.02, 0.5, 1 - 1e-16, 1} {
			e := l.Errors(ber)
			assert.True(t, e.Codeword >= last.Codeword && e.Codeword <= 1 && e.PerSecond >= last.PerSecond, "%+v at %g: %+v", l, ber, e)
			assert.True(t, e.Residual >= last.Residual && e.Residual <= ber, "%+v at %g: %+v", l, ber, e)
			assert.True(t, e.Packet(100) >= last.Packet(100) && e.Packet(100) <= 1, "%+v at %g: %g", l, ber, e.Packet(100))
			last = e
		}
		assert.Zero(t, l.Errors(0).Packet(100))
		assert.Equal(t, 1.0, last.Packet(100))
	}
}
