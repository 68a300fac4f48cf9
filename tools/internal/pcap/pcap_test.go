package pcap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
	"github.com/ibchip/ibchip/tools/internal/examples"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

func mixed(tb testing.TB, sets ...string) *bench.Scenario {
	tb.Helper()
	s, err := bench.Load("testdata/mixed.yaml", sets...)
	require.NoError(tb, err)
	return s
}

func everything(tb testing.TB, s *bench.Scenario) Options {
	tb.Helper()
	ports, err := selection.Ports(s.Network(), "")
	require.NoError(tb, err)
	return Options{Selection: selection.Selection{Ports: ports, Until: selection.Forever}, In: true, Out: true, Credits: true}
}

type recorded struct {
	file    []byte
	records []capture.Record
	summary Summary
	result  *bench.Result
}

func record(t *testing.T, s *bench.Scenario, o Options) (r recorded) {
	t.Helper()
	var file bytes.Buffer
	recorder := New(&file, s.Network(), o)
	var err error
	r.result, err = bench.Run(t.Context(), s, bench.Options{Probe: recorder})
	require.NoError(t, err)
	r.summary, err = recorder.Close()
	require.NoError(t, err)
	r.file = file.Bytes()
	reader, err := capture.NewReader(&file)
	require.NoError(t, err)
	for {
		next, err := reader.Next()
		if errors.Is(err, io.EOF) {
			require.Len(t, r.records, int(r.summary.Packets))
			return r
		}
		require.NoError(t, err)
		r.records = append(r.records, next)
	}
}

// scenarios is every built-in example, cut short, and the mix at two clocks.
func scenarios(t *testing.T) []*bench.Scenario {
	t.Helper()
	all := []*bench.Scenario{mixed(t), mixed(t, "chip.preset=fdr36", "run.duration=10us")}
	for _, example := range examples.All() {
		duration := "run.duration=600ns"
		if example.Name != "uniform" && example.Name != "head-of-line" {
			duration = testenv.Pick("run.duration=2us", "run.duration=4us")
		}
		sets := []string{"run.warmup=0", duration}
		if example.Name == "allreduce" || example.Name == "training" { // none of their own packets passes through a switch so soon
			sets = append(sets, "traffic=[{from: 0, to: 1, load: 0.2, arrivals: constant}]")
		}
		s, err := bench.Parse(example.Name, example.Text, sets...)
		require.NoError(t, err)
		all = append(all, s)
	}
	return all
}

func TestCaptureAgreesWithCountersAndChangesNoResult(t *testing.T) {
	for _, s := range scenarios(t) {
		r := record(t, s, everything(t, s))
		require.True(t, slices.IsSortedFunc(r.records, func(a, b capture.Record) int { return a.Time.Compare(b.Time) }))
		packets, words := map[string]uint64{}, map[string]uint64{}
		noisy := slices.Contains(s.Network().Hazards(), sim.BitErrors) // TestDamageShowsOnArrivalAlone counts its wrong CRCs
		for _, c := range r.records {
			if !c.Link {
				require.True(t, packetfmt.CheckICRC(c.Data) && (noisy || packetfmt.CheckVCRC(c.Data)))
				packets[c.InterfaceName]++
				words[c.InterfaceName] += uint64(len(c.Data) / 4)
			}
		}
		require.NotEmpty(t, packets)
		for _, p := range r.result.Ports {
			name, c := fmt.Sprintf("%s/%d:", p.Switch, p.Port), p.Counters
			require.Equal(t, []uint64{c.PortRcvPkts, c.PortRcvData, c.PortXmitPkts, c.PortXmitData},
				[]uint64{packets[name+"in"], words[name+"in"], packets[name+"out"], words[name+"out"]}, name)
		}

		plain, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		plain.Perf = r.result.Perf
		require.Equal(t, plain, r.result)
	}
}

// A flow-control packet's FCTBS counts the blocks that went before it on its wire,
// so it is right only if it has the right interface and place in time.
func TestCreditsLieAmongTheDataAsOnTheWire(t *testing.T) {
	s := mixed(t, "run.duration=20us")
	blocks, checked := map[[2]int]int{}, map[bool]int{}
	for _, c := range record(t, s, everything(t, s)).records {
		if !c.Link {
			blocks[[2]int{c.Interface, int(c.Data[0] >> 4)}] += (len(c.Data) + 63) / 64
			continue
		}
		var f packetfmt.FlowControl
		require.NoError(t, f.Decode(c.Data))
		require.Equal(t, blocks[[2]int{c.Interface, int(f.VL)}]%4096, int(f.FCTBS), "%s at %v", c.InterfaceName, c.Time)
		checked[strings.HasSuffix(c.InterfaceName, ":in")]++
	}
	assert.Greater(t, min(checked[true], checked[false]), 100)
}

