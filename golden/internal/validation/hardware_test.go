package validation

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/text"
)

const (
	otherHosts      reason = "Other hosts"
	receiving       reason = "Receiving"
	reads           reason = "Reads"
	unknownSoftware reason = "Unknown software"
)

// site is a machine with a log of its benchmarks.
type site struct{ name, log, scenario, algorithm string }

const (
	presetLogs = "../../../bench/internal/calibrate/testdata/"
	oneEDR     = "chip: {preset: edr36}"
	oneHDR     = "chip: {preset: hdr40}"
	edrTree    = "{chip: {preset: edr36}, fabric: {topology: fat-tree, levels: 2, hosts: %d}}"
)

var (
	alaska         = site{name: "AlaSKA", log: presetLogs + "alaska.txt", scenario: oneEDR}
	alaskaBothWays = site{name: "AlaSKA", log: "testdata/alaska-both-ways.txt", scenario: oneEDR}
	csd3           = site{name: "CSD3", log: "testdata/csd3.txt", scenario: "{chip: {preset: hdr40}, link: {width: 2x}}"}
	hbv3           = site{name: "HBv3", log: presetLogs + "hbv3.txt", scenario: oneHDR}
	azureFlux      = site{name: "Azure, under Flux", log: "testdata/azure-flux.txt", scenario: oneHDR}
	aks            = site{name: "AKS", log: presetLogs + "aks.txt", scenario: oneHDR}
	aksReads       = site{name: "AKS", log: "testdata/aks-reads.txt", scenario: oneHDR}
	gpuHosts       = site{name: "GPU hosts", log: "testdata/gpu-hosts.txt", scenario: oneHDR}
	mareNostrum    = site{name: "MareNostrum", log: presetLogs + "marenostrum.txt", scenario: "{link: {width: 2x}, fabric: {hosts: 32}}"}
	ndrPair        = site{name: "NDR pair", log: "testdata/ndr-pair.txt", scenario: "{}"}
	nrel           = site{name: "NREL", log: "testdata/nrel.txt", scenario: fmt.Sprintf(edrTree, 64)}
	grahamSoftware = site{name: "Graham, in software", log: "testdata/graham-software.txt", scenario: fmt.Sprintf(edrTree, 128)}
	grahamSharp    = site{name: "Graham, on the switch", log: "testdata/graham-sharp.txt", scenario: fmt.Sprintf(edrTree, 128), algorithm: "sharp-llt"}
)

// series is one benchmark of a site. Like a row, it gets a reason if it misses, and never a wider tolerance.
type series struct {
	site
	test    string
	preset  string
	fitTo   []string // the site's tests to which the preset is first fitted
	miss    reason
	sampled bool
}

var (
	pointToPoint = []string{"osu_latency", "osu_bw"}

	predicted = []series{
		{site: gpuHosts, test: "ib_write_lat", preset: "hdr", sampled: true},
		{site: azureFlux, test: "osu_latency", preset: "hdr"},
		{site: csd3, test: "osu_latency", preset: "hdr", miss: otherHosts, sampled: true},
		{site: csd3, test: "osu_bw", preset: "hdr", miss: otherHosts},
		{site: alaskaBothWays, test: "osu_bibw", preset: "edr", miss: receiving},
		{site: aksReads, test: "ib_read_lat", preset: "hdr", miss: reads, sampled: true},
		{site: aksReads, test: "ib_read_bw", preset: "hdr"},
		{site: ndrPair, test: "ib_write_bw", preset: "ndr", sampled: true},
		{site: ndrPair, test: "ib_send_bw", preset: "ndr"},
		{site: ndrPair, test: "ib_read_bw", preset: "ndr", miss: reads},
		{site: mareNostrum, test: "osu_alltoall", preset: "hdr", fitTo: []string{"osu_allreduce"}},
		{site: nrel, test: "osu_alltoall", preset: "edr", miss: unknownSoftware},
		{site: grahamSoftware, test: "osu_allreduce", preset: "edr", miss: unknownSoftware, sampled: true},
		{site: grahamSharp, test: "osu_allreduce", preset: "edr", miss: unknownSoftware, sampled: true},
	}
	fitted = []series{
		{site: alaska, test: "osu_latency", preset: "edr", sampled: true},
		{site: alaska, test: "osu_bw", preset: "edr"},
		{site: hbv3, test: "osu_latency", preset: "hdr"},
		{site: hbv3, test: "osu_bw", preset: "hdr"},
		{site: aks, test: "ib_write_bw", preset: "hdr", sampled: true},
		{site: mareNostrum, test: "osu_alltoall", preset: "ndr"},
		{site: mareNostrum, test: "osu_allreduce", preset: "ndr"},
		{site: gpuHosts, test: "ib_write_lat", preset: "hdr", fitTo: []string{"ib_write_lat"}},
		{site: csd3, test: "osu_latency", preset: "hdr", fitTo: pointToPoint},
		{site: csd3, test: "osu_bw", preset: "hdr", fitTo: pointToPoint},
	}
)

