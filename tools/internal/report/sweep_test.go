package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

type estimates = map[*figure.Figure]*figure.Estimate

// invented returns results with made-up figures: throughput rises with the first key until its third value.
func invented(t *testing.T, entry string, arguments ...string) *sweep.Results {
	t.Helper()
	grid, err := vary.ParseGrid(arguments)
	require.NoError(t, err)
	r := &sweep.Results{Title: entry, Scenario: []byte("{}"), Seeds: 3, Axes: grid}
	for _, values := range grid.Points() {
		r.Rows = append(r.Rows, sweep.Row{Values: values})
	}
	interval := 0.05
	for i := range r.Rows {
		step, row := 1+i*len(r.Axes[0].Values)/len(r.Rows), &r.Rows[i]
		row.Status, row.Settled, row.SRAMBytes = bench.StatusOK, true, units.Bytes(step)*units.MiB
		row.Traffic = []sweep.Entry{{Name: entry, Figures: estimates{
			figure.Throughput: {Mean: min(float64(step)/3, 1), CI95: &interval}, figure.Latency.P99: {Mean: 300 + 5000/float64(step)},
			figure.MinThroughput: {}, figure.DeliveredShare: {}, figure.Goodput: {}, figure.Latency.P50: {},
		}}}
	}
	return r
}

func pageOf(t *testing.T, r *sweep.Results) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, Sweep(&page, r))
	requireFinite(t, page.String())
	return page.String()
}

func TestPlotsFollowFromKeys(t *testing.T) {
	for argument, want := range map[string][]string{
		"chip.buffer.per_vl=8KiB..128KiB:x2": {"Throughput against buffer", ">knee<", `#2f7ed8">32 KiB<`, "Pareto front", `class="interval"`},
		"traffic.load=0.1..0.9:0.2":          {"p99 latency against load", "share of link rate (%)"},
		"traffic.size=64B..4KiB:x4":          {"Throughput against message size", "Goodput (Gb/s)"},
		"link.length=1m,10m":                 {"link.length (m)"},
		"chip.allocator=islip,pim":           {"Throughput against chip.allocator", ">pim</text>"},
		"chip.pipeline=0":                    {"1 point: 1 ok", "<circle"},
	} {
		page := pageOf(t, invented(t, "bulk", argument))
		for _, text := range want {
			assert.Contains(t, page, text, argument)
		}
	}
}

func TestAlarmingPointsAreMarked(t *testing.T) {
	r := invented(t, "bulk", "traffic.load=0.1..0.4:0.1")
	r.Rows[1].Settled, r.Rows[2].Status = false, bench.StatusSaturated
	r.Rows[3] = sweep.Row{Values: r.Rows[3].Values, Status: sweep.StatusInvalid, Note: "no such load"}
	page := pageOf(t, r)
	for _, text := range []string{"1 ok, 1 not settled, 1 saturated, 1 invalid", "no such load", `"unsettled"`, `"saturated"`, `"failed"`} {
		assert.Contains(t, page, text)
	}
	r.Rows = r.Rows[3:]
	assert.Contains(t, pageOf(t, r), "no such load")
}

func TestClosedFormIsThatOfTheEntrysLink(t *testing.T) {
	base, err := bench.Parse("test", []byte(`{chip: {ports: 4}, links: [{hosts: 0, length: 100m, medium: fibre}],
  traffic: [{name: far, from: 0, to: 1}, {name: near, from: 2, to: 3}]}`))
	require.NoError(t, err)
	for entry, want := range map[string]string{"far": "65 KiB", "near": "16.2 KiB"} {
		r := invented(t, entry, "chip.buffer.per_vl=8KiB..128KiB:x2")
		for i := range r.Rows {
			r.Rows[i].Scenario, err = base.With(r.Axes.Sets(r.Rows[i].Values)...)
			require.NoError(t, err)
		}
		rule := regexp.MustCompile(`stroke="#\w+" stroke-dasharray[^>]*><text[^>]*>([^<]*)`).FindStringSubmatch(pageOf(t, r))
		require.NotNil(t, rule)
		assert.Equal(t, want, rule[1])
	}
}

