package outfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func create(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Create(path, Guard{})
	require.NoError(t, err)
	t.Cleanup(f.Discard)
	_, err = io.WriteString(f, text)
	require.NoError(t, err)
	return f
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func listing(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	return names
}

func TestFileChangesOnlyOnCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out", []byte("old and longer"), 0o600))
	f := create(t, "out", "new")
	assert.Equal(t, "old and longer", contents(t, "out"))

	require.NoError(t, f.Commit())
	f.Discard()
	assert.Equal(t, "new", contents(t, "out"))
	assert.Equal(t, []string{"out"}, listing(t))
}

func TestDiscardLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	f := create(t, "out", "half")
	f.Discard()
	assert.Error(t, f.Commit())
	assert.Empty(t, listing(t))
}

func TestNothingExistsBeforeTheFirstWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	f, err := Create("out", Guard{})
	require.NoError(t, err)
	assert.Empty(t, listing(t))

	require.NoError(t, f.Commit())
	assert.Empty(t, contents(t, "out"))
}

func TestFailedWriteIsNeverCommitted(t *testing.T) {
	t.Chdir(t.TempDir())
	f := create(t, "out", "half")
	require.NoError(t, f.file.Close())
	_, err := io.WriteString(f, "the rest")
	assert.ErrorContains(t, err, `cannot write "out"`)
	assert.Equal(t, err, f.Commit())
	assert.Empty(t, listing(t))
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("folder", 0o700))
	require.NoError(t, os.WriteFile("input", []byte("precious"), 0o600))
	require.NoError(t, os.Link("input", "alias"))
	input, err := os.Stat("input")
	require.NoError(t, err)

	for path, reason := range map[string]string{
		"":                       "empty",
		"folder":                 "is a folder",
		"new/":                   "is a folder",
		"missing/out":            "the folder missing does not exist",
		"input":                  "is an input",
		"folder/../input":        "is an input",
		"alias":                  "is an input",
		"input/out":              "cannot write",
		strings.Repeat("n", 300): "cannot write",
	} {
		_, err := Create(path, Guard{Inputs: []fs.FileInfo{input}})
		assert.ErrorContains(t, err, reason, "path %q", path)
	}
	assert.Equal(t, "precious", contents(t, "input"))
	assert.Equal(t, []string{"alias", "folder", "input"}, listing(t))
}
