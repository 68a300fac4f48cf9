package goldentest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// A user's own flag, which would panic if the package defined one too.
var update = flag.Bool("update", false, "the user's own")

func init() { DefineUpdateFlag() }

// spy collects failures instead of failing.
type spy struct {
	testing.TB
	failures string
}

func (s *spy) Error(args ...any)                 { s.failures += fmt.Sprint(args...) }
func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format, args...) }

func TestPinFailsUntilUpdated(t *testing.T) {
	defer func(was bool) { *update = was }(*update)
	path := filepath.Join(t.TempDir(), "testdata", "one.trace")
	pin := func(updating bool, sets ...string) string {
		s, err := bench.Parse("one", []byte("{chip: {ports: 2}, traffic: [{messages: 1}]}"), sets...)
		require.NoError(t, err)
		*update = updating
		watched := &spy{TB: t}
		Pin(watched, s, path)
		return watched.failures
	}
	assert.Contains(t, pin(false), "go test -update")
	assert.Empty(t, pin(true))
	assert.Empty(t, pin(false))
	assert.Contains(t, pin(false, "chip.pipeline=3"), "another scenario")

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), "psn=0", "psn=1", 1)), 0o666))
	assert.Contains(t, pin(false), "psn is 0, not 1")
	*update = true
	Check(t, path)
	assert.Empty(t, pin(false))
}

func TestUpdateLeavesAPassingTraceAlone(t *testing.T) {
	defer func(was bool) { *update = was }(*update)
	old, err := os.ReadFile("../testdata/revision1/unchanged.trace")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "old.trace")
	require.NoError(t, os.WriteFile(path, old, 0o666))
	*update = true
	Check(t, path)
	now, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(old), string(now))
}
