//go:build unix

package peers

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// row holds one workload's samples. The same index in each list is the same round.
type row struct {
	title  string
	ibchip []sample
	peers  map[string][]sample // by the peer's name
}

// ratios gives ibchip's speed over the peer's, round by round.
func (r row) ratios(p peer) []float64 {
	ratios := speeds(r.ibchip)
	for i, s := range r.peers[p.name] {
		ratios[i] /= s.speed()
	}
	return ratios
}

func (r row) peakMiB() float64 {
	peak := 0.0
	for _, s := range r.ibchip {
		peak = max(peak, s.peakMiB)
	}
	return peak
}

func speeds(samples []sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.speed()
	}
	return values
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// table is the Markdown for docs/reference/performance.md.
func table(peers []peer, rows []row) string {
	var text strings.Builder
	line := func(cells []string) { text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	speed := func(samples []sample) string { return figure(median(speeds(samples))/1e6) + " M" }

	header := []string{"Workload", "ibchip"}
	for _, p := range peers {
		header = append(header, fmt.Sprintf("[%s](%s)", p.name, p.url), "Ratio (range)")
	}
	header = append(header, "ibchip's peak memory")
	line(header)
	text.WriteString(strings.Repeat("|---", len(header)) + "|\n")

	for _, r := range rows {
		cells := []string{r.title, speed(r.ibchip)}
		for _, p := range peers {
			ratios := r.ratios(p)
			cells = append(cells, speed(r.peers[p.name]),
				fmt.Sprintf("%s (%s to %s)", figure(median(ratios)), figure(slices.Min(ratios)), figure(slices.Max(ratios))))
		}
		line(append(cells, fmt.Sprintf("%.0f MiB", r.peakMiB())))
	}
	return text.String()
}

// figure keeps two significant digits of a positive number, and all before the point.
func figure(value float64) string {
	decimals := max(0, 1-int(math.Floor(math.Log10(value))))
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func TestTableGivesTheMedianOfEachRoundsRatio(t *testing.T) {
	run := func(millions, peakMiB float64) sample {
		return sample{flits: 2e6 * millions, cpuSeconds: 2, peakMiB: peakMiB}
	}
	r := row{
		title:  "One chip",
		ibchip: []sample{run(6, 20), run(2, 23), run(4, 21)},
		peers: map[string][]sample{
			"Slow": {run(0.048, 99), run(0.04, 99), run(0.01, 99)},
			"Fast": {run(2, 99), run(4, 99), run(5, 99)},
		},
	}
	// The quotients of the medians would be 100 and 1.0.
	assert.Equal(t, `| Workload | ibchip | [Slow](s) | Ratio (range) | [Fast](f) | Ratio (range) | ibchip's peak memory |
|---|---|---|---|---|---|---|
| One chip | 4.0 M | 0.040 M | 125 (50 to 400) | 4.0 M | 0.80 (0.50 to 3.0) | 23 MiB |
`, table([]peer{{name: "Slow", url: "s"}, {name: "Fast", url: "f"}}, []row{r}))
}
