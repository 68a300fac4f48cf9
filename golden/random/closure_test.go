package random_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/testenv"
)

func holes(c *rtl.Coverage) (names []string) {
	for _, p := range c.Points() {
		if p.Status == rtl.Hole {
			names = append(names, fmt.Sprint(p.Name, p.Missing))
		}
	}
	return names
}

// The model's own traces stand in for a design's. Each must be legal, and the first 200 must leave no hole.
func TestSeedsCloseCoverage(t *testing.T) {
	for name, text := range chips {
		if name != "small" && !testenv.Full() || name == "tiny" { // its queues are too small for any share to be proved
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chip, path := parse(t, text), filepath.Join(t.TempDir(), "run.trace")
			var coverage rtl.Coverage
			for seed := int64(1); seed <= 200 && (seed == 1 || holes(&coverage) != nil); seed++ {
				_, err := golden.Record(t.Context(), path, parse(t, drawn(t, chip, seed)), bench.Options{Workers: 1})
				require.NoError(t, err, "seed %d", seed)
				_, err = rtl.Verify(t.Context(), path, rtl.VerifyOptions{Coverage: &coverage})
				require.NoError(t, err, "seed %d", seed)
			}
			assert.Empty(t, holes(&coverage))
			t.Logf("after %d seeds", coverage.Traces)
		})
	}
}
