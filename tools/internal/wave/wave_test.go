package wave

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

const busy = `
chip: {ports: 70, vls: 2}
host: {buffer: 16KiB, drain: 300Gb/s}
traffic:
  - {from: 0-3, to: "0-3,69", load: 0.5, size: {100B: 3, 4KiB: 1}}
  - {from: "1-3,69", to: 0, load: 0.2, sl: 1}
run: {warmup: 2us, duration: 20us}`

func record(t *testing.T, scenario, ports string, o Options) ([]byte, *bench.Result, Summary) {
	t.Helper()
	s, err := bench.Parse("wave.yaml", []byte(scenario))
	require.NoError(t, err)
	o.Ports, err = selection.Ports(s.Network(), ports)
	require.NoError(t, err)
	var dump bytes.Buffer
	r := New(&dump, s.Network(), o)
	result, err := bench.Run(context.Background(), s, bench.Options{Probe: r})
	require.NoError(t, err)
	summary, err := r.Close(result.Cycles)
	require.NoError(t, err)
	return dump.Bytes(), result, summary
}

func window(from, until units.Duration) Options {
	return Options{Selection: selection.Selection{From: from, Until: until}}
}

type step struct {
	at    int64
	value string // in hexadecimal
}

// parse returns the changes of each signal by its dotted path, and the last time.
func parse(t *testing.T, dump []byte) (map[string][]step, int64) {
	t.Helper()
	var path []string
	names, steps, now := map[string]string{}, map[string][]step{}, int64(-1)
	add := func(bits, code string) {
		value, ok := new(big.Int).SetString(bits, 2)
		require.True(t, ok, bits)
		steps[names[code]] = append(steps[names[code]], step{now, value.Text(16)})
	}
	for line := range strings.Lines(string(dump)) {
		switch f := strings.Fields(line); {
		case len(f) == 0:
		case f[0] == "$scope":
			path = append(path, f[2])
		case f[0] == "$upscope":
			path = path[:len(path)-1]
		case f[0] == "$var":
			names[f[3]] = strings.Join(path, ".") + "." + f[4]
		case f[0][0] == '#':
			at, err := strconv.ParseInt(f[0][1:], 10, 64)
			require.NoError(t, err)
			require.Greater(t, at, now)
			now = at
		case now >= 0 && f[0][0] == 'b':
			add(f[0][1:], f[1])
		case now >= 0 && f[0][0] != '$':
			add(f[0][:1], f[0][1:])
		}
	}
	return steps, now
}

func meanAndPeak(t *testing.T, steps []step, end int64) (mean float64, peak units.Bytes) {
	t.Helper()
	for i, s := range steps {
		until := end
		if i+1 < len(steps) {
			until = steps[i+1].at
		}
		value, err := strconv.ParseInt(s.value, 16, 64)
		require.NoError(t, err)
		mean += float64(value*(until-s.at)) / float64(end-steps[0].at)
		peak = max(peak, units.Bytes(value))
	}
	return mean, peak
}

// throughGTKWave converts a dump to GTKWave's own format and back, checks that nothing changes, and parses it.
func throughGTKWave(t *testing.T, dump []byte) (map[string][]step, int64) {
	t.Helper()
	toFST, toVCD := testenv.Tool(t, "vcd2fst"), testenv.Tool(t, "fst2vcd")
	vcd, fst := filepath.Join(t.TempDir(), "a.vcd"), filepath.Join(t.TempDir(), "a.fst")
	require.NoError(t, os.WriteFile(vcd, dump, 0o600))
	output, err := exec.Command(toFST, vcd, fst).CombinedOutput()
	require.NoError(t, err)
	require.Empty(t, string(output))
	converted, err := exec.Command(toVCD, fst).Output()
	require.NoError(t, err)

	steps, end := parse(t, converted)
	ours, _ := parse(t, dump)
	require.Equal(t, ours, steps)
	return steps, end
}

func TestGTKWaveReadsTheReportedOccupancy(t *testing.T) {
	dump, result, _ := record(t, busy, "1-4,70", window(2*units.Microsecond, selection.Forever))
	steps, end := throughGTKWave(t, dump)
	require.EqualValues(t, 22*units.Microsecond, end)
	var total float64
	for _, i := range []int{0, 1, 2, 3, 69} {
		p := result.Ports[i]
		for _, vl := range p.VLs {
			mean, peak := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.in.vl%d.occupancy_bytes", p.Port, vl.VL)], end)
			assert.InDelta(t, vl.Input.Mean, mean, 1e-3)
			assert.Equal(t, vl.Input.Peak, peak)
			total += mean
			mean, peak = meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.out.vl%d.egress_bytes", p.Port, vl.VL)], end)
			assert.InDelta(t, vl.Egress.Mean, mean, 1e-3)
			assert.Equal(t, vl.Egress.Peak, peak)
		}
		const onePacket = 83.0 / 20_000
		for side, want := range map[string]float64{"in": p.RxUtilization, "out": p.TxUtilization} {
			used, _ := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.%s.wire_data", p.Port, side)], end)
			assert.InDelta(t, want, used, 2*onePacket)
		}
	}
	assert.Greater(t, total, 10_000.0)
}

