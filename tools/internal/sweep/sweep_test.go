package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/escape"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

func planOf(tb testing.TB, text string, seeds int, arguments ...string) *Plan {
	tb.Helper()
	base, err := bench.Parse("test", []byte(text))
	require.NoError(tb, err)
	axes, err := vary.ParseGrid(arguments)
	require.NoError(tb, err)
	plan, err := NewPlan(base, Question{Axes: axes, Seeds: seeds})
	require.NoError(tb, err)
	return plan
}

func complete(tb testing.TB, plan *Plan) (*Folder, *Results) {
	tb.Helper()
	folder, err := Open(tb.TempDir(), plan)
	require.NoError(tb, err)
	var done float64
	require.NoError(tb, folder.Simulate(tb.Context(), folder.Missing(), runtime.GOMAXPROCS(0), func(share float64) { done = share }))
	assert.InDelta(tb, 1, done, 1e-9)
	results, err := folder.Results("test")
	require.NoError(tb, err)
	return folder, results
}

func TestARowSumsUpPlainRuns(t *testing.T) {
	_, results := complete(t, planOf(t, "{chip: {ports: 4}, run: {seed: 7, max_packets: 30000}}", 2, "traffic.load=0.3,0.8"))
	for _, row := range results.Rows {
		var runs []bench.TrafficResult
		for _, seed := range []string{"run.seed=7", "run.seed=8"} {
			scenario, err := row.Scenario.With(seed)
			require.NoError(t, err)
			result, err := bench.Run(t.Context(), scenario, bench.Options{})
			require.NoError(t, err)
			runs = append(runs, result.Traffic[0])
		}
		assert.Equal(t, (runs[0].Throughput+runs[1].Throughput)/2, row.Traffic[0].Figures[figure.Throughput].Mean)
		assert.Equal(t, (runs[0].Latency.P99+runs[1].Latency.P99)/2, row.Traffic[0].Figures[figure.Latency.P99].Mean)
	}
}

func TestARowIsSettledIfEachOfItsRunsIs(t *testing.T) {
	_, results := complete(t, planOf(t, "{chip: {ports: 3}, traffic: [{pattern: incast}]}", 2, "run.duration=auto,5us"))
	assert.True(t, results.Rows[0].Settled, results.Rows[0].Note)
	assert.False(t, results.Rows[1].Settled)
	assert.Contains(t, results.Rows[1].Note, "seed 1: the window is short")
}

func TestLostMessagesReachTheRow(t *testing.T) {
	_, results := complete(t, planOf(t, "{chip: {ports: 2}, traffic: [{messages: 3, size: 8KiB}]}", 1, "chip.sl2vl=0,15"))
	assert.Equal(t, []float64{0, 6}, []float64{results.Rows[0].Traffic[0].Figures[figure.LostMessages].Mean, results.Rows[1].Traffic[0].Figures[figure.LostMessages].Mean})
}

func TestDamagedRunsAreMissing(t *testing.T) {
	folder, _ := complete(t, planOf(t, "{chip: {ports: 2}, run: {warmup: 0, duration: 5us}}", 4, "chip.vls=1"))
	paths, err := filepath.Glob(folder.Path(runsName, "*-*.json"))
	require.NoError(t, err)
	good, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(paths[0], []byte(strings.Replace(string(good), `"throughput":0.`, `"throughput":1.`, 1)), 0o666))
	require.NoError(t, os.WriteFile(paths[1], good, 0o666))
	require.NoError(t, os.Truncate(paths[2], 100))
	assert.Len(t, folder.Missing(), 3)
	_, err = folder.Results("test")
	assert.ErrorContains(t, err, "damaged")
}

func TestFolderOfAnotherVersionIsRefused(t *testing.T) {
	plan := planOf(t, "{}", 1, "chip.vls=1")
	folder, err := Open(t.TempDir(), plan)
	require.NoError(t, err)
	for hint, change := range map[string]func(*manifest){
		"timing revision": func(m *manifest) { m.TimingRevision++ },
		"in format":       func(m *manifest) { m.Version++ },
		"damaged":         func(m *manifest) { *m = manifest{} },
	} {
		m := plan.manifest()
		change(&m)
		require.NoError(t, saveJSON(folder.Path(runsName, manifestName), m))
		_, err := Open(folder.dir, plan)
		assert.ErrorContains(t, err, hint)
	}
}

