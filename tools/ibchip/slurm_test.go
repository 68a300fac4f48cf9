//go:build linux

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
)

const besideSlurm = "IBCHIP_TEST_BESIDE_SLURM"

// TestSlurm starts a private cluster, and runs itself again beside it.
func TestSlurm(t *testing.T) {
	t.Parallel()
	if os.Getenv(besideSlurm) != "" {
		sweepThroughSlurm(t)
		return
	}
	for _, tool := range []string{"unshare", "ip", "mungekey", "munged", "slurmctld", "slurmd", "sbatch", "scancel", "sinfo", "squeue"} {
		testenv.Tool(t, tool)
	}
	isolate := []string{"--net", "--pid", "--mount-proc", "--kill-child"}
	if said, err := exec.CommandContext(t.Context(), "unshare", append(isolate, "true")...).CombinedOutput(); err != nil || os.Geteuid() != 0 {
		testenv.Missing(t, "a private Slurm needs root, with leave to make namespaces: "+string(said))
	}
	home, err := os.MkdirTemp("/tmp", "ibchip-slurm") //nolint:usetesting // munged wants a short path that everyone may search
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	require.NoError(t, os.Chmod(home, 0o755))
	self, err := os.Executable()
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "unshare",
		append(isolate, "bash", "testdata/slurm.sh", self, "-test.run=^TestSlurm$", "-test.timeout=70s", "-test.v")...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + filepath.Join(home, "slurm.conf"), "TMPDIR=" + home, besideSlurm + "=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", said)
	assert.Contains(t, string(said), "--- PASS: TestSlurm")
}

func sweepThroughSlurm(t *testing.T) {
	const name = "it's $(touch x) `touch x`"
	const cluster = "a 'b' $c 100%j"
	dir := t.TempDir()
	scenario := `{chip: {ports: 4}, traffic: [{name: "` + name + `"}], run: {warmup: 20us, duration: 30us}}`
	sweep := func(out string, flags ...string) *exec.Cmd {
		args := []string{"sweep", "-", "--vary", "traffic." + name + ".load=0.2,0.5,7\n", "--set", "chip.vls=2", "--seeds=3", "--out", out}
		cmd := exec.CommandContext(t.Context(), "ibchip", slices.Concat(args, flags)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(scenario)
		return cmd
	}
	finish(t, sweep("local"), 0)
	assert.Contains(t, finish(t, sweep(cluster, "--slurm", "--sbatch=--partition=none"), 2), "invalid partition")

	// A folder in the place of a run's file makes one shard fail.
	obstacle := filepath.Join(dir, cluster, "runs", filepath.Base(storedRuns(t, filepath.Join(dir, "local"))[0]))
	require.NoError(t, os.Mkdir(obstacle, 0o777))
	said := finish(t, sweep(cluster, "--slurm", "--shards=3", "--throttle=2"), 1)
	assert.Contains(t, said, "(runs: 6, shards: 3)")
	assert.Regexp(t, `left [12] of 6 runs undone, in shards 0\.`, said)
	assert.NoFileExists(t, filepath.Join(dir, cluster, "results.csv"))
	logs, err := filepath.Glob(filepath.Join(dir, cluster, "slurm", "*_0.log"))
	require.NoError(t, err)
	require.Len(t, logs, 1)
	assert.Contains(t, contentOf(t, logs[0]), "cannot write")

	require.NoError(t, os.Remove(obstacle))
	assert.Contains(t, finish(t, sweep(cluster, "--slurm", "--shards=3", "--jobs=2"), 0), "shards: 1)")
	for _, file := range []string{"results.csv", "results.json", "report.html"} {
		assert.Equal(t, contentOf(t, dir, "local", file), contentOf(t, dir, cluster, file))
	}
	assert.NoFileExists(t, filepath.Join(dir, "x"))

	held := sweep("held", "--slurm", "--throttle=2", "--sbatch=--hold", "--sbatch=--job-name=held")
	pipe, err := held.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, held.Start())
	for lines := bufio.NewScanner(pipe); !strings.Contains(lines.Text(), "waiting for Slurm job"); {
		require.True(t, lines.Scan())
	}
	queue := func() string {
		return finish(t, exec.CommandContext(t.Context(), "squeue", "--noheader", "--name=held", "--format=%i"), 0)
	}
	assert.Contains(t, queue(), "_[0-5%2]", "Slurm has the throttle")
	require.NoError(t, held.Process.Signal(os.Interrupt))
	_, err = io.ReadAll(pipe)
	require.NoError(t, err)
	assert.Error(t, held.Wait())
	assert.Equal(t, 130, held.ProcessState.ExitCode())
	assert.Empty(t, queue(), "Ctrl-C cancels the job")
}
