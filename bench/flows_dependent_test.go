package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/result"
)

const dependentHeader = "id,start_us,source,destination,size,depends_on\n"

func endOf(f result.Flow) float64 { return f.StartNS + f.CompletionNS }

func TestADependentFlowStartsWhenTheOtherIsDelivered(t *testing.T) {
	for _, version := range []string{"version=1", "version=2"} {
		f := flowsOf(t, dependentHeader+"first,0,0,1,1MiB,\nsecond,0,1,2,1MiB,first\nlate,90,2,3,1,second", version, "link.framing=2B").Each
		assert.InDelta(t, endOf(f[0]), f[1].StartNS, 1e-6)
		assert.InDelta(t, 42700, endOf(f[1]), 100)
		assert.InDelta(t, 1, f[1].Slowdown(), 1e-3)
		assert.InDelta(t, 90000, f[2].StartNS, 1e-6)
	}
}

func TestFilesOfOtherSimulatorsRun(t *testing.T) {
	for _, text := range []string{
		"2\n2 1 3 100 200000 2.0\n3 1 3 100 200000 2.0\n",
		"Nodes 4\nConnections 2\n0->1 id 1 start 0 size 200000\n2->3 id 2 start 0 size 200000\n",
		"start_us source destination size_bytes\n0 2 1 200000\n0 3 1 200000\n",
	} {
		f := flowsOf(t, text)
		assert.Equal(t, []int64{2, 200000, 200000}, []int64{f.Finished, int64(f.Each[0].Size), int64(f.Each[1].Size)}, text)
	}
}

func TestTriggersWaitForACKsInTurn(t *testing.T) {
	const matrix = "0->1 start 0 size 400000 send_done_trigger 1\n2->3 start 0 size 4000 send_done_trigger 1\n" +
		"0->2 trigger 1 size 64\n0->3 trigger 1 size 64\ntrigger id 1 multishot"
	for _, latency := range []string{"host.latency=0ns", "host.latency=1us"} {
		f := flowsOf(t, matrix, latency).Each
		ack := flowsOf(t, "0,0,1,0").Each[0].IdealNS
		assert.InDelta(t, endOf(f[1])+ack, f[2].StartNS, 4, latency)
		assert.InDelta(t, endOf(f[0])+ack, f[3].StartNS, 4, latency)
	}
	_, err := loadFlows(t, matrix).With("traffic.w.op=uc-send")
	require.ErrorContains(t, err, "line 1: send_done_trigger waits for an ACK")
}

// randomDependents returns flows among 8 hosts, and the rows that each waits for.
func randomDependents(seed uint64) (text string, after [][]int) {
	r := rand.New(rand.NewPCG(seed, 0))
	text, after = dependentHeader, make([][]int, 40)
	for i := range after {
		var ids []string
		for range min(i, r.IntN(4)) {
			after[i] = append(after[i], r.IntN(i))
			ids = append(ids, fmt.Sprint(after[i][len(ids)]))
		}
		from := r.IntN(8)
		text += fmt.Sprintf("%d,%d,%d,%d,%d,%s\n", i, i%3, from, (from+1+r.IntN(7))%8, r.IntN(30000), strings.Join(ids, " "))
	}
	return text, after
}

func TestDependentFlowsKeepTheRuleOnAnyEngine(t *testing.T) {
	for seed, sets := range [][]string{
		{}, {"traffic.w.op=send", "reliable.timeout=70us"}, {"host.latency=300ns", "traffic.w.qps=1"}, {"run={warmup: 2us, duration: 60us}"},
		{"traffic=[{name: w, flows: f.csv}, {load: 0.3}]"}, {"link.phy_latency=0ns", "link.length=0m"},
	} {
		text, after := randomDependents(uint64(seed))
		s := loadFlows(t, text, append(sets, "fabric={topology: fat-tree, hosts: 8}")...)
		first, err := bench.Run(t.Context(), s, bench.Options{Workers: 1})
		require.NoError(t, err)
		flows := first.Traffic[0].Flows.Each
		for i, f := range flows {
			require.True(t, f.Finished, sets)
			want := float64(i%3) * 1000
			for _, other := range after[i] {
				end := endOf(flows[other])
				if flows[other].Destination != f.Source && seed != 2 { // a host's latency hides the cycle
					end = math.Ceil(end-1e-6) + 1
				}
				want = max(want, end)
			}
			require.InDelta(t, want, f.StartNS, 1e-6, "%v, flow %d", sets, i)
		}
		for _, o := range []bench.Options{{Workers: 3}, {WakeAll: true, Check: true}} {
			again, err := bench.Run(t.Context(), s, o)
			require.NoError(t, err)
			require.Equal(t, first.Traffic, again.Traffic, sets)
			require.Equal(t, first.Window, again.Window, sets)
			require.Equal(t, first.Bottleneck, again.Bottleneck, sets)
		}
	}
}

