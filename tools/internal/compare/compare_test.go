package compare

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

const light = `
chip: {ports: 6}
traffic: [{name: bulk, load: 0.3, size: 2KiB}]
run: {warmup: 10us, duration: 100us}`

// compareTexts compares scenarios, which are called a, b and so on.
func compareTexts(t *testing.T, seeds int, texts []string, arguments ...string) *Comparison {
	t.Helper()
	var sources []Source
	for i, text := range texts {
		s, err := bench.Parse("test", []byte(text))
		require.NoError(t, err)
		sources = append(sources, Source{fmt.Sprintf("%c.yaml", 'a'+i), s})
	}
	grid, err := vary.ParseGrid(arguments)
	require.NoError(t, err)
	designs, err := Designs(sources, grid)
	require.NoError(t, err)
	c, err := Run(t.Context(), designs, Options{Seeds: seeds, Jobs: 2})
	require.NoError(t, err)
	_, err = json.Marshal(c) // which refuses NaN
	require.NoError(t, err)
	return c
}

func second(t *testing.T, c *Comparison, entry string, f *figure.Figure) *Difference {
	t.Helper()
	x := c.Difference(c.Designs[1], Measure{entry, f})
	require.NotNil(t, x, f.Name)
	return x
}

func TestADesignDoesNotDifferFromItself(t *testing.T) {
	c := compareTexts(t, 3, []string{light, light[:len(light)-1] + ", seed: 77}"})
	require.Greater(t, len(c.Differences), 20)
	for _, x := range c.Differences {
		assert.True(t, x.Mean == 0 && *x.CI95 == 0 && !x.Clear, x.Measure)
	}
	assert.Positive(t, *c.Designs[0].Figures[Measure{"bulk", figure.Latency.Mean}].CI95, "the seeds differ")
	assert.Equal(t, "Against a, b (with the same settings) shows no difference in performance, with the same SRAM and area; some runs are not quite settled.", c.Sentence)
	assert.Contains(t, c.Notes, "b ran on the seeds of a, and not on its own run.seed.")
}

func TestThirtyCyclesShowAsThirtyNanoseconds(t *testing.T) {
	c := compareTexts(t, 3, []string{light}, "chip.pipeline=71,101")
	for _, f := range []*figure.Figure{figure.Latency.Mean, figure.Latency.P50, figure.Latency.P99} {
		x := second(t, c, "bulk", f)
		assert.InDelta(t, 30, x.Mean, 0.5, f.Name)
		assert.Less(t, *x.CI95, 1.5, f.Name)
		assert.True(t, x.Clear, f.Name)
	}
	p99 := Measure{"bulk", figure.Latency.P99}
	assert.Greater(t, *c.Designs[0].Figures[p99].CI95, 5.0, "without pairing the interval would be this wide")
	assert.False(t, second(t, c, "bulk", figure.Throughput).Clear)
	assert.Equal(t, []Setting{{"chip.pipeline", []string{"71", "101"}, []string{"71", "101"}}}, c.Settings)
	assert.Regexp(t, `^Against chip.pipeline=71, pipeline=101 raises p50 latency by (29.9|30.\d)`, c.Sentence)
	for _, d := range c.Designs {
		assert.InDelta(t, d.Figures[p99].Mean, d.Tails["bulk"][50].NS, 0.01, "the curve passes through the table's p99")
	}
}

func TestFilesNameTheSettingsThatDiffer(t *testing.T) {
	with := func(keys string) string { return strings.Replace(light, "ports: 6", "ports: 6, "+keys, 1) }
	c := compareTexts(t, 1, []string{light, with("organisation: crosspoint"), with("organisation: shared-memory")})
	assert.Equal(t, []string{"crossbar", "crosspoint", "shared-memory"}, c.Settings[0].Values)
	assert.Regexp(t, `^Against a, with chip.organisation changed, b needs .* SRAM`, c.Sentence, "the other keys only follow from it")
	c = compareTexts(t, 1, []string{light, with("organisation: tiled, tiles: {row_buffer: 8KiB}")})
	assert.Contains(t, c.Sentence, "b (chip.organisation crossbar → tiled and chip.tiles.row_buffer 8KiB) ")
	c = compareTexts(t, 1, []string{light, with("iterations: 1"), with("pipeline: 80")})
	assert.Regexp(t, `b \(chip.iterations 2 → 1\) .*; c \(chip.pipeline 71 → 80\) `, c.Sentence)
}