func TestLargeSweepMakesASmallPage(t *testing.T) {
	page := pageOf(t, invented(t, "bulk", "chip.buffer.per_vl=8KiB..107KiB:1KiB", "traffic.load=0.01..1:0.01"))
	assert.Less(t, len(page), 3<<20)
	assert.Contains(t, page, "The first 2,000 of 10,000 points")
	assert.Contains(t, page, "Only 8 of the 100 combinations")
}

func TestStraightRiseHasNoKnee(t *testing.T) {
	var points []chart.Point
	for x := range 500 {
		points = append(points, chart.Point{X: float64(x), Y: float64(x)})
	}
	_, found := knee(points)
	assert.False(t, found)
}

func TestProbeBesideSaturatedBulkIsNotMarked(t *testing.T) {
	row := &sweep.Row{Status: bench.StatusSaturated, Settled: true, Traffic: []sweep.Entry{
		{Name: "bulk", Figures: estimates{figure.Throughput: {}, figure.DeliveredShare: {Mean: 0.5}}},
		{Name: "probe", Figures: estimates{figure.Throughput: {}, figure.DeliveredShare: {Mean: 1}}},
	}}
	for entry, want := range map[string]chart.Mark{"bulk": chart.Saturated, "probe": chart.Dot} {
		p, _ := point(0, row, entry, figure.Throughput)
		assert.Equal(t, want, p.Mark, entry)
	}
}

func TestWidestCrossbarIsNotFree(t *testing.T) {
	r := invented(t, "bulk", "chip.datapath=64B,128B,256B,512B")
	for i, p99 := range []float64{900, 500, 400, 399} {
		row := &r.Rows[i]
		row.SRAMBytes, row.Traffic[0].Figures[figure.Latency.P99].Mean = units.MiB, p99
		row.Run = &sweep.Entry{Name: "run", Figures: estimates{figure.Area: {Mean: float64(100 + i*i*i)}, figure.Power: {Mean: float64(150 + i)}}}
	}
	drawn := map[string]picture{}
	for _, p := range fronts(r) {
		drawn[p.Title] = p
	}
	assert.Contains(t, drawn, "p99 latency against power")
	assert.NotContains(t, drawn, "p99 latency against SRAM")
	area := drawn["p99 latency against area"]
	require.NotNil(t, area.Table)
	assert.Equal(t, [][]string{{"64B", "900 ns", "100.00 mm²"}, {"128B", "500 ns", "101.00 mm²"}, {"256B", "400 ns", "108.00 mm²"}}, area.Table.Rows)
	for label, want := range map[string]bool{"64B": true, "128B": true, "256B": true, "512B": false} {
		assert.Equal(t, want, strings.Contains(string(area.SVG), ">"+label+"</text>"), label)
	}

	assert.NotContains(t, area.Caption, "may change")
	for i := range r.Rows {
		r.Rows[i].Settled = false
	}
	assert.Contains(t, fronts(r)[0].Caption, "may change with a longer run")
}

func TestFront(t *testing.T) {
	var all []contender
	for _, p := range []chart.Point{
		{X: 4, Y: 3}, {X: 1, Y: 9}, {X: 1, Y: 8}, {X: 2, Y: 7.999}, {X: 3, Y: 1, Mark: chart.Saturated}, {X: 5, Y: 4}, {X: 6, Y: 10},
	} {
		all = append(all, contender{Point: p})
	}
	assert.Equal(t, []contender{all[2], all[0]}, front(all, figure.Lower, chart.Dot))
	assert.Equal(t, []contender{all[1], all[6]}, front(all, figure.Higher, chart.Dot))
	all[6].Error = 1.5
	assert.Len(t, front(all, figure.Higher, chart.Dot), 2, "the cheaper design is saturated")
	all[1].carries = true
	assert.Equal(t, []contender{all[1]}, front(all, figure.Higher, chart.Dot), "its gain may be chance")
}
