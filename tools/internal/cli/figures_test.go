package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

// These rows are all that is written for three more figures, one of each scope.
var _ = []*figure.Figure{
	figure.Add(figure.Figure{
		Name: "packets", Title: "Packets delivered", Help: "Packets that arrived.", Unit: figure.Count, Better: figure.Higher,
		Source: figure.OfTraffic(func(t *bench.TrafficResult) figure.Reading { return figure.Reading{Value: float64(t.Packets)} }),
	}),
	figure.Add(figure.Figure{
		Name: "sent_bytes", Title: "Bytes sent", Help: "What the hosts sent.", Unit: figure.Bytes, Better: figure.Lower,
		Source: figure.OfCollective(func(c *bench.CollectiveResult) figure.Reading { return figure.Reading{Value: float64(c.SentBytes)} }),
	}),
	figure.Add(figure.Figure{
		Name: "wait_ns.busy_wire", Title: "Wait for the wire", Help: "Per packet.", Unit: figure.Nanoseconds, Better: figure.Lower,
		Source: figure.OfRun(func(r *bench.Result) figure.Reading { return figure.Reading{Value: r.Wait.BusyWire} }),
	}),
}

// everyKind has an entry for every figure. Its buffer is the one size that the search will try.
const everyKind = `
chip: {ports: 8, buffer: {per_vl: 4160B}}
traffic:
  - {name: bulk, pattern: incast, from: 0-2, to: 3, load: 0.05}
  - {name: ping, pattern: ping-pong, from: 0, to: 3, size: 64B}
  - {name: files, flows: flows.csv}
collectives: [{name: grad, hosts: 4-7, size: 16KiB}]
workloads: [{name: step, hosts: 4-5, llm: {layers: 1, hidden: 64, sequence: 64, data: 2}}]
run: {warmup: 0us, duration: 60us}`

// entryWith returns the entry of everyKind that has a figure.
func entryWith(f *figure.Figure) string {
	switch f.Distribution {
	case figure.RoundTrip:
		return "ping"
	case figure.FlowCompletion:
		return "files"
	}
	return map[figure.Scope]string{figure.Traffic: "bulk", figure.Collective: "grad", figure.Workload: "step", figure.Run: "run"}[f.Scope]
}

func ibchip(t *testing.T, status int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	require.Equal(t, status, execute(root, args), "%s: %s", args[0], &stderr)
	return stdout.String()
}

// at follows keys into a JSON document. In a list, a key is the name of an item.
func at(t *testing.T, document []byte, keys ...string) float64 {
	t.Helper()
	for _, key := range keys {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if json.Unmarshal(document, &object) == nil {
			document = object[key]
			continue
		}
		require.NoError(t, json.Unmarshal(document, &list), keys)
		document = list[slices.IndexFunc(list, func(item json.RawMessage) bool {
			return key == "0" || strings.Contains(string(item), `"name": "`+key+`"`)
		})]
	}
	value, err := strconv.ParseFloat(string(document), 64)
	require.NoError(t, err, keys)
	return value
}