func TestAutomaticWindowsAreShared(t *testing.T) {
	// With slow hosts, messages take long to get through, so that design needs a longer window.
	const base = `{chip: {ports: 2}, traffic: [{name: bulk, load: 0.5, size: 256B}], run: {interval: 100ns}`
	texts := []string{base + "}", base + ", host: {latency: 60us}}"}
	own := func(text string) bench.Window {
		s, err := bench.Parse("test", []byte(text))
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		return r.Window
	}
	require.Greater(t, own(texts[1]).LengthNS, own(texts[0]).LengthNS)
	c := compareTexts(t, 2, texts)
	assert.Equal(t, c.Designs[1].Windows, c.Designs[0].Windows)
	assert.True(t, second(t, c, "bulk", figure.Offered).none(), "both meet the same messages")
	assert.InDelta(t, 60_000, second(t, c, "bulk", figure.Latency.Mean).Mean, 0.01)
	assert.Empty(t, c.Notes)
}

func TestGivenWindowsAreKept(t *testing.T) {
	c := compareTexts(t, 2, []string{light}, "run.duration=100us,120us")
	assert.Equal(t, "100us", c.Designs[0].Windows[0].Duration)
	assert.Contains(t, c.Notes[len(c.Notes)-1], "another window")
}

func TestSaturatedDesignComparesInThroughputAlone(t *testing.T) {
	c := compareTexts(t, 3, []string{`
{chip: {ports: 4}, link: {length: 100m, medium: fibre}, traffic: [{name: bulk, from: 0, to: 1, load: 0.5}], run: {warmup: 20us, duration: 4ms}}`},
		"chip.buffer.per_vl=128KiB,16KiB")
	assert.Equal(t, bench.StatusSaturated, c.Designs[1].Status)
	assert.Nil(t, c.Difference(c.Designs[1], Measure{"bulk", figure.Latency.P99}), "it grows with the window")
	assert.Equal(t, "grows", c.Designs[1].Text(Measure{"bulk", figure.Latency.P99}))
	assert.Empty(t, c.Designs[1].Tails)
	assert.Equal(t, Saturated, second(t, c, "bulk", figure.NetworkLatency.Mean).Caveat)
	assert.Contains(t, c.Sentence, "is saturated and lowers throughput by")
	assert.NotContains(t, c.Sentence, "latency")
}

func TestNothingIsClaimedOf(t *testing.T) {
	for want, c := range map[string]*Comparison{
		"is not settled and cannot be compared": compareTexts(t, 2, []string{light}, "run.duration=3us", "chip.pipeline=71,101"),
		"needs more than one seed":              compareTexts(t, 1, []string{light}, "chip.pipeline=71,101"),
		"[{}] deadlocks":                        compareTexts(t, 2, []string{`{chip: {ports: 2}, traffic: [{messages: 200}]}`}, "host.withhold=[],[{}]"),
		"other traffic) cannot be compared":     compareTexts(t, 3, []string{light, `{chip: {ports: 6, pipeline: 101}, traffic: [{name: bulk, load: 0.2, size: 2KiB}], run: {warmup: 10us, duration: 100us}}`}),
		"does not finish":                       compareTexts(t, 2, []string{`{chip: {ports: 4}, collectives: [{size: 4KiB}], run: {warmup: 0us, duration: 3us}}`}, "chip.pipeline=71,4000"),
	} {
		assert.Contains(t, c.Sentence, want)
		assert.NotRegexp(t, "raises|lowers", c.Sentence)
		for _, x := range c.Differences {
			assert.False(t, x.Clear && !needsNoRun(x.Measure.Figure), "%s: %s", want, x.Measure)
		}
	}
}

