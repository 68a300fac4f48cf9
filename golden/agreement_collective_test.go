package golden_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/golden/rtl"
)

func collective(t *testing.T, algorithm string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", fmt.Appendf(nil, `
chip: {ports: 6}
collectives:
  - {op: allreduce, algorithm: %[1]s, hosts: 0-4, size: 10000B, skew: 200ns, repeat: 2}
  - {op: allreduce, algorithm: %[1]s, hosts: 3-5, size: 20B, start: 20us}`, algorithm), sets...)
	require.NoError(t, err)
	return s
}

func traceOf(t *testing.T, s *bench.Scenario) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.trace")
	_, err := golden.Record(t.Context(), path, s, bench.Options{Check: true})
	require.NoError(t, err)
	return path
}

const (
	twoLevels  = "fabric={topology: fat-tree, hosts: 9, levels: 2}"
	background = "traffic=[{load: 0.4, size: 1KiB, messages: 10}]"
)

func TestModelsAgreeOnHostCollectives(t *testing.T) {
	for _, algorithm := range []string{"ring", "recursive-doubling"} {
		requireAgreement(t, collective(t, algorithm, background))
		requireAgreement(t, collective(t, algorithm, background, twoLevels, "chip.queueing=fifo"))
	}
}

func TestRTLToolsJudgeARingAndRefuseEngines(t *testing.T) {
	ring, offloaded := collective(t, "ring"), collective(t, "sharp-llt")
	report, err := rtl.Verify(t.Context(), traceOf(t, ring), rtl.VerifyOptions{})
	require.NoError(t, err)
	assert.Positive(t, report.Out)
	summary, err := rtl.Export(t.Context(), ring, filepath.Join(t.TempDir(), "ring"))
	require.NoError(t, err)
	assert.EqualValues(t, report.In, summary.Packets)

	_, err = rtl.Verify(t.Context(), traceOf(t, offloaded), rtl.VerifyOptions{})
	require.ErrorContains(t, err, "aggregation engines")
	_, err = rtl.Export(t.Context(), offloaded, filepath.Join(t.TempDir(), "sharp"))
	require.ErrorContains(t, err, "aggregation engines")
}

func TestDiffSeesWhatEnginesSend(t *testing.T) {
	path := traceOf(t, collective(t, "sharp-llt", twoLevels))
	_, err := golden.DiffIgnoringTiming(t.Context(), path, traceOf(t, collective(t, "sharp-llt", twoLevels, "chip.sharp.latency=300")))
	require.NoError(t, err)

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, way := range []string{"up", "down"} {
		line := regexp.MustCompile(`(?m)^(\d+ leaf0 .* transmit leaf0:.* way=` + way + ` .* data=)\w+`).FindStringSubmatch(string(text))
		require.NotNil(t, line, way)
		wrong := filepath.Join(t.TempDir(), "wrong.trace")
		require.NoError(t, os.WriteFile(wrong, []byte(strings.Replace(string(text), line[0], line[1]+"0x1", 1)), 0o600))
		_, err = golden.DiffIgnoringTiming(t.Context(), path, wrong)
		require.ErrorContains(t, err, "data is 0x1")
		_, err = golden.Check(t.Context(), wrong, bench.Options{})
		require.ErrorContains(t, err, "not 0x1")
	}
}