func TestIdleTimeBeforeAndBetweenDependentFlowsIsFree(t *testing.T) {
	r, err := bench.Run(t.Context(), loadFlows(t, dependentHeader+"b,0,2,3,64,a\na,2s,0,1,64,\nc,50s,0,1,64,b\nd,0,2,3,64,c"), bench.Options{})
	require.NoError(t, err)
	assert.InDelta(t, 2e9, r.Window.StartNS, 128)
	assert.EqualValues(t, 4, r.Traffic[0].Flows.Finished)
	assert.Less(t, r.Traffic[0].Latency.Max, 1000.0)
}

func TestAHeldFlowIsNotPending(t *testing.T) {
	r, err := bench.Run(t.Context(), loadFlows(t, dependentHeader+"a,15,0,1,16MiB,\nb,0,2,3,64,a", "run={warmup: 0ns, duration: 20us}"), bench.Options{})
	require.NoError(t, err)
	e := r.Traffic[0]
	assert.Equal(t, []bool{false, true}, []bool{e.Flows.Each[0].Held, e.Flows.Each[1].Held})
	assert.InDelta(t, 5000, e.Latency.OldestPending, 1)
	assert.InDelta(t, 5000, e.Flows.Completion.Max, 1)
	assert.NotEqual(t, result.StatusDeadlock, r.Status)
}

func TestALostDependencyEndsTheRun(t *testing.T) {
	const rows, outage = dependentHeader + "a,0,0,1,1MiB,\nb,0,2,3,64,a\nc,0,1,3,64,a", "events=[{at: 5us, link_down: 1}, {at: 7us, link_up: 1}]"
	for _, traffic := range []string{"traffic.w.sl=0", "traffic=[{name: w, flows: f.csv}, {from: 2, to: 3, load: 0.1}]"} {
		r, err := bench.Run(t.Context(), loadFlows(t, rows, outage, traffic), bench.Options{})
		require.NoError(t, err)
		assert.Equal(t, result.StatusDeadlock, r.Status)
		assert.Contains(t, r.Bottleneck, "2 flows of w will never start")
		assert.Contains(t, r.Bottleneck, "line 2")
	}
	assert.EqualValues(t, 3, flowsOf(t, rows, outage, "traffic.w.op=send").Finished)
}

func TestSizesFromADistributionGiveTheirMeanAndLoad(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "cdf.txt")
	require.NoError(t, os.WriteFile(path, []byte("0 0\n1000 50\n9000 100\n"), 0o600))
	s, err := bench.ParseAt(filepath.Join(dir, "s.yaml"), []byte("{chip: {ports: 4}, traffic: [{size: {cdf: cdf.txt}, load: 0.4}], run: {warmup: 5us, duration: 2ms}}"))
	require.NoError(t, err)
	assert.Equal(t, []string{path}, s.Files())
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	e := r.Traffic[0]
	assert.InEpsilon(t, 2750, e.GoodputGbps*r.Window.LengthNS/8/float64(e.MessagesCompleted), 0.015)
	assert.InEpsilon(t, 0.4, e.Throughput, 0.02)

	filled, err := bench.Parse("filled", r.Scenario)
	require.NoError(t, err)
	assert.Equal(t, s.Files(), filled.Files())
	written, err := s.AsWritten()
	require.NoError(t, err)
	moved, err := bench.Parse("written", written)
	require.NoError(t, err)
	assert.Equal(t, s.Files(), moved.Files())
}
