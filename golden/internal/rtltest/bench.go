// Package rtltest serves the tests that run real RTL. It compiles an export's test bench in Icarus
// or Verilator, and lists bugs to seed in the example switch. Without the simulator, a test is skipped.
package rtltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/random"
	"github.com/ibchip/ibchip/golden/rtl"
	"github.com/ibchip/ibchip/internal/testenv"
)

// Random returns a scenario of golden random. It is for random.SmallChip, with any --set arguments.
func Random(tb testing.TB, seed int64, sets ...string) *bench.Scenario {
	tb.Helper()
	chip, err := bench.Parse("chip.yaml", []byte(random.SmallChip), sets...)
	require.NoError(tb, err)
	text, err := random.Scenario(chip, seed)
	require.NoError(tb, err)
	s, err := bench.Parse("random.yaml", text)
	require.NoError(tb, err)
	return s
}

// Export exports a scenario to a temporary folder, and returns that.
func Export(tb testing.TB, s *bench.Scenario) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "vectors")
	_, err := rtl.Export(tb.Context(), s, dir)
	require.NoError(tb, err)
	return dir
}

// An Edit replaces text that occurs exactly once in one of an export's Verilog files.
type Edit struct{ File, Old, New string }

// Sources copies an export's Verilog to a temporary folder, edits it there, and returns the folder.
func Sources(tb testing.TB, export string, edits ...Edit) string {
	tb.Helper()
	files, err := os.ReadDir(export)
	require.NoError(tb, err)
	texts := map[string]string{}
	for _, f := range files {
		if slices.Contains([]string{".v", ".vh", ".sv", ".svh"}, filepath.Ext(f.Name())) {
			text, err := os.ReadFile(filepath.Join(export, f.Name()))
			require.NoError(tb, err)
			texts[f.Name()] = string(text)
		}
	}
	for _, e := range edits {
		require.Equal(tb, 1, strings.Count(texts[e.File], e.Old), "occurrences of %q in %s", e.Old, e.File)
		texts[e.File] = strings.Replace(texts[e.File], e.Old, e.New, 1)
	}
	dir := tb.TempDir()
	for name, text := range texts {
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

// A Bench is the command that starts a compiled test bench. It runs any export that fits the sizes of the one
// from which it was compiled, and lasts as long as the test that compiled it.
type Bench []string

// Icarus compiles an export's bench and example switch, with any edits. A warning fails the test.
func Icarus(tb testing.TB, export string, edits ...Edit) Bench {
	tb.Helper()
	compiler, simulator := testenv.Tool(tb, "iverilog"), testenv.Tool(tb, "vvp")
	dir := Sources(tb, export, edits...)
	require.Empty(tb, runIn(tb, dir, compiler, "-g2012", "-o", "bench", "example.v"))
	return Bench{simulator, filepath.Join(dir, "bench")}
}

// Verilator does the same as Icarus. It compiles for some seconds, though it optimises nothing.
func Verilator(tb testing.TB, export string, edits ...Edit) Bench {
	tb.Helper()
	compiler := testenv.Tool(tb, "verilator")
	dir := Sources(tb, export, edits...)
	runIn(tb, dir, compiler, "--binary", "--unroll-count", "4", "example.v",
		"-MAKEFLAGS", "VM_PARALLEL_BUILDS=0 OPT_FAST=-O0 OPT_SLOW=-O0 OPT_GLOBAL=-O0")
	return Bench{filepath.Join(dir, "obj_dir", "Vexample")}
}

func runIn(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(tb, err, "%s", out)
	return string(out)
}

// Shell returns the command as a line for a shell. Arguments such as +lockstep may follow.
func (b Bench) Shell() string {
	var words []string
	for _, word := range b {
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

// A Run is what a bench leaves behind.
type Run struct {
	Trace   string // a path
	Printed string
}

// Run runs an export to its end.
func (b Bench) Run(tb testing.TB, export string) Run {
	tb.Helper()
	dir := tb.TempDir()
	printed := runIn(tb, dir, b[0], slices.Concat(b[1:], []string{"+dir=" + export, "+trace=rtl.trace"})...)
	return Run{filepath.Join(dir, "rtl.trace"), printed}
}