func TestOptionsChooseAPartOfTheWholeCapture(t *testing.T) {
	s := mixed(t)
	whole := record(t, s, everything(t, s))
	describe := func(records []capture.Record, keep func(capture.Record) bool) (lines []string) {
		for _, c := range records {
			if keep(c) {
				lines = append(lines, fmt.Sprintf("%d %s %x", c.Time.UnixNano(), c.InterfaceName, c.Data[len(c.Data)-6:]))
			}
		}
		return lines
	}
	check := func(change func(*Options), keep func(capture.Record) bool) {
		t.Helper()
		o := everything(t, s)
		change(&o)
		got := describe(record(t, s, o).records, func(capture.Record) bool { return true })
		assert.NotEmpty(t, got)
		assert.Equal(t, describe(whole.records, keep), got)
	}
	check(func(o *Options) { o.Credits = false }, func(c capture.Record) bool { return !c.Link })
	check(func(o *Options) { o.In = false }, func(c capture.Record) bool { return strings.HasSuffix(c.InterfaceName, ":out") })
	check(func(o *Options) { o.Out, o.Ports = false, o.Ports[2:3] }, func(c capture.Record) bool { return c.InterfaceName == "switch0/3:in" })
	check(func(o *Options) { o.From, o.Until = 999_500, 1_999_500 }, func(c capture.Record) bool { return c.Time.UnixNano()/1000 == 1 })

	for _, limit := range []int64{10, whole.summary.Packets - 1, whole.summary.Packets} {
		o := everything(t, s)
		o.Limit = limit
		r := record(t, s, o)
		assert.Equal(t, whole.records[:limit], r.records)
		assert.Equal(t, limit < whole.summary.Packets, r.summary.Limited)
	}
}

func TestMemoryDoesNotGrowWithTheRun(t *testing.T) {
	s := mixed(t, "run.duration=200us")
	recorder := New(io.Discard, s.Network(), everything(t, s))
	_, err := bench.Run(t.Context(), s, bench.Options{Probe: recorder})
	require.NoError(t, err)
	summary, err := recorder.Close()
	require.NoError(t, err)
	assert.Greater(t, summary.Packets, int64(50_000))
	assert.Less(t, len(recorder.free), 200, "every sighting that was ever made ends up here")
}

func TestALiveReaderNeedNotWaitForAFullBuffer(t *testing.T) {
	s := mixed(t)
	var pipe bytes.Buffer
	recorder := New(&pipe, s.Network(), everything(t, s))
	recorder.Observe(&sim.Event{Kind: sim.CreditOut, Port: 1})
	header := pipe.Len()
	require.Positive(t, header)
	recorder.flushedAt = time.Now().Add(-flushInterval)
	for range eventsPerLook {
		recorder.Observe(&sim.Event{Kind: sim.Vacate, Port: 1, Cycle: units.Cycle(1000)})
	}
	assert.Greater(t, pipe.Len(), header)
}

// BenchmarkCapture times the simulation, the encoding and the writing of a file together.
func BenchmarkCapture(b *testing.B) {
	for size, duration := range map[string]string{"4KiB": "40us", "256B": "10us", "64B": "5us"} {
		b.Run(size, func(b *testing.B) {
			s, err := bench.Parse("bench", fmt.Appendf(nil,
				"traffic: [{pattern: uniform, load: 0.6, size: %s}]\nrun: {warmup: 0, duration: %s}", size, duration))
			require.NoError(b, err)
			o, path := everything(b, s), filepath.Join(b.TempDir(), "bench.pcapng")
			o.Credits = false
			var summary Summary
			for b.Loop() {
				file, err := os.Create(path)
				require.NoError(b, err)
				recorder := New(file, s.Network(), o)
				_, err = bench.Run(b.Context(), s, bench.Options{Probe: recorder})
				require.NoError(b, err)
				summary, err = recorder.Close()
				require.NoError(b, errors.Join(err, file.Sync(), file.Close()))
			}
			info, err := os.Stat(path)
			require.NoError(b, err)
			b.SetBytes(info.Size())
			b.ReportMetric(math.Round(float64(summary.Packets)*float64(b.N)/b.Elapsed().Seconds()), "packets/s")
		})
	}
}