// The times follow from docs/timing.md: the link delay is 39.52 ns, and the packet takes 329.92 ns.
func TestOnePacket(t *testing.T) {
	dump, _, _ := record(t, `
chip: {preset: edr36, ports: 3, vls: 2}
traffic: [{from: 0, to: 2, sl: 1, messages: 1}]
run: {warmup: 0us, duration: 1us}`, "", window(0, selection.Forever))
	steps, _ := parse(t, dump)
	for name, want := range map[string][]step{
		"port1.in.wire_data":           {{0, "0"}, {39_520, "1"}, {369_440, "0"}},
		"port1.in.vl1.occupancy_bytes": {{0, "0"}, {41_000, "1040"}, {371_000, "0"}},
		"port1.in.crossing_to":         {{0, "0"}, {99_000, "4"}, {371_000, "0"}},
		"port1.out.wire_credit_update": {{0, "0"}, {371_000, "1"}, {371_640, "0"}},
		"port3.out.grant":              {{0, "0"}, {99_000, "1"}, {100_000, "0"}},
		"port3.out.crossing_from":      {{0, "0"}, {99_000, "1"}, {371_000, "0"}},
		"port3.out.wire_vl":            {{0, "0"}, {100_000, "1"}},
		"port3.out.vl1.credit_blocks":  {{0, "800"}, {100_000, "7bf"}, {511_000, "800"}},
	} {
		assert.Equal(t, want, steps["switch0."+name], name)
	}
}

func TestARequestStaysHighUntilItsGrant(t *testing.T) {
	dump, _, _ := record(t, "{chip: {preset: edr36, ports: 3}, traffic: [{from: 0-1, to: 2, messages: 1}]}", "", window(0, selection.Forever))
	steps, _ := parse(t, dump)
	assert.Equal(t, []step{{0, "0"}, {99_000, "2"}, {371_000, "0"}}, steps["switch0.port3.out.vl0.requests_from"])
	assert.Equal(t, []step{{0, "0"}, {99_000, "4"}, {371_000, "0"}}, steps["switch0.port2.in.vl0.requests_to"])
}

func TestWindowAndLimit(t *testing.T) {
	dump, _, summary := record(t, busy, "1", window(3*units.Microsecond, 4*units.Microsecond))
	steps, end := parse(t, dump)
	assert.EqualValues(t, 3*units.Microsecond, steps["switch0.port1.out.grant"][0].at)
	assert.EqualValues(t, 4*units.Microsecond, end)
	assert.Equal(t, Summary{Signals: 23, Until: 4 * units.Microsecond}, summary)

	o := window(0, selection.Forever)
	o.Limit = 4 * units.KiB
	dump, _, summary = record(t, busy, "1", o)
	assert.True(t, summary.Limited)
	assert.Less(t, len(dump), 6000)

	_, _, summary = record(t, busy, "1", window(units.Second, selection.Forever))
	assert.True(t, summary.Empty)
}

func TestNamesStayNames(t *testing.T) {
	assert.Equal(t, "a__end__1_b", identifier("a $end\n#1.b"))
}

// linksOnly passes on the events that a user's own switch reports.
type linksOnly struct{ sim.Probe }

func (p linksOnly) Observe(e *sim.Event) {
	if e.Kind != sim.Request && e.Kind != sim.Grant && e.Kind != sim.Vacate {
		p.Probe.Observe(e)
	}
}

func TestAUsersSwitchHasOnlyTheSignalsOfItsLinks(t *testing.T) {
	whole, _, _ := record(t, busy, "1", window(0, 5*units.Microsecond))
	want, _ := parse(t, whole)
	maps.DeleteFunc(want, func(name string, _ []step) bool {
		return regexp.MustCompile("crossing_|requests_|grant|egress_").MatchString(name)
	})

	s, err := bench.Parse("wave.yaml", []byte(busy))
	require.NoError(t, err)
	n, o := *s.Network(), window(0, 5*units.Microsecond)
	n.Switches = slices.Clone(n.Switches)
	n.Switches[0].Model, o.Ports = "theirs", []sim.End{{Port: 1}}
	var dump bytes.Buffer
	r := New(&dump, &n, o)
	result, err := bench.Run(t.Context(), s, bench.Options{Probe: linksOnly{r}})
	require.NoError(t, err)
	_, err = r.Close(result.Cycles)
	require.NoError(t, err)
	got, _ := parse(t, dump.Bytes())
	assert.Equal(t, want, got)
}
