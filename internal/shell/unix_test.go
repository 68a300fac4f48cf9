//go:build unix

package shell

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const parentLine = "SHELL_TEST_LINE"

// TestMain can also be a process that runs a command and is killed.
func TestMain(m *testing.M) {
	line := os.Getenv(parentLine)
	if line == "" {
		os.Exit(m.Run())
	}
	cmd, end, err := Command(context.Background(), line)
	if err == nil {
		cmd.Stdout = os.Stdout
		_ = cmd.Run()
		end()
	}
}

// startFamily starts a command that prints a line when its processes are up. They all hold one pipe,
// so its end shows that none is left.
func startFamily(t *testing.T, cmd *exec.Cmd) (requireAllDead func()) {
	t.Helper()
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close() })
	require.NoError(t, r.SetReadDeadline(time.Now().Add(30*time.Second)))
	cmd.Stdout = w
	require.NoError(t, cmd.Start())
	require.NoError(t, w.Close())
	_, err = bufio.NewReader(r).ReadString('\n')
	require.NoError(t, err)
	return func() {
		_, err := io.ReadAll(r)
		require.NoError(t, err, "a process is left")
	}
}

const family = "sleep 60 & echo up; sleep 60"

func TestCancellingKillsGrandchildren(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd, end, err := Command(ctx, family)
	require.NoError(t, err)
	defer end()
	requireAllDead := startFamily(t, cmd)
	cancel()
	requireAllDead()
	assert.Error(t, cmd.Wait())
}

func TestEndKillsWhatTheCommandLeft(t *testing.T) {
	cmd, end, err := Command(t.Context(), "sleep 60 & echo up")
	require.NoError(t, err)
	cmd.Stderr = io.Discard // a pipe, which sleep holds open
	requireAllDead := startFamily(t, cmd)
	require.ErrorIs(t, cmd.Wait(), exec.ErrWaitDelay)
	end()
	end()
	requireAllDead()
}

func TestGroupDiesWithItsParent(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	parent := exec.CommandContext(t.Context(), self)
	parent.Env = append(os.Environ(), parentLine+"="+family)
	requireAllDead := startFamily(t, parent)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	requireAllDead()
}

func TestQuotedTextIsOneWord(t *testing.T) {
	const text = "it's $HOME; `a` \"b\" \\ *\n"
	cmd, end, err := Command(t.Context(), "printf '[%s]' "+Quote(text))
	require.NoError(t, err)
	defer end()
	out, err := cmd.Output()
	require.NoError(t, err)
	assert.Equal(t, "["+text+"]", string(out))
}
