package calibrate_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/testenv"
)

const (
	edr         = "chip: {preset: edr36}"
	hdr         = "chip: {preset: hdr40}"
	mareNostrum = "{link: {width: 2x}, fabric: {hosts: 32}}"

	oneLatency = "# OSU MPI Latency Test\n# Size Latency (us)\n8 2.50\n"
)

func parse(t *testing.T, scenario string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test.yaml", []byte(scenario), sets...)
	require.NoError(t, err)
	return s
}

func run(t *testing.T, scenario string, sets ...string) *bench.Result {
	t.Helper()
	r, err := bench.Run(t.Context(), parse(t, scenario, sets...), bench.Options{})
	require.NoError(t, err)
	return r
}

func logs(text string) []bench.BenchmarkLog {
	return []bench.BenchmarkLog{{Name: "log", Text: strings.NewReader(text)}}
}

func fit(t *testing.T, s *bench.Scenario, log string, o bench.CalibrateOptions) *result.Calibration {
	t.Helper()
	c, err := bench.Calibrate(t.Context(), s, logs(log), o)
	require.NoError(t, err)
	return c
}

func published(t *testing.T, sites ...string) (log string) {
	t.Helper()
	for _, site := range sites {
		data, err := os.ReadFile("testdata/" + site + ".txt")
		require.NoError(t, err)
		log += string(data)
	}
	return log
}

var compareOnly = bench.CalibrateOptions{Keep: []string{"all"}}

// fitted returns the parameters that the logs determined, in nanoseconds, bytes or Gb/s.
func fitted(c *result.Calibration) map[string]float64 { return numbers(c, true) }

func numbers(c *result.Calibration, onlyFitted bool) map[string]float64 {
	values := map[string]float64{}
	for _, p := range c.Parameters {
		if onlyFitted && !p.Fitted {
			continue
		}
		if time, err := quantity.ParseDuration(p.Value); err == nil {
			values[p.Key] = time.Nanoseconds()
		} else if rate, err := quantity.ParseRate(p.Value); err == nil {
			values[p.Key] = rate.Gbps()
		} else if size, _, err := quantity.ParseSize(p.Value); err == nil {
			values[p.Key] = float64(size)
		}
	}
	return values
}

// obvious simulates a point as a user would, which for a bandwidth is a steady stream.
func obvious(t *testing.T, scenario string, c *result.Calibration, s result.FittedSeries, size int64) float64 {
	t.Helper()
	sets := []string{"host.adapter=" + string(c.Adapter)}
	switch s.Benchmark {
	case "osu_latency":
		return run(t, scenario, append(sets, fmt.Sprintf("traffic=[{pattern: ping-pong, from: 0, to: 1, size: %d, messages: 2}]", size))...).Traffic[0].RoundTrip.Mean / 2
	case "osu_allreduce":
		return run(t, scenario, append(sets, fmt.Sprintf("collectives=[{algorithm: recursive-doubling, size: %d, data: none}]", size))...).Collectives[0].TimeNS
	case "osu_alltoall":
		return run(t, scenario, append(sets, fmt.Sprintf("collectives=[{op: alltoall, size: %d, data: none}]", 32*size))...).Collectives[0].TimeNS
	case "ib_write_bw":
		sets = append(sets, "host.software=verbs")
	}
	traffic := fmt.Sprintf("traffic=[{pattern: shift, from: 0, to: 1, load: 1, size: %d}]", size)
	return run(t, scenario, append(sets, traffic, "run={warmup: 200us, duration: 1ms}")...).Traffic[0].GoodputGbps
}

var presets = []struct {
	name, scenario string
	sites          []string
}{{"edr", edr, []string{"alaska"}}, {"hdr", hdr, []string{"hbv3", "aks"}}, {"ndr", mareNostrum, []string{"marenostrum"}}}

