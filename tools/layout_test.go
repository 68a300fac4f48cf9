package tools

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/ibchip/ibchip/"

// layers lists the folders from the bottom up. A folder imports only lower
// layers, so the four plain blocks know nothing of each other.
var layers = [][]string{
	{"internal"},
	{"packetfmt", "serdes", "buffers", "crossbar"},
	{"asic/sim"},
	{"internal/frame", "internal/portmap", "internal/closedform"},
	{"asic"},
	{"bench"},
	{"golden"},
	{"tools"},
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
}

// folderOf returns the longest folder of the layers that holds a path.
func folderOf(path string) (folder string) {
	for _, f := range slices.Concat(layers...) {
		if strings.HasPrefix(path+"/", f+"/") && len(f) > len(folder) {
			folder = f
		}
	}
	return folder
}

func TestFoldersImportOnlyLowerLayers(t *testing.T) {
	checked := 0
	root := os.DirFS("..")
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		from := folderOf(path)
		require.NotEqual(t, -1, layerOf(from), "%s is in none of the folders %v", path, layers)
		for _, imported := range importsOf(t, root, path) {
			if inside, ours := strings.CutPrefix(imported, module); ours && folderOf(inside) != from {
				checked++
				assert.Less(t, layerOf(folderOf(inside)), layerOf(from), "%s may not import %s", path, inside)
			}
		}
		return nil
	})
	require.NoError(t, err)
	assert.Positive(t, checked, "found no import of %s", module)
}

func importsOf(t *testing.T, root fs.FS, path string) []string {
	t.Helper()
	source, err := fs.ReadFile(root, path)
	require.NoError(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
	require.NoError(t, err)
	var imports []string
	for _, spec := range file.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		require.NoError(t, err)
		imports = append(imports, imported)
	}
	return imports
}
