//go:build unix

package shrink

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandOutcomes(t *testing.T) {
	tmp := filepath.Join(t.TempDir(), "it's $(a) folder")
	require.NoError(t, os.Mkdir(tmp, 0o700))
	t.Setenv("TMPDIR", tmp)
	const rule = "x.trace: line 3, cycle 9, switch0 port 4, VL 0: wrong-port: host1:0"
	for line, want := range map[string]Outcome{
		"cat\n": {0, "text"},
		"cp {} {}.copy && cat {}.copy >&2; exit 3": {3, "text"},
		"seq 9; false": {1, "5\n6\n7\n8\n9"},
		"kill -9 $$ #": {137, ""},
		"seq 9999; printf '" + rule[:30] + "'; printf '" + rule[30:] + "\\r\\n'; seq 9999; false": {1, rule},
	} {
		got, err := (&Command{Line: line}).Test(t.Context(), []byte("text"))
		require.NoError(t, err)
		assert.Equal(t, want, got, line)
	}
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestACommandThatCannotRunIsNoFailure(t *testing.T) {
	for _, line := range []string{"./no-such-program", "{}"} {
		_, err := (&Command{Line: line}).Test(t.Context(), nil)
		assert.ErrorContains(t, err, "cannot find or run")
	}
}

func TestAHangEndsAndDoesNotCount(t *testing.T) {
	c := &Command{Line: "sh {}"}
	_, err := c.Test(t.Context(), []byte("exit 1"))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, c.Timeout, time.Minute)

	c.Timeout = 20 * time.Millisecond
	outcome, err := c.Test(t.Context(), []byte("sleep 60"))
	require.NoError(t, err)
	assert.Equal(t, Outcome{}, outcome)
	assert.Equal(t, 1, c.TimedOut)

	_, err = (&Command{Line: c.Line, Timeout: c.Timeout}).Test(t.Context(), []byte("sleep 60"))
	assert.ErrorContains(t, err, "did not end within 20ms on the original")
}