// tolerance is in percent.
func (s series) tolerance() float64 {
	switch {
	case strings.Contains(s.test, "_lat"):
		return 6
	case strings.HasSuffix(s.test, "bw"):
		return 8
	}
	return 20
}

// titles tells the runs in a site's log apart.
var titles = map[string]string{
	"osu_latency": "MPI Latency", "osu_bw": "MPI Bandwidth", "osu_bibw": "Bi-Directional", "osu_allreduce": "Allreduce", "osu_alltoall": "All-to-All",
	"ib_write_lat": "Write Latency", "ib_read_lat": "Read Latency", "ib_write_bw": "Write BW", "ib_send_bw": "Send BW", "ib_read_bw": "Read BW",
}

// calibrate runs the command on some of the site's tests.
func (s site) calibrate(t *testing.T, adapter string, tests []string, keep ...string) *result.Calibration {
	t.Helper()
	var log strings.Builder
	wanted := false
	for line := range strings.Lines(read(t, s.log)) {
		if strings.Contains(line, " Test") {
			wanted = slices.ContainsFunc(tests, func(test string) bool { return strings.Contains(line, titles[test]) })
		}
		if wanted {
			log.WriteString(line)
		}
	}
	scenario, err := bench.Parse(s.name, []byte(s.scenario), "host.adapter="+adapter)
	require.NoError(t, err)
	logs := []bench.BenchmarkLog{{Name: s.log, Text: strings.NewReader(log.String())}}
	c, err := bench.Calibrate(t.Context(), scenario, logs, bench.CalibrateOptions{Algorithm: s.algorithm, Keep: keep})
	require.NoError(t, err)
	require.Len(t, c.Series, len(tests))
	return c
}

// start is the part of the series' line that needs no simulation.
func (s series) start() string {
	adapter := "`" + s.preset + "`"
	if s.fitTo != nil {
		adapter += ", fitted to `" + strings.Join(s.fitTo, "` and `") + "`"
	}
	return fmt.Sprintf("| %s | `%s` | %s | ", s.name, s.test, adapter)
}

func (s series) end(meanError float64) string {
	return fmt.Sprintf(" | %g%% | %s |", s.tolerance(), verdict(meanError <= s.tolerance(), s.miss))
}

func (s series) measure(t *testing.T) string {
	adapter := s.preset
	if s.fitTo != nil {
		adapter = string(s.calibrate(t, adapter, s.fitTo).Adapter)
	}
	got := s.calibrate(t, adapter, []string{s.test}, "all").Series[0]
	worst := slices.MaxFunc(got.Points, func(a, b result.FittedPoint) int { return cmp.Compare(math.Abs(a.Error), math.Abs(b.Error)) })
	mean := math.Round(1000*got.MeanError) / 10
	return s.start() + fmt.Sprintf("%d | %.1f%% | %+.0f%% at %s", len(got.Points), mean, 100*worst.Error, text.Size(worst.Size)) + s.end(mean)
}

var meanErrorCell = regexp.MustCompile(`\| ([\d.]+)% \|`)

func TestHardware(t *testing.T) {
	for _, kind := range []struct {
		heading, claim string
		series         []series
	}{{"Predicted", "series that no fit has seen", predicted}, {"Fitted", "fitted series", fitted}} {
		tb := table{heading: "| " + kind.heading + " | Test | Adapter | Sizes | Mean error | Worst | Tolerance | Verdict |"}
		page := read(t, pagePath)
		if *update {
			lines := []string{tb.heading, "|---|---|---|--:|--:|--:|--:|---|"}
			for _, s := range kind.series {
				lines = append(lines, s.measure(t))
			}
			page = strings.Replace(page, tb.shownIn(t, page), strings.Join(lines, "\n"), 1)
			require.NoError(t, os.WriteFile(pagePath, []byte(page), 0o644))
		}
		lines, agreeing := strings.Split(tb.shownIn(t, page), "\n")[2:], 0
		require.Len(t, lines, len(kind.series), remedy)
		for i, s := range kind.series {
			s.check(t, page, lines[i])
			if s.miss == "" {
				agreeing++
			}
		}
		for _, path := range []string{pagePath, readmePath} {
			assertSays(t, path, fmt.Sprintf("%d of %d %s", agreeing, len(kind.series), kind.claim))
		}
	}
}

func (s series) check(t *testing.T, page, line string) {
	cell := meanErrorCell.FindStringSubmatch(line)
	require.NotNil(t, cell, line)
	mean, err := strconv.ParseFloat(cell[1], 64)
	require.NoError(t, err, line)
	assert.True(t, strings.HasPrefix(line, s.start()) && strings.HasSuffix(line, s.end(mean)), "%s; %s", line, remedy)
	assert.Equal(t, s.miss == "", mean <= s.tolerance(), "a miss needs a reason, and only a miss: %s", line)
	if s.miss != "" {
		assert.Equal(t, 1, strings.Count(page, "\n### "+string(s.miss)+"\n"), "sections that explain %q", s.miss)
	}
	if !*update && (s.sampled || testenv.Full()) {
		assert.Equal(t, line, s.measure(t), remedy)
	}
}
