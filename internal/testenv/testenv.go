// Package testenv finds the programs and third-party files that some tests need, and says how much to test.
package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Tool returns the path of a program. If it is missing the test is skipped, or
// fails when IBCHIP_REQUIRE_TOOLS is set.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, err.Error())
	}
	return path
}

// Missing skips a test for want of a tool, or fails it when IBCHIP_REQUIRE_TOOLS is set.
func Missing(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("IBCHIP_REQUIRE_TOOLS") != "" {
		tb.Fatal(why)
	}
	tb.Skip(why)
}

// Data returns a path under IBCHIP_EXTERNAL_DATA, and skips the test if that is not set.
func Data(tb testing.TB, elements ...string) string {
	tb.Helper()
	root := os.Getenv("IBCHIP_EXTERNAL_DATA")
	if root == "" {
		tb.Skip("IBCHIP_EXTERNAL_DATA is not set")
	}
	return filepath.Join(append([]string{root}, elements...)...)
}

// FirstInArchive returns the first file of a .tar.gz that Data finds.
func FirstInArchive(tb testing.TB, elements ...string) []byte {
	tb.Helper()
	packed, err := os.ReadFile(Data(tb, elements...))
	require.NoError(tb, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(tb, err)
	archive := tar.NewReader(unpacked)
	_, err = archive.Next()
	require.NoError(tb, err)
	file, err := io.ReadAll(archive)
	require.NoError(tb, err)
	return file
}