func TestEveryFigureWorksEverywhere(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("s.yaml", []byte(everyKind), 0o666))
	require.NoError(t, os.WriteFile("flows.csv", []byte("start_us,src,dst,size\n0,1,0,64KiB\n1,2,0,64\n2,2,1,9000\n"), 0o666))
	file := func(path string) []byte {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return content
	}
	result := []byte(ibchip(t, 0, "run", "s.yaml", "--json"))
	sweep := []string{"sweep", "s.yaml", "--vary=chip.buffer.per_vl=4160B,8320B", "--out=out"}
	ibchip(t, 0, sweep...)
	usual := string(file("out/results.csv"))

	size := []string{"size", "s.yaml", "--json", "--seeds=1", "--max=4160B"}
	figures := slices.DeleteFunc(figure.All(), func(f *figure.Figure) bool { return ofCores[f] != "" })
	for _, f := range figures {
		sweep, size = append(sweep, "--figure="+f.Name), append(size, fmt.Sprintf("--target=%s.%s>=0", entryWith(f), f.Name))
	}
	table, page := ibchip(t, 0, sweep...), html.UnescapeString(string(file("out/report.html")))
	records, err := csv.NewReader(strings.NewReader(string(file("out/results.csv")))).ReadAll()
	require.NoError(t, err)
	var answer struct {
		Runs []struct{ Values []sizing.Value }
	}
	size = append(size, "--target=sram_bytes<=1B") // with no answer to confirm, the search runs only the scenario's seed
	require.NoError(t, json.Unmarshal([]byte(ibchip(t, exitFailed, size...)), &answer))

	for i, f := range figures {
		t.Run(f.Name, func(t *testing.T) {
			// The result's own key says what the figure must be.
			entry, keys := []string{string(f.Scope), entryWith(f)}, strings.Split(f.Name, ".")
			inResult, inRow := slices.Concat(entry, keys), slices.Concat(entry, keys)
			if f.Distribution == figure.FlowCompletion {
				inResult = slices.Concat(entry, []string{"flows"}, keys)
			} else if f.Scope == figure.Run {
				inResult, inRow = keys, []string{"run", f.Name}
			}
			if f.Under != "" {
				inResult = slices.Concat([]string{f.Under}, keys)
			}
			want := at(t, result, inResult...)

			name := entryWith(f) + "." + f.Name
			assert.Equal(t, !f.OnRequest, strings.Contains(usual, ","+name+","), "a sweep's usual columns")
			require.Subset(t, records[0], []string{name, name + "_ci95"})
			assert.Equal(t, strconv.FormatFloat(want, 'g', 10, 64), records[1][slices.Index(records[0], name)], "results.csv")
			assert.Equal(t, want, at(t, file("out/results.json"), slices.Concat([]string{"rows", "0"}, inRow, []string{"mean"})...), "results.json")
			for _, shown := range []string{table, page} {
				assert.True(t, strings.Contains(shown, f.Title) && strings.Contains(shown, f.Unit.Format(want)), "the tables")
			}
			assert.True(t, strings.Contains(page, "<h3>"+f.Title+" against buffer") && strings.Contains(page, "<figcaption>"+f.Help), "its plot")

			assert.Equal(t, sizing.Value{Entry: entryWith(f), Worst: want, Best: want, Met: true}, answer.Runs[0].Values[i], "size")

			assert.Contains(t, ibchip(t, 0, "__complete", "size", "--target", f.Name), f.Name+"\t"+f.Help)
			assert.Contains(t, ibchip(t, 0, "__complete", "sweep", "--figure", f.Name), f.Name+"\t"+f.Help)
			_, err := figure.Named("x" + f.Name)
			assert.ErrorContains(t, err, "did you mean "+f.Name+"?")
		})
	}
}

// ofCores gives the organisation that has each of the figures which a crossbar lacks.
var ofCores = map[*figure.Figure]string{
	figure.RowPeak: "tiled", figure.ColumnPeak: "tiled", figure.RowBlocking: "tiled", figure.CrosspointPeak: "crosspoint",
	figure.MemoryPeak: "shared-memory", figure.BankUtilization: "shared-memory",
}

func TestFiguresOfTheCoresReachASweep(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("s.yaml", []byte("{chip: {ports: 4}, traffic: [{load: 0.9}], run: {warmup: 0us, duration: 20us}}"), 0o666))
	for f, organisation := range ofCores {
		set := "chip.organisation=" + organisation
		var r bench.Result
		require.NoError(t, json.Unmarshal([]byte(ibchip(t, 0, "run", "s.yaml", "--json", "--set", set)), &r))
		want := f.Read(&r)[0].Value
		assert.Positive(t, want, f.Name)
		assert.Contains(t, ibchip(t, 0, "sweep", "s.yaml", "--vary", set, "--figure", f.Name, "--out", f.Name), f.Unit.Format(want), f.Name)
		rows, err := os.ReadFile(f.Name + "/results.json")
		require.NoError(t, err)
		assert.Equal(t, want, at(t, rows, "rows", "0", "run", f.Name, "mean"), f.Name)
	}
}
