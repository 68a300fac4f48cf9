package outfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const writerFolder = "OUTFILE_TEST_WRITER"

// TestMain can also be another process, which writes half of a file and of a folder and then waits.
func TestMain(m *testing.M) {
	dir := os.Getenv(writerFolder)
	if dir == "" {
		os.Exit(m.Run())
	}
	folder, err := CreateFolder(filepath.Join(dir, "their-folder"))
	if err == nil {
		err = Write(filepath.Join(dir, "their-file"), Guard{}, func(w io.Writer) error {
			if _, err := w.Write(make([]byte, 1<<16)); err != nil { // more than a buffer holds
				return err
			}
			fmt.Println("ready")
			_, err := io.ReadAll(os.Stdin)
			return err
		})
	}
	if err != nil || folder.Commit() != nil {
		os.Exit(1)
	}
}

func startWriter(t *testing.T, dir string) (process *exec.Cmd, release io.Closer) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	process = exec.CommandContext(t.Context(), self)
	process.Env = append(os.Environ(), writerFolder+"="+dir)
	release, err = process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return process, release
}

func TestDraftsOfAKilledProcessGoAndThoseOfALiveOneStay(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	live, release := startWriter(t, dir)
	killed, _ := startWriter(t, dir)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	require.Len(t, listing(t), 4)
	const otherMachine = ".ibchip-00000000-AAAAAAAAAAAA.tmp"
	require.NoError(t, os.Mkdir(otherMachine, 0o700))

	require.NoError(t, create(t, "ours", "text").Commit())
	require.NoError(t, release.Close())
	require.NoError(t, live.Wait())
	assert.Equal(t, []string{otherMachine, "ours", "their-file", "their-folder"}, listing(t))
}

func TestWritersAndCleanersDoNotTripEachOther(t *testing.T) {
	t.Chdir(t.TempDir())
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 50 {
				tidied.Clear() // as in a new process
				d, err := newDraft(".")
				if assert.NoError(t, err) {
					assert.NoError(t, os.WriteFile(d.output(), nil, 0o600))
					d.remove()
				}
			}
		})
	}
	all.Wait()
}

func TestFolderIsReplacedOnlyOnCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("out", 0o700))
	require.NoError(t, os.WriteFile("out/a", []byte("old"), 0o600))
	for _, want := range []string{"old", "new"} {
		f, err := CreateFolder("out")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(f.Path("a"), []byte("new"), 0o600))
		if want == "new" {
			require.NoError(t, f.Commit())
		}
		f.Discard()
		assert.Equal(t, want, contents(t, "out/a"))
		assert.Equal(t, []string{"out"}, listing(t))
	}
}
