package golden_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/randscenario"
)

func init() {
	workload.Register("gossip", func(c workload.Config) (*gossip, error) { return &gossip{Config: c, owed: 2, left: 6}, nil })
}

// gossip sends a message for each that it gets or completes, up to a limit. What it sends depends on when and in which order it hears of them.
type gossip struct {
	workload.Config
	owed, left int
	heard      uint64
}

func (g *gossip) Next(now sim.Tick) (workload.Message, sim.Tick) {
	if g.owed == 0 || g.left == 0 {
		return workload.Message{}, workload.Never
	}
	g.owed, g.left = g.owed-1, g.left-1
	others := slices.DeleteFunc(slices.Clone(g.To), func(host int) bool { return host == g.Host })
	return workload.Message{To: others[g.heard%uint64(len(others))], Size: sim.Bytes(1 + g.heard%2000)}, now
}

func (g *gossip) Done() bool { return true }

func (g *gossip) Sent(_ workload.Message, now sim.Tick) {
	g.owed, g.heard = g.owed+1, 3*g.heard+uint64(now)
}

func (g *gossip) Received(_ workload.Message, now sim.Tick) {
	g.owed, g.heard = g.owed+1, 5*g.heard+uint64(now)
}

func TestModelsAgreeOnRandomHosts(t *testing.T) {
	forSeeds(t, (*agreementSeeds+4)/5, func(t *testing.T, seed uint64) {
		text := randscenario.Hosts(t, seed, "gossip")
		t.Log("\n" + text)
		s, err := bench.Parse("random.yaml", []byte(text))
		require.NoError(t, err)
		requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)

		run := func(text []byte, check bool) *bench.Result {
			s, err := bench.Parse("random.yaml", text)
			require.NoError(t, err)
			r, err := bench.Run(t.Context(), s, bench.Options{Check: check})
			require.NoError(t, err)
			r.Perf, r.Warnings = bench.Perf{}, nil
			return r
		}
		r := run([]byte(text), true)
		require.Equal(t, r, run(r.Scenario, false), "the filled-in scenario")
		if r.Collectives != nil {
			blank := run([]byte(strings.ReplaceAll(text, "data: real", "data: none")), false)
			require.Equal(t, r.Ports, blank.Ports, "without data")
			for i, c := range r.Collectives {
				require.Equal(t, c.TimeNS, blank.Collectives[i].TimeNS, "without data")
			}
		}
		if s.UntilDone() && !strings.Contains(text, "retries: 0") {
			requireAllFinished(t, r)
		}
	})
}

func requireAllFinished(t *testing.T, r *bench.Result) {
	t.Helper()
	require.Contains(t, []bench.Status{bench.StatusOK, bench.StatusSaturated}, r.Status, r.Bottleneck)
	for _, c := range r.Collectives {
		require.True(t, c.Finished && !c.Wrong(), c.Name)
	}
	for _, w := range r.Workloads {
		require.True(t, w.Finished, w.Name)
	}
	for _, e := range r.Traffic {
		if e.Name != "endless" {
			require.Positive(t, e.MessagesCompleted, e.Name)
			require.Zero(t, e.Latency.OldestPending, e.Name)
		}
	}
}

// Each packet on one VL makes the bus withdraw that of the other, which may be stalled for credit at the time.
func TestModelsAgreeOnAStallBesideABus(t *testing.T) {
	s, err := bench.Parse("bus.yaml", []byte(`
chip: {ports: 3, vls: 2, mtu: 1024, buffer: {per_vl: 2KiB}}
link: {length: 30m}
host: {adapter: {preset: ideal, pcie: 100Gb/s}}
traffic: [{from: 0, to: 1, size: 1KiB, load: 1, messages: 20}, {from: 0, to: 2, size: 300B, load: 1, messages: 60, sl: 1}]`))
	require.NoError(t, err)
	requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)
}

// Long packets keep host 0's wire busy, so the fast engine hears late of a failed connection, whose flush makes room for more messages.
func TestModelsAgreeOnAFlushBehindABusyWire(t *testing.T) {
	for _, eager := range []string{"0B", "1KiB"} {
		for at := 500; at < 3000; at += 700 {
			s, err := bench.Parse("flush.yaml", fmt.Appendf(nil, `
chip: {ports: 4, vls: 2}
link: {speed: QDR}
host: {software: mpi, adapter: {preset: ideal, post: 7ns, latency: 300ns, complete: 9ns, eager: %s}}
reliable: {timeout: 2500ns, retries: 0, window: 1}
events: [{at: %dns, link_down: 1}]
traffic: [{from: 0, to: 1-2, op: send, size: 8B, load: 1, qps: 2}, {from: 0, to: 3, op: uc-send, size: 4KiB, load: 0.7, sl: 1}]
run: {warmup: 0ns, duration: 30us}`, eager, at))
			require.NoError(t, err)
			requireEnginesAgree(t, s, checkedEngine(t), reference.NewEngine, unwatched)
		}
	}
}
