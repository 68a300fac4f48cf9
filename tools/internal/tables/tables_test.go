package tables

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"0 ns": text.Duration(0), "90.0 ns": text.Duration(90), "999 ns": text.Duration(999.4), "1.00 µs": text.Duration(999.6),
		"12.3 ms": text.Duration(12.34e6), "7200 s": text.Duration(7.2e12),
		"0 B": text.Size(0.2), "64 B": text.Size(units.Bytes(64)), "1000 B": text.Size(1000.0), "64 KiB": text.Size(64 * units.KiB),
		"4.03 KiB": text.Size(4122.0), "4.00 KiB": text.Size(4097.0), "100 KiB": text.Size(100 * units.KiB), "20 MiB": text.Size(20 * units.MiB),
		"0 Gb/s": text.Rate(0), "397 Gb/s": text.Rate(397.2), "20.3 Tb/s": text.Rate(20340), "500 Mb/s": text.Rate(0.5),
		"0.0%": text.Percent(0), "<0.01%": text.Percent(1e-6), "0.25%": text.Percent(0.0025), "58.6%": text.Percent(0.586),
		"0": text.Count(0), "999": text.Count(999), "1,000": text.Count(1000), "123,456,789": text.Count(123456789),
		"a-very-lo…f-them-1": name("a-very-long-name-for-one-of-them-1"),
	} {
		assert.Equal(t, want, got)
	}
}

// result has an entry and a VL for each name. Port 2 is fuller than port 1, and port 3 is idle.
func result(names ...string) *bench.Result {
	latency := bench.Latency{Min: 130, Mean: 1500, P50: 1200, P99: 12000, P999: 123000, Max: 234000, Samples: 5000}
	r := &bench.Result{
		Scenario: json.RawMessage(`{
			"chip": {"preset": "ndr64", "ports": 3, "vls": 15, "clock": "1GHz", "datapath": "64B", "forwarding": "cut-through",
				"queueing": "voq", "allocator": "islip", "iterations": 2, "read_ports": 1},
			"link": {"speed": "NDR", "width": "4x", "length": "2m", "medium": "copper"},
			"traffic": [{"name": "bulk", "pattern": "permutation", "sl": 2, "size": {"64B": 1, "4KiB": 3}}],
			"run": {"seed": 18446744073709551615}}`),
		Status: bench.StatusOK, Window: bench.Window{StartNS: 2e4, LengthNS: 2e5}, HopLatency: latency,
		Wait:       bench.Wait{NoCredit: 300, BusyWire: 100},
		Bottleneck: strings.Repeat("The verdict can be long. ", 7),
		Ports:      []bench.PortResult{{Port: 1}, {Port: 2}, {Port: 3, Peer: "idle", VLs: []bench.VLResult{{}}}},
	}
	for vl, name := range names {
		r.Traffic = append(r.Traffic, bench.TrafficResult{
			Name: name, Offered: 1, Throughput: 0.5, MinThroughput: 0.25, GoodputGbps: 12700,
			Latency: bench.MessageLatency{Latency: latency}, NetworkLatency: latency,
			Sources: []bench.SourceResult{{Host: 1, Offered: 1, Throughput: 0.5}},
		})
		for i := range 2 {
			peak := units.Bytes(10*(i+1)+vl) * units.KiB
			r.Ports[i].Counters.PortRcvPkts++
			r.Ports[i].VLs = append(r.Ports[i].VLs, bench.VLResult{
				VL: units.VL(vl), RxPackets: 1,
				Input:  bench.Occupancy{Capacity: 64 * units.KiB, Mean: 512, P99: 8 * units.KiB, Peak: peak},
				Egress: bench.EgressOccupancy{Capacity: 16 * units.KiB, Mean: 100, Peak: units.Bytes(2-i) * units.KiB},
			})
		}
	}
	return r
}

func render(t *testing.T, r *bench.Result, opt Options) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Write(&out, r, opt))
	for line := range strings.SplitSeq(out.String(), "\n") {
		assert.LessOrEqual(t, utf8.RuneCountInString(line), layout.ScreenWidth, line)
		assert.False(t, strings.ContainsFunc(line, unicode.IsControl), "%q", line)
	}
	return out.String()
}

