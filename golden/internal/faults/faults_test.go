package faults

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var seed = flag.Bool("seed", false, "seed each fault and run the tests on it")

const root = "../../.."

// fault replaces the one occurrence of right in a file with wrong.
type fault struct{ name, file, right, wrong string }

// area is the faults of one part of the source, and the tests that they face: arguments of go test, the quickest first.
type area struct {
	faults []fault
	judges [][]string
}

// areas is filled by the other files, one area each.
var areas = map[string]area{}

var failedTest = regexp.MustCompile(`--- FAIL: (\S+)|panic: [^\n]+`)

func TestFaults(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(areas)) {
		t.Run(name, areas[name].test)
	}
}

func (a area) test(t *testing.T) {
	for _, f := range a.faults {
		t.Run(f.name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join(root, f.file))
			require.NoError(t, err)
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), f.right), "%s must hold %q once", f.file, f.right)
			if *seed {
				t.Log("caught by", a.judge(t, path, strings.Replace(string(source), f.right, f.wrong, 1)))
			}
		})
	}
}

// judge returns the test that fails when a file has this source. The checkout is not changed.
func (a area) judge(t *testing.T, path, source string) string {
	t.Helper()
	faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: faulty}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(faulty, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))
	for _, packages := range a.judges {
		cmd := exec.Command("go", append([]string{"test", "-overlay", overlay, "-failfast", "-vet=off", "-timeout=3m"}, packages...)...)
		cmd.Dir = root
		if output, err := cmd.CombinedOutput(); err != nil {
			failure := failedTest.Find(output)
			require.NotNil(t, failure, "the faulty code did not run:\n%s", output)
			return strings.TrimPrefix(string(failure), "--- FAIL: ")
		}
	}
	require.Fail(t, "every test passes with this fault")
	return ""
}
