package golden

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
)

const twoPackets = "{chip: {ports: 2}, traffic: [{pattern: shift, from: 0, messages: 2}]}"

func recorded(t *testing.T, name, scenario string, sets ...string) (path, text string) {
	t.Helper()
	s, err := bench.Parse("test", []byte(scenario), sets...)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), name)
	_, err = Record(t.Context(), path, s, bench.Options{Check: true})
	require.NoError(t, err)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return path, string(data)
}

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "edited.trace")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func checkText(t *testing.T, text string) error {
	t.Helper()
	_, err := Check(t.Context(), saved(t, text), bench.Options{})
	return err
}

func TestEveryDamageFails(t *testing.T) {
	t.Parallel()
	good, text := recorded(t, "a.trace", twoPackets)
	require.NoError(t, checkText(t, text))
	lines := slices.Collect(strings.Lines(text))
	first := slices.Index(lines, "cycle node port vl event packet\n") + 1
	damaged := []string{"", "# only a comment\n", text + text, strings.Replace(text, "trace 1", "trace 2", 1),
		strings.Replace(text, "status=ok", "status=deadlock", 1), strings.Replace(text, "status=ok", "status=interrupted", 1)}
	wholeFile := len(damaged)
	for i := first; i < len(lines); i++ {
		before, after := strings.Join(lines[:i], ""), strings.Join(lines[i+1:], "")
		damaged = append(damaged, before, before+after, before+"#"+lines[i]+after, before+lines[i]+lines[i]+after,
			before+lines[i][:strings.LastIndex(lines[i], " ")]+"\n"+after,
			strings.Join(lines[:i-1], "")+lines[i]+lines[i-1]+after)
		for _, at := range regexp.MustCompile(`\d+`).FindAllStringIndex(lines[i], -1) {
			n, _ := strconv.Atoi(lines[i][at[0]:at[1]])
			damaged = append(damaged, before+lines[i][:at[0]]+strconv.Itoa(n+1)+lines[i][at[1]:]+after)
		}
	}
	require.Greater(t, len(damaged), 300)
	path, sampled := saved(t, ""), testenv.OneIn(5)
	for i, text := range damaged {
		if i >= wholeFile && !sampled() {
			continue
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		_, err := Check(t.Context(), path, bench.Options{})
		require.Error(t, err, text)
		_, err = Diff(t.Context(), good, path)
		require.Error(t, err, text)
	}
	t.Log(len(damaged), "damaged traces")
}

func TestMismatchTellsThePacketsStory(t *testing.T) {
	_, text := recorded(t, "a.trace", twoPackets)
	text = strings.Replace(text, "done=204", "done=203", 1)
	var m *Mismatch
	require.ErrorAs(t, checkText(t, text), &m)
	assert.EqualValues(t, 139, m.Cycle)
	assert.Equal(t, "done is 204, not 203", m.Problem)
	assert.Regexp(t, `History of host0:0 .*\n  0 host0 1 0 transmit .*\n  66 .* receive .*\n  139 .* request [^\n]*$`, m.Error())
	assert.ErrorContains(t, checkText(t, strings.Replace(text, "\ntiming ", "\ntiming 9", 1)), "has timing revision 9")
}

func TestRecordKeepsCommentsAndSurvivesInterruption(t *testing.T) {
	_, text := recorded(t, "a.trace", twoPackets)
	path := saved(t, "\ufeff# top\r\n"+strings.Replace(text, "\nend ", "\n  # inside\nend ", 1))
	s, err := Scenario(path)
	require.NoError(t, err)
	_, err = Record(t.Context(), path, s, bench.Options{})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	long, err := bench.Parse("long", []byte("{}"))
	require.NoError(t, err)
	_, err = Record(ctx, path, long, bench.Options{})
	require.ErrorIs(t, err, context.Canceled)

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "# top\n# inside\n"+text, string(data))
}

func TestIgnoringTimingAcceptsAnotherPipeline(t *testing.T) {
	const busy = "{chip: {ports: 4}, traffic: [{messages: 40, size: 512B}]}"
	a, _ := recorded(t, "a.trace", busy)
	b, _ := recorded(t, "b.trace.gz", busy, "chip.pipeline=5", "chip.queueing=fifo")
	_, err := Diff(t.Context(), a, b)
	require.ErrorAs(t, err, new(*Mismatch))
	n, err := DiffIgnoringTiming(t.Context(), a, b)
	require.NoError(t, err)
	assert.EqualValues(t, 160, n)
}

func TestIgnoringTimingJudgesAForeignTrace(t *testing.T) {
	model, _ := recorded(t, "a.trace", twoPackets)
	for problem, sent := range map[string][]string{
		"":                   {"2 0 transmit host0:0", "2 0 transmit host0:1 psn=1"},
		"overtook":           {"2 0 transmit host0:1", "2 0 transmit host0:0"},
		"host0:1 leaves":     {"2 0 transmit host0:0"},
		"host0:0 leaves":     {"2 0 transmit host0:0", "2 0 transmit host0:0", "2 0 transmit host0:1"},
		"without a match":    {"2 0 transmit host0:0", "1 0 transmit host0:1"},
		"the VL is":          {"2 0 transmit host0:0", "2 1 transmit host0:1"},
		"len is":             {"2 0 transmit host0:0 len=26", "2 0 transmit host0:1"},
		"host0:0 leaves a p": {"1 0 receive host0:0"},
	} {
		foreign := saved(t, "ibchip-trace 1\ncycle node port vl event packet\n7 switch0 "+
			strings.Join(sent, "\n7 switch0 ")+"\nend events="+strconv.Itoa(len(sent))+" status=ok\n")
		for _, pair := range [][2]string{{model, foreign}, {foreign, model}} {
			_, err := DiffIgnoringTiming(t.Context(), pair[0], pair[1])
			if problem == "" {
				assert.NoError(t, err)
				continue
			}
			var m *Mismatch
			require.ErrorAs(t, err, &m, problem)
			assert.Contains(t, m.Problem, problem)
		}
	}
}
