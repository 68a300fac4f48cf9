package rtl

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
)

const cutShort = `
chip: {ports: 4, vls: 2}
traffic:
  - {name: a, pattern: uniform, load: 0.7, size: 200B}
  - {name: b, pattern: multicast, op: ud-send, load: 0.1, size: 8B, sl: 1}
run: {warmup: 0ns, duration: 400ns}`

// simulate runs an unclocked bench, as users of the first release have them, on the export in dir/v, and returns
// what it printed. That bench has a scoreboard, so it also proves expected.hex and drops.hex.
func simulate(t *testing.T, dir string) (string, error) {
	t.Helper()
	source, err := filepath.Abs("testdata/release_bench.v")
	require.NoError(t, err)
	compile := exec.Command(testenv.Tool(t, "iverilog"), "-g2012", "-I", "v", "-o", "bench", source)
	run := exec.Command(testenv.Tool(t, "vvp"), "bench", "+dir=v")
	compile.Dir, run.Dir = dir, dir
	out, err := compile.CombinedOutput()
	require.NoError(t, err, "%s", out)
	out, err = run.CombinedOutput()
	return string(out), err
}

func TestIcarusLoadsAnExportAndWritesALegalTrace(t *testing.T) {
	drops, err := bench.Load("testdata/drops.yaml")
	require.NoError(t, err)
	byInput, err := bench.Load("testdata/drops.yaml", "chip.sl2vl_by_input=[{in: 1, sl2vl: [1, 0]}, {in: 2, out: 1, sl2vl: 15}]")
	require.NoError(t, err)
	for name, s := range map[string]*bench.Scenario{"drops": drops, "by input": byInput, "cut short": parse(t, cutShort)} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sum, err := Export(t.Context(), s, filepath.Join(dir, "v"))
			require.NoError(t, err)
			assert.Positive(t, sum.Untagged)
			assert.Less(t, sum.Untagged, sum.Packets)
			own, err := verifyText(t, record(t, s))
			require.NoError(t, err)
			assert.Equal(t, name == "cut short", own.InFlight > 0)

			out, err := simulate(t, dir)
			require.NoError(t, err, out)
			assert.NotContains(t, out, "WARNING")
			r, err := Verify(t.Context(), filepath.Join(dir, "rtl.trace"), VerifyOptions{})
			require.NoError(t, err)
			assert.Equal(t, own.In, r.In)
			assert.Equal(t, r.Out, r.Summed)
			assert.InDelta(t, sum.Expected, r.Out, float64(sum.MayDrop))

			lft := filepath.Join(dir, "v", "lft.hex")
			text, err := os.ReadFile(lft)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(lft, []byte(strings.Replace(string(text), "\n02\n", "\n03\n", 1)), 0o666))
			out, err = simulate(t, dir)
			assert.Error(t, err)
			assert.Contains(t, out, "is not expected at port 3")
		})
	}
}

func TestAnExportReplacesOnlyAnExport(t *testing.T) {
	s, dir := parse(t, cutShort), t.TempDir()
	for range 2 {
		_, err := Export(t.Context(), s, dir)
		require.NoError(t, err)
	}
	for _, name := range []string{"notes.txt", "example.v"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte("mine"), 0o666))
		_, err := Export(t.Context(), s, dir)
		assert.ErrorContains(t, err, name)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "mine", string(text))
		require.NoError(t, os.Remove(path))
	}
}

func TestAFailedExportLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "v")
	_, err := Export(t.Context(), parse(t, "{chip: {ports: 4}, run: {duration: 1s}}"), dir)
	assert.ErrorContains(t, err, "at most")
	_, err = Export(t.Context(), parse(t, "traffic: []"), dir)
	assert.ErrorContains(t, err, "nothing to export")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Export(ctx, parse(t, cutShort), dir)
	assert.ErrorIs(t, err, context.Canceled)
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
