package bench_test

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Host overheads are fitted to the published 8 B times alone, so the 4096 B times are predictions.
func TestThePageGivesThePredictionsForPublishedAllreduces(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/aggregation.md")
	require.NoError(t, err)
	for _, c := range []struct {
		algorithm           string
		steps, small, large float64
	}{{"recursive-doubling", 7, 6010, 46930}, {"sharp-llt", 1, 2830, 14480}} {
		time := func(size int, overhead float64) float64 {
			return simulateLong(t, `
chip: {preset: edr36}
fabric: {topology: fat-tree, levels: 2, hosts: 128}
host: {adapter: ideal}
collectives: [{algorithm: %s, dtype: float64, size: %d, transport: unreliable, overhead: %.0fns}]`, c.algorithm, size, overhead).Collectives[0].TimeNS
		}
		overhead := math.Round((c.small - time(8, 0)) / c.steps)
		assert.InEpsilon(t, c.small, time(8, overhead), 0.005)
		predicted := time(4096, overhead)
		row := fmt.Sprintf("| `%s` | %.2f µs | %.0f ns | %.2f µs | %.2f µs | %.0f%% |",
			c.algorithm, c.small/1000, overhead, c.large/1000, predicted/1000, 100*(predicted/c.large-1))
		if !assert.Contains(t, string(page), row) {
			t.Log(row)
		}
	}
}