func TestEachPresetIsItsFit(t *testing.T) {
	tolerance := map[string]float64{"osu_latency": 0.06, "osu_bw": 0.08, "ib_write_bw": 0.08, "osu_allreduce": 0.2, "osu_alltoall": 0.2}
	for _, p := range presets {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			s, log := parse(t, p.scenario, "host.adapter="+p.name), published(t, p.sites...)
			preset := fit(t, s, log, compareOnly)
			for _, series := range preset.Series {
				var miss float64
				for _, point := range series.Points {
					miss += math.Abs(obvious(t, p.scenario, preset, series, int64(point.Size))/point.Measured-1) / float64(len(series.Points))
				}
				t.Logf("%s: %.1f%% as the benchmark runs, %.1f%% as a user would run it", series.Benchmark, 100*series.MeanError, 100*miss)
				assert.Less(t, max(series.MeanError, miss), tolerance[series.Benchmark], series.Benchmark)
			}
			if p.name != "ndr" && !testenv.Full() {
				return
			}
			again := fit(t, s, log, bench.CalibrateOptions{})
			assert.InDelta(t, again.MeanError, preset.MeanError, 0.002)
			for key, value := range fitted(again) {
				// osu_bw gives the sum of mpi_post and complete far more exactly than either.
				assert.InEpsilon(t, numbers(preset, false)[key], value, 0.2, key)
			}
		})
	}
}

func TestThePageGivesThePresets(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/adapters.md")
	require.NoError(t, err)
	rows := map[string]string{}
	for _, p := range presets {
		for _, parameter := range fit(t, parse(t, hdr, "host.adapter="+p.name), oneLatency, compareOnly).Parameters {
			rows[parameter.Key] += regexp.QuoteMeta(parameter.Value) + `\([pfa]\)\|`
		}
	}
	compact := strings.NewReplacer(" ", "", "µ", "u").Replace(string(page))
	for key, row := range rows {
		assert.True(t, regexp.MustCompile("`"+key+"`\\|"+row).MatchString(compact), "%s is %s", key, row)
	}
}

func TestNDRUnderVerbsIsNearConnectX7(t *testing.T) {
	r := run(t, "{host: {adapter: ndr}, traffic: [{pattern: ping-pong, from: 0, to: 1, op: send, size: 2, messages: 4}]}")
	assert.InEpsilon(t, 1270, r.Traffic[0].RoundTrip.Mean/2-r.HopLatency.Mean, 0.03, "back to back")
}

// The log is made by simulating an adapter far from every preset.
func TestAFitFindsTheAdapterThatMadeTheLog(t *testing.T) {
	const adapter = "host.adapter={preset: hdr, post: 600ns, latency: 1100ns, inline: 32, fetch: 1500ns, fragment_rate: 16Gb/s, pcie: 105Gb/s}"
	latency, bandwidth := "Send Latency Test\n#bytes #iterations t_typical[usec]\n", "Send BW Test\n#bytes #iterations BW average[Gb/sec]\n"
	for size := 8; size <= 256<<10; size *= 2 {
		traffic := fmt.Sprintf("traffic=[{name: t, pattern: ping-pong, from: 0, to: 1, op: send, size: %d}]", size)
		sets := []string{adapter, traffic, "run={warmup: 100us, duration: 500us}"}
		latency += fmt.Sprintf("%d 1000 %.2f\n", size, run(t, hdr, sets...).Traffic[0].RoundTrip.Mean/2000)
		bandwidth += fmt.Sprintf("%d 1000 %.4f\n", size, run(t, hdr, append(sets, "traffic.t.pattern=shift")...).Traffic[0].GoodputGbps)
	}
	c := fit(t, parse(t, hdr), latency+bandwidth, bench.CalibrateOptions{})
	assert.Less(t, c.MeanError, 0.01)
	want := map[string]float64{"post": 600, "latency": 1100, "inline": 32, "fetch": 1500, "fragment": 4096, "fragment_rate": 16, "pcie": 105}
	assert.Len(t, fitted(c), len(want))
	for key, value := range want {
		assert.InEpsilon(t, value, fitted(c)[key], 0.03, key)
	}
	assert.Contains(t, string(c.Adapter), `"software":"verbs"`)
	assert.Contains(t, c.Warnings[0], "pcie takes the blame")
}

