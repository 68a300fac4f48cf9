package bench_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// releasedFigures is the part of a result that follows from the packets' times alone.
type releasedFigures struct {
	Cycles  int64         `json:"cycles"`
	Packets bench.Packets `json:"packets"`
	Traffic []struct {
		Packets       int64                  `json:"packets"`
		Messages      int64                  `json:"messages_completed"`
		Retransmitted int64                  `json:"retransmitted_packets"`
		Throughput    float64                `json:"throughput"`
		Network       struct{ Mean float64 } `json:"network_latency_ns"`
	} `json:"traffic"`
}

// Each file is named for a row of the migration table. It holds a scenario that relies on the row,
// and what the last release of version 1 printed for it: the filled-in scenario, and some figures.
func TestVersion1ScenariosMeanWhatTheyMeant(t *testing.T) {
	paths, err := filepath.Glob("testdata/version1/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var stored struct {
				Written  json.RawMessage `json:"written"`
				FilledIn json.RawMessage `json:"filled_in"`
				Result   releasedFigures `json:"result"`
			}
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(text, &stored))
			run := func(scenario json.RawMessage, sets ...string) (figures releasedFigures, filledIn json.RawMessage) {
				r := underControl(t, string(scenario), sets...)
				document, _ := json.Marshal(r) // resultOf has marshalled it
				require.NoError(t, json.Unmarshal(document, &figures))
				return figures, r.Scenario
			}

			figures, upgraded := run(stored.Written)
			assert.Equal(t, stored.Result, figures, "as written")
			figures, _ = run(stored.FilledIn)
			assert.Equal(t, stored.Result, figures, "as it was filled in")
			figures, _ = run(upgraded)
			assert.Equal(t, stored.Result, figures, "as it is filled in today")
			if !strings.HasPrefix(filepath.Base(path), "run.") { // a window that settles may be long
				figures, _ = run(stored.Written, "version=2")
				assert.NotEqual(t, stored.Result, figures, "the scenario does not rely on its version")
			}
		})
	}
}