func TestOtherLinksAreOtherTraffic(t *testing.T) {
	c := compareTexts(t, 3, []string{light}, "link.speed=NDR,HDR")
	assert.Contains(t, c.Sentence, "HDR (other traffic) lowers goodput by")
	assert.NotContains(t, c.Main, Measure{"bulk", figure.Throughput}, "it is a share of another rate")
	assert.Empty(t, second(t, c, "bulk", figure.Goodput).Mark(), "less is offered, so less is not worse")
}

func TestFlowsAndCollectives(t *testing.T) {
	var texts []string
	for _, pipeline := range []int{71, 101} {
		path := filepath.Join(t.TempDir(), "flows.csv") // the same flows, in another file
		require.NoError(t, os.WriteFile(path, []byte("start_us,src,dst,size\n0,0,1,64KiB\n"), 0o600))
		texts = append(texts, fmt.Sprintf(`{chip: {ports: 4, pipeline: %d}, traffic: [{name: f, flows: %q}], host: {adapter: ideal},
  collectives: [{name: job, hosts: 2-3, algorithm: recursive-doubling, size: 64B}]}`, pipeline, path))
	}
	c := compareTexts(t, 2, texts)
	assert.Len(t, c.Settings, 1)
	assert.InDelta(t, 30, second(t, c, "f", figure.FlowCompletion.Mean).Mean, 0.01)
	assert.InDelta(t, 30, second(t, c, "job", figure.CollectiveTime).Mean, 0.01)
	assert.Regexp(t, `^Against a, b \(chip.pipeline 71 → 101\) raises job time by 30.0 ns .* f mean flow completion by 30.0 ns`, c.Sentence)
}

// invented returns a design with a p99 of 1000 ns for each of twenty entries, with noise and a shift.
func invented(random *rand.Rand, shift float64) *Design {
	d := &Design{}
	for range 5 {
		s := &sample{readings: map[Measure]figure.Reading{}}
		for entry := range 20 {
			m := Measure{fmt.Sprint(entry), figure.Latency.P99}
			s.measures, s.readings[m] = append(s.measures, m), figure.Reading{Value: 1000 + shift + 20*random.NormFloat64()}
		}
		d.samples = append(d.samples, s)
	}
	d.mergeFigures()
	return d
}

func TestChanceIsSeldomCalledClear(t *testing.T) {
	const comparisons = 200
	random := rand.New(rand.NewPCG(3, 4))
	var covered, falseAlarms, found int
	for range comparisons {
		first, same, slower := invented(random, 0), invented(random, 0), invented(random, 200)
		alarm := false
		for _, m := range first.samples[0].measures {
			x, _ := subtract(same, first, m, 20)
			alarm = alarm || x.Clear
			x, _ = subtract(slower, first, m, 20)
			if x.Mean-*x.CI95 <= 200 && 200 <= x.Mean+*x.CI95 {
				covered++
			}
			if x.Clear {
				found++
			}
		}
		if alarm {
			falseAlarms++
		}
	}
	assert.InDelta(t, 0.95, float64(covered)/20/comparisons, 0.015)
	assert.Less(t, float64(falseAlarms)/comparisons, 0.09)
	assert.Greater(t, float64(found)/20/comparisons, 0.99)
}

func TestDriftWithFewSeedsMayBeChance(t *testing.T) {
	for drifting, want := range map[int]Trouble{1: NearlySettled, 2: NotSettled} {
		d := invented(rand.New(rand.NewPCG(5, 6)), 0)
		m := d.samples[0].measures[0]
		for _, s := range d.samples[:drifting] {
			s.troubles, s.caveats = map[Trouble]string{NotSettled: "it drifts"}, map[Measure]Trouble{m: NotSettled}
		}
		d.merge([]uint64{1, 2, 3, 4, 5})
		assert.Equal(t, []Trouble{want}, d.Troubles)
		assert.False(t, d.Settled)
		assert.Equal(t, want == NotSettled, d.Figures[m].Caveat == NotSettled)
	}
}