func TestOneRowChangesOneParameter(t *testing.T) {
	for log, want := range map[string]string{
		oneLatency: "latency",
		"RDMA_Write BW Test\n#bytes #iterations BW average[Gb/sec]\n65536 9 120.0\n": "pcie",
		"RDMA_Write BW Test\n#bytes #iterations BW average[Gb/sec]\n64 9 5.00\n":     "post",
		"RDMA_Read Latency Test\n#bytes #iterations t_typical[usec]\n2 9 4.00\n":     "latency",
	} {
		c := fit(t, parse(t, hdr), log, bench.CalibrateOptions{})
		assert.Less(t, c.MeanError, 0.02, log)
		assert.Len(t, fitted(c), 1, log)
		assert.Contains(t, fitted(c), want, log)
	}
}

const allreduce = "# OSU MPI Allreduce Latency Test\n# Size Avg Latency(us)\n1 20.00\n8 20.00\n4096 36.00\n65536 90.00\n"

func TestCollectivesChangeNothingThatTheVerbsPay(t *testing.T) {
	c := fit(t, parse(t, hdr), allreduce, bench.CalibrateOptions{Ranks: "0-7"})
	assert.Less(t, c.MeanError, fit(t, parse(t, hdr), allreduce, bench.CalibrateOptions{Ranks: "0-7", Keep: compareOnly.Keep}).MeanError/4)
	assert.Subset(t, []string{"mpi_post", "eager", "copy", "reduce.mpi", "collective_start"}, slices.Collect(maps.Keys(fitted(c))))
}

func TestTheHostsComeFromTheOptionsOrTheScenario(t *testing.T) {
	s := parse(t, hdr, "collectives=[{hosts: 4-7, algorithm: ring}]", "traffic=[{load: 1}]", "run.duration=1us", "links=[{hosts: 9, length: 100m, medium: fibre}]")
	series := fit(t, s, allreduce, compareOnly).Series[0]
	assert.Equal(t, []int{4, 5, 6, 7}, series.Hosts)
	assert.Equal(t, "ring", series.Algorithm)
	alone := run(t, hdr, "host={adapter: hdr, software: mpi}", "collectives=[{hosts: 4-7, algorithm: ring, size: 4096}]")
	assert.InEpsilon(t, alone.Collectives[0].TimeNS, series.Points[2].Simulated, 0.001, "the scenario's traffic does not run")

	series = fit(t, s, allreduce, bench.CalibrateOptions{Keep: []string{"all"}, Ranks: "0-2", Algorithm: "sharp"}).Series[0]
	assert.Equal(t, []int{0, 1, 2}, series.Hosts)
	assert.Equal(t, "sharp", series.Algorithm)

	latency := func(pair string) float64 {
		o := bench.CalibrateOptions{Keep: []string{"all"}, Pair: pair}
		return fit(t, s, oneLatency, o).Series[0].Points[0].Simulated
	}
	assert.InDelta(t, 500, latency("0,9")-latency(""), 10, "100 m of fibre")
}

// Without complete, nothing hides the wait for the answer: each window takes 64 posts, and the way there and back.
func TestOSUBandwidthWaitsAfterEachWindow(t *testing.T) {
	s := parse(t, hdr, "host.adapter={post: 100ns, latency: 1us}")
	c := fit(t, s, "# OSU MPI Bandwidth Test\n# Size Bandwidth (MB/s)\n8 40.00\n# OSU MPI Bi-Directional Bandwidth Test\n# Size Bandwidth (MB/s)\n8 40.00\n", compareOnly)
	const oneWay = 2*1000 + 225
	assert.InEpsilon(t, 64*8*8/(65*100+2.0*oneWay), c.Series[0].Points[0].Simulated, 0.005)
	assert.InEpsilon(t, 2*64*8*8/(64*100+1.0*oneWay), c.Series[1].Points[0].Simulated, 0.005)
	assert.InDelta(t, c.Series[0].MeanError, c.MeanError, 1e-9, "osu_bibw is only compared")
}

func TestAnInterruptedFitGivesNoFigures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := bench.Calibrate(ctx, parse(t, edr), logs(published(t, "alaska")), bench.CalibrateOptions{Progress: func(float64) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}
