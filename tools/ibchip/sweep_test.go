//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// finish runs a command to an exit status, and returns both its streams.
func finish(t *testing.T, cmd *exec.Cmd, status int) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%v\n%s", err, said)
	return string(said)
}

func storedRuns(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "runs", "*-*.json"))
	require.NoError(t, err)
	return paths
}

func contentOf(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func TestSweepGoesOnAfterASignal(t *testing.T) {
	t.Parallel()
	sweep := func(dir, jobs string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "ibchip", "sweep", "head-of-line", "--set=run={warmup: 10us, duration: 20us}",
			"--vary=chip.pipeline=30..37", "--seeds=2", "--jobs", jobs, "--out", dir)
	}
	whole, broken := t.TempDir(), t.TempDir()
	rival := sweep(whole, "1")
	require.NoError(t, rival.Start())
	finish(t, sweep(whole, "3"), 0)
	require.NoError(t, rival.Wait())

	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
		before, cmd := len(storedRuns(t, broken)), sweep(broken, "1")
		require.NoError(t, cmd.Start())
		require.Eventually(t, func() bool { return len(storedRuns(t, broken)) > before }, time.Minute, time.Millisecond)
		require.NoError(t, cmd.Process.Signal(signal))
		assert.Error(t, cmd.Wait())
		assert.Equal(t, status, cmd.ProcessState.ExitCode())
		assert.NoFileExists(t, filepath.Join(broken, "results.csv"))
	}
	assert.Contains(t, finish(t, sweep(broken, "2"), 0), "of 16 runs are stored already")
	assert.Equal(t, contentOf(t, whole, "results.csv"), contentOf(t, broken, "results.csv"))
}
