package validation

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// uncorrectable returns the chance that more than t of n 10-bit symbols are wrong.
func uncorrectable(n, t int, ber float64) float64 {
	right, rest := math.Pow(1-ber, 10), 1.0
	for k, term := 0, math.Pow(right, float64(n)); k <= t; k++ {
		rest -= term
		term *= float64(n-k) / float64(k+1) * (1 - right) / right
	}
	return rest
}

// overNoisyLink sends 100,000 packets, back to back.
func overNoisyLink(t *testing.T, link string) *bench.Result {
	t.Helper()
	s, err := bench.Parse("validation.yaml", fmt.Appendf(nil, `
chip: {ports: 2, buffer: {per_vl: 128KiB}}
links: [{hosts: 0, %s}]
traffic: [{from: 0, to: 1, load: 1, size: 4096, messages: 100000}]
run: {seed: %d}`, link, seed))
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	return r
}

func packetErrorRows() (rows []row) {
	overlapping := func(codewordBytes, p float64) float64 {
		whole, part := math.Modf(packetBytes / codewordBytes)
		return 1 - math.Pow(1-p, whole+1)*(1-part*p)
	}
	for i, c := range []struct {
		speed, fec, ber string
		rate            float64
	}{
		{"QDR", "none", "1e-5", 1 - math.Pow(1-1e-5, packetBytes*10)},
		{"EDR", "rs528", "8e-4", overlapping(640, uncorrectable(528, 7, 8e-4))},
		{"NDR", "rs544", "1.8e-3", overlapping(640, uncorrectable(544, 15, 1.8e-3))},
	} {
		rows = append(rows, row{
			name: fmt.Sprintf("%s, `%s`, BER %s", c.speed, c.fec, c.ber), expected: c.rate, source: errorFormula, tolerance: 3, sampled: i == 2,
			measure: func(t *testing.T) float64 {
				p := overNoisyLink(t, fmt.Sprintf("speed: %s, fec: %s, ber: %s", c.speed, c.fec, c.ber)).Packets
				return float64(p.Dropped) / float64(p.Injected)
			},
		})
	}
	return rows
}

func retransmissionRows() (rows []row) {
	p := uncorrectable(544, 15, 1.6e-3)
	for _, metres := range []float64{2, 30} {
		const codewordNS, phyNS, fecNS, copperNS = 12.8, 30, 25.6, 4.76
		replay := 1 + math.Ceil(2*(phyNS+fecNS+copperNS*metres)/codewordNS)
		rows = append(rows, row{
			name: fmt.Sprintf("NDR, %g m, BER 1.6e-3", metres), expected: 1 / (1 + replay*p/(1-p)), source: errorFormula, tolerance: 1, sampled: metres == 2,
			measure: func(t *testing.T) float64 {
				return overNoisyLink(t, fmt.Sprintf("length: %gm, ber: 1.6e-3, retransmission: true", metres)).Traffic[0].Throughput
			},
		})
	}
	return rows
}