func TestSummaryPutsEachFigureInItsColumn(t *testing.T) {
	r := result("bulk")
	r.Traffic[0].CI95 = &bench.Intervals{Throughput: 0.004, Latency: &bench.LatencyIntervals{Mean: 40}}
	out := render(t, r, Options{})
	for _, line := range []string{
		`Run +200 µs measured after 20.0 µs of warm-up, seed 18446744073709551615;.*`,
		`bulk +permutation +2 +mix +1 +100.0% +50.0% +0.4% +25.0% +12.7 Tb/s`,
		`bulk +130 ns +1.50 µs +3% +1.20 µs +12.0 µs +123 µs\* +234 µs +1.50 µs +12.0 µs`,
		`0 +2 +64 KiB +512 B +8 KiB +20 KiB +1 +16 KiB +100 B +2 KiB`,
		`400 ns +300 ns \(75%\) +0 ns +0 ns +0 ns +100 ns \(25%\)`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", out)
	}
	assert.Contains(t, out, "*Too few samples")
	assert.NotContains(t, out, "Drops")
}

func TestFourEntriesFitOneScreen(t *testing.T) {
	long := strings.Repeat("long", 20)
	r := result(long+"1", long+"2", long+"3", long+"4")
	r.Drops = []bench.Drop{{Reason: "vl15-full", Packets: 1200}, {Reason: "no-route", Packets: 3}}
	r.SenderCreditStall = 1
	r.Traffic[2].Latency.OldestPending = 3e6
	out := render(t, r, Options{Title: long})
	assert.LessOrEqual(t, strings.Count(out, "\n"), 35, out)
	assert.Contains(t, out, "1,200 vl15-full, 3 no-route")
	assert.Regexp(t, `long3\)\shas\swaited\s3.00\sms`, out)
}

func TestManyVLsShowTheFullest(t *testing.T) {
	out := render(t, result("a", "b", "c", "d", "e", "f"), Options{})
	assert.Contains(t, out, "4 fullest of 6 VLs")
	for vl := range 6 {
		assert.Equal(t, vl >= 2, strings.Contains(out, fmt.Sprintf("\n%d ", vl)), "VL %d", vl)
	}
}

func TestNoSamplesIsNotZeroLatency(t *testing.T) {
	r := result("bulk")
	r.Traffic[0] = bench.TrafficResult{Name: "bulk", RoundTrip: &bench.Latency{}}
	r.HopLatency = bench.Latency{}
	out := render(t, r, Options{})
	assert.Regexp(t, `(?m)^bulk( +-){8}\n\(round trip\)( +-){6}$`, out)
	assert.NotContains(t, out, "*")
}

func TestNamesStayText(t *testing.T) {
	r := result("\x1b[31mred\n")
	r.Bottleneck, r.Ports[0].Peer = "It is \x1b[31mred.", "\a"
	assert.Contains(t, render(t, r, Options{Title: "\r.yaml", Ports: true}), `\x1b[31mred\n`)
}

func TestPortTablesListWhatWasNotIdle(t *testing.T) {
	r := result("bulk")
	r.Ports[1].Counters.PortXmitData, r.Ports[1].Counters.VL15Dropped = 123456, 7
	out := render(t, r, Options{Ports: true})
	for _, line := range []string{
		`1 +0 +64 KiB +512 B +8 KiB +10 KiB +16 KiB +100 B +2 KiB`,
		`2 +123,456 +0 +0 +1 +0`,
		`2 +VL15Dropped +7`,
	} {
		assert.Regexp(t, "(?m)^"+line+"$", out)
	}
	assert.NotRegexp(t, `(?m)^3 `, out)
	assert.NotContains(t, out, "PortRcvErrors")
	assert.True(t, strings.HasSuffix(out, render(t, r, Options{})), "the summary comes last")
}

func TestTheHeadlineSaysWhatTheStatusLeavesOut(t *testing.T) {
	r := result("bulk")
	r.Status = bench.StatusOK
	assert.Contains(t, render(t, r, Options{}), "── Verdict: ok ─")
	r.Unsettled, r.Traffic[0].LostMessages = "the latency of bulk was still changing", 2
	out := render(t, r, Options{})
	assert.Contains(t, out, "── Verdict: ok, not settled, with messages lost ─")
	assert.Contains(t, out, "bulk lost 2 of its messages")
	assert.Contains(t, strings.Join(strings.Fields(out), " "), r.Unsettled)
}
