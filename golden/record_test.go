package golden_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
)

func TestRecordReplacesATraceButNoScenarioOrInput(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"own.yaml":   "{chip: {ports: 4}, traffic: [{flows: flows.csv}]}",
		"other.yaml": "chip: {ports: 8}",
		"flows.csv":  "start_us,source,destination,size_bytes\n0,0,1,64\n",
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	s, err := bench.Load("own.yaml")
	require.NoError(t, err)
	for name, text := range files {
		_, err := golden.Record(t.Context(), name, s, bench.Options{})
		assert.ErrorContains(t, err, "cannot write")
		kept, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, text, string(kept))
	}
	for range 2 {
		_, err := golden.Record(t.Context(), "own.trace", s, bench.Options{})
		require.NoError(t, err)
	}
}