func TestChangedFileIsAnotherScenario(t *testing.T) {
	dir, flows := t.TempDir(), filepath.Join(t.TempDir(), "flows.csv")
	quoted, err := json.Marshal(flows)
	require.NoError(t, err)
	open := func(size int) error {
		require.NoError(t, os.WriteFile(flows, fmt.Appendf(nil, "start,source,destination,size,sl\n1us,0,1,%d,0\n", size), 0o666))
		_, err := Open(dir, planOf(t, "traffic: [{flows: "+string(quoted)+"}]", 1, "chip.vls=1"))
		return err
	}
	require.NoError(t, open(100))
	assert.ErrorContains(t, open(200), "files have changed")
	assert.NoError(t, open(100))
}

func TestNamesAreNoFormulas(t *testing.T) {
	for name, cell := range map[string]string{
		"=A1": "'=A1", " +1": "' +1", "@x": "'@x", "-1": "'-1", "a;=b": "a;'=b", "\t=1": `\t=1`, "a-b": "a-b",
	} {
		assert.Equal(t, cell, escape.Cell(name))
	}
}

func TestShardsAreListedAsSlurmReadsThem(t *testing.T) {
	count, list := shardsOf([]Run{{index: 0}, {index: 1}, {index: 2}, {index: 5}, {index: 7}, {index: 8}, {index: 11}}, 10)
	assert.Equal(t, 6, count)
	assert.Equal(t, "0-2,5,7-8", list)
}

// BenchmarkHundredPoints should take under 10 s on two cores.
func BenchmarkHundredPoints(b *testing.B) {
	for b.Loop() {
		_, results := complete(b, planOf(b, "{traffic: [{load: 0.5, size: 4096B}], run: {warmup: 20us, duration: 200us}}", 1, "chip.buffer.per_vl=16KiB..115KiB:1KiB"))
		require.Len(b, results.Rows, 100)
	}
}

// The names of a first-release sweep's runs depend on where its flows file is, so no stored folder can show this.
func TestFlowsAreWrittenAsTheFirstReleaseDid(t *testing.T) {
	document := []byte(`{"name":"f","flows":"/f.csv","qps":"unlimited","sl":0,"start":"0ns","op":"uc-send","adaptive":true}`)
	assert.Equal(t, []byte(`{"name":"f","flows":"/f.csv","qps":"unlimited","sl":0,"start":"0ns"}`), asVersion1(document)) //nolint:testifylint // every byte counts
}

func TestCongestionControlIsWrittenAsTheFirstReleaseDid(t *testing.T) {
	for _, key := range []string{"least_step", "table_sets"} {
		text, err := os.ReadFile("../../../bench/testdata/version1/congestion_control." + key + ".json")
		require.NoError(t, err)
		var stored struct {
			Written  json.RawMessage `json:"written"`
			FilledIn json.RawMessage `json:"filled_in"`
		}
		require.NoError(t, json.Unmarshal(text, &stored))
		var want bytes.Buffer
		require.NoError(t, json.Compact(&want, stored.FilledIn))
		assert.Equal(t, want.String(), string(asVersion1(planOf(t, string(stored.Written), 1, "run.seed=1").document)))
	}
}

func TestARunStoredBeforeAFigureExistedIsDoneAgain(t *testing.T) {
	folder, _ := complete(t, planOf(t, "{chip: {ports: 2}, run: {warmup: 0, duration: 5us}}", 2, "chip.vls=1"))
	folder.store.figures = figure.All()
	assert.Empty(t, folder.Missing(), "asking for more of today's figures repeats no run")
	folder.store.figures = append(folder.store.figures, &figure.Figure{Name: "later"})
	assert.Len(t, folder.Missing(), 2)
	_, err := folder.Results("test")
	assert.ErrorContains(t, err, "lacks a figure")
}
