package tools

import (
	"io/fs"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	_ "github.com/ibchip/ibchip/tools/command" // a change to anything that the examples use runs this test again
)

// The example extensions are a module of their own, so they can use only what any user can.
func TestExtensionsWorkFromAnotherModule(t *testing.T) {
	const folder = "extensions"
	// go test keeps a result until a file changes that the test itself has looked at.
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
	cmd := exec.CommandContext(t.Context(), "go", "test", "./...")
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
