//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// interrupt signals a run that would take hours. Its cable draws a warning,
// which is printed once the command is listening for signals.
func interrupt(t *testing.T, signal os.Signal, flags ...string) (stdout string) {
	t.Helper()
	args := []string{"run", "long-cable", "--set", "links.long.length=5km", "--set", "run.duration=60s"}
	cmd := exec.CommandContext(t.Context(), "ibchip", append(args, flags...)...)
	var out bytes.Buffer
	cmd.Stdout = &out
	pipe, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	stderr := bufio.NewReader(pipe)
	first, err := stderr.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, first, "warning")
	require.NoError(t, cmd.Process.Signal(signal))
	rest, err := io.ReadAll(stderr)
	require.NoError(t, err)

	assert.Error(t, cmd.Wait())
	assert.Equal(t, 130, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(rest), "ibchip: interrupted")
	return out.String()
}

func TestCtrlCPrintsAndSavesTheFiguresSoFar(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "result.json")
	trace := filepath.Join(t.TempDir(), "earlier.trace")
	require.NoError(t, os.WriteFile(trace, []byte("# earlier\n"), 0o600))
	tables := interrupt(t, os.Interrupt, "--output", saved, "--trace", trace)
	kept, readErr := os.ReadFile(trace)
	require.NoError(t, readErr)
	assert.Equal(t, "# earlier\n", string(kept))
	assert.Contains(t, tables, "(interrupted: figures so far)")
	assert.Contains(t, tables, "Verdict: interrupted")

	document, err := os.ReadFile(saved)
	require.NoError(t, err)
	assert.Contains(t, string(document), `"status": "interrupted"`)
}

func TestTerminationStillGivesOneJSONDocument(t *testing.T) {
	var result bench.Result
	require.NoError(t, json.Unmarshal([]byte(interrupt(t, syscall.SIGTERM, "--json")), &result))
	assert.Equal(t, bench.StatusInterrupted, result.Status)
}

func TestClosedPipeIsQuiet(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "result.json")
	for _, args := range [][]string{{"run", "incast", "--output", saved}, {"run", "incast", "--json"}, {"examples"}, {"--help"}} {
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())

		var stderr bytes.Buffer
		cmd := exec.Command("ibchip", args...)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		assert.NoError(t, cmd.Run(), args)
		assert.Empty(t, stderr.String(), args)
		require.NoError(t, writer.Close())
	}
	assert.FileExists(t, saved)
}
