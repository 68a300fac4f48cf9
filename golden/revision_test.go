package golden_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/rtl"
)

// revision1 holds files that the last release of that revision wrote. They are never rewritten.
const revision1 = "testdata/revision1"

func TestOldTracesNameTheirCorrection(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/traces.md")
	require.NoError(t, err)
	sameMechanism := map[string]int{"congestion-pacing": 1, "cnp-length": 1} // the other corrections that apply too
	for _, name := range []string{"codeword-phase", "pool-lending", "congestion-pacing", "bare-defmember", "host-sl-drop", "cnp-length", "overrun-credit", "engine-turn"} {
		t.Run(name, func(t *testing.T) {
			old := filepath.Join(revision1, name+".trace")
			s, err := golden.Scenario(old)
			require.NoError(t, err)
			corrections := s.Network().CorrectionsSince(1)
			i := slices.IndexFunc(corrections, func(c sim.Correction) bool { return c.Name == name })
			require.GreaterOrEqual(t, i, 0)
			require.Len(t, corrections, 1+sameMechanism[name])
			assert.Empty(t, s.Network().CorrectionsSince(golden.TimingRevision))
			assert.Contains(t, string(manual), "| `"+name+"` |")

			fresh := filepath.Join(t.TempDir(), "fresh.trace")
			_, err = golden.Record(t.Context(), fresh, s, bench.Options{})
			require.NoError(t, err)
			_, checked := golden.Check(t.Context(), old, bench.Options{})
			_, forward := golden.Diff(t.Context(), old, fresh)
			_, backward := golden.Diff(t.Context(), fresh, old)
			for _, err := range []error{checked, forward, backward} {
				require.ErrorAs(t, err, new(*golden.Mismatch))
				assert.ErrorContains(t, err, name+": "+corrections[i].Summary)
			}
		})
	}
}

func TestOldTraceThatNoCorrectionTouchesPasses(t *testing.T) {
	old := filepath.Join(revision1, "unchanged.trace")
	summary, err := golden.Check(t.Context(), old, bench.Options{})
	require.NoError(t, err)
	assert.Equal(t, 1, summary.Timing)

	text, err := os.ReadFile(old)
	require.NoError(t, err)
	edited := filepath.Join(t.TempDir(), "edited.trace")
	require.NoError(t, os.WriteFile(edited, []byte(strings.Replace(string(text), "done=204", "done=203", 1)), 0o666))
	_, err = golden.Check(t.Context(), edited, bench.Options{})
	assert.ErrorContains(t, err, "No correction between them applies")
}

func TestAnOldTraceThatBreaksACorrectedRuleSaysSo(t *testing.T) {
	_, err := rtl.Verify(t.Context(), filepath.Join(revision1, "host-sl-drop.trace"), rtl.VerifyOptions{})
	require.ErrorAs(t, err, new(*rtl.Violation))
	assert.ErrorContains(t, err, "later corrections apply to its scenario (host-sl-drop)")
}

func TestOldExportStillVerifies(t *testing.T) {
	// Icarus Verilog wrote this trace, from the export's own example.v.
	report, err := rtl.Verify(t.Context(), filepath.Join(revision1, "export-bench.trace"), rtl.VerifyOptions{})
	require.NoError(t, err)
	report.NotJudged = nil
	assert.Equal(t, rtl.Report{In: 2, Out: 2, Updates: 4, Summed: 2}, report)

	// Its scenario still gives the same vectors but for payloads and their CRCs, and a new export may take its place.
	payloadOrCRC := regexp.MustCompile(`(?m)( \w\w){14}$|^(\w{8})_\w{4}(_\w\w_\w\w_\w_\w_\w)$`)
	old, dir := filepath.Join(revision1, "export"), filepath.Join(t.TempDir(), "export")
	require.NoError(t, os.CopyFS(dir, os.DirFS(old)))
	s, err := bench.Load(filepath.Join(old, "scenario.yaml"))
	require.NoError(t, err)
	_, err = rtl.Export(t.Context(), s, dir)
	require.NoError(t, err)
	vectors, err := filepath.Glob(filepath.Join(old, "*.hex"))
	require.NoError(t, err)
	require.NotEmpty(t, vectors)
	for _, path := range vectors {
		was, err := os.ReadFile(path)
		require.NoError(t, err)
		is, err := os.ReadFile(filepath.Join(dir, filepath.Base(path)))
		require.NoError(t, err)
		assert.Equal(t, payloadOrCRC.ReplaceAllString(string(was), "$2$3"), payloadOrCRC.ReplaceAllString(string(is), "$2$3"), path)
	}
}