func TestAPacketAtTheWindowsEdgeIsNoDifference(t *testing.T) {
	c := compareTexts(t, 2, []string{`{chip: {ports: 2}, traffic: [{name: bulk, from: 0, to: 1, load: 1}], run: {warmup: 10us, duration: 30us}}`},
		"chip.pipeline=71,81,91,101,111,121,131,141")
	moved := 0
	for _, d := range c.Designs[1:] {
		x := c.Difference(d, Measure{"bulk", figure.Throughput})
		assert.False(t, x.Clear || x.Caveat != "", d.Name)
		if x.Relative > resolution || x.Relative < -resolution {
			moved++
		}
	}
	assert.Positive(t, moved)
	assert.Regexp(t, `^Against chip.pipeline=71, pipeline=141 raises .* by 70.\d ns; none of the other 6 shows a greater gain or loss.$`, c.Sentence)
}

func TestARefusedDesignIsNamed(t *testing.T) {
	s, err := bench.Parse("a.yaml", []byte("chip: {ports: 6, iterations: 3}\ntraffic: [{}]"))
	require.NoError(t, err)
	for argument, want := range map[string]string{
		"chip.read_ports=1,99":             `^design "read_ports=99": chip.read_ports: `,
		"chip.organisation=crossbar,tiled": `^design "tiled": a.yaml:1: chip.iterations: `,
	} {
		grid, err := vary.ParseGrid([]string{argument})
		require.NoError(t, err)
		_, err = Designs([]Source{{"a.yaml", s}}, grid)
		assert.Regexp(t, want, err)
	}
}

func TestAGainAndALossAreSetAgainstEachOther(t *testing.T) {
	const base = `{chip: {ports: 4, pipeline: %d}, links: [{hosts: 0-1, length: %s}], run: {warmup: 10us, duration: 100us},
  traffic: [{name: far, from: 0, to: 1, load: 0.3, size: 1KiB}, {name: near, from: 2, to: 3, load: 0.3, size: 1KiB}]}`
	texts := []string{fmt.Sprintf(base, 71, "30m"), fmt.Sprintf(base, 101, "2m")}
	c := compareTexts(t, 4, texts)
	assert.Regexp(t, `lowers far p50 latency by .* but raises near p50 latency by`, c.Sentence)
	assert.Empty(t, c.Doubts())
	x := second(t, c, "far", figure.Latency.P99)
	x.Clear, *x.CI95 = false, -x.Mean/2
	assert.Contains(t, c.Doubts(), "more --seeds")
	assert.Contains(t, c.noEffect(c.Designs[1]), "4 seeds are too few")
}

func TestADifferenceAmongManyMustBeLargerToBeClear(t *testing.T) {
	m := Measure{"bulk", figure.Latency.P50}
	design := func(values ...float64) *Design {
		d := &Design{}
		for _, v := range values {
			d.samples = append(d.samples, &sample{measures: []Measure{m}, readings: map[Measure]figure.Reading{m: {Value: v}}})
		}
		d.mergeFigures()
		return d
	}
	// The differences have a mean of 3 and a standard error of 0.707, so t is 4.24. With
	// four degrees of freedom, one interval needs 2.78, three need 3.96, and four need 4.31.
	first, other := design(100, 200, 300, 400, 500), design(101, 202, 303, 404, 505)
	for among, want := range map[int]bool{1: true, 3: true, 4: false} {
		x, _ := subtract(other, first, m, among)
		assert.InDelta(t, 2.776*0.7071, *x.CI95, 1e-3)
		assert.Equal(t, want, x.Clear, "among %d", among)
	}
}
