//go:build unix

package outfile

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestPermissionsAreThoseOfAPlainWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("private", nil, 0o600))
	require.NoError(t, os.WriteFile("plain", nil, 0o666))
	require.NoError(t, create(t, "private", "x").Commit())
	require.NoError(t, create(t, "new", "x").Commit())
	assert.Equal(t, fs.FileMode(0o600), modeOf(t, "private"))
	assert.Equal(t, modeOf(t, "plain"), modeOf(t, "new"))
}

func TestLinkIsWrittenThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("links", 0o700))
	require.NoError(t, os.Symlink("../real", "links/out"))
	for _, text := range []string{"while it dangles", "once it exists"} {
		require.NoError(t, create(t, "links/out", text).Commit())
		assert.Equal(t, text, contents(t, "real"))
		assert.Equal(t, fs.ModeSymlink, modeOf(t, "links/out").Type())
	}

	require.NoError(t, os.Symlink("loop", "loop"))
	_, err := Create("loop", Guard{})
	assert.ErrorIs(t, err, syscall.ELOOP)
}

func TestFIFOIsWrittenDirectly(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	read := make(chan []byte)
	go func() {
		data, err := os.ReadFile("pipe")
		assert.NoError(t, err)
		read <- data
	}()
	require.NoError(t, create(t, "pipe", "through").Commit())
	assert.Equal(t, "through", string(<-read))
	assert.Equal(t, fs.ModeNamedPipe, modeOf(t, "pipe").Type())
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("locked", nil, 0o400))
	_, err := Create("locked", Guard{})
	assert.ErrorIs(t, err, fs.ErrPermission)
}
