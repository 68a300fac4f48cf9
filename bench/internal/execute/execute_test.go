package execute_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/graph/goal"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

func read(tb testing.TB, text string) *graph.Graph {
	tb.Helper()
	g, _, err := goal.Read("a.goal", strings.NewReader(text))
	require.NoError(tb, err)
	require.NoError(tb, g.Check())
	return g
}

// runOnDelays runs a graph on a fabric that is only a delay.
func runOnDelays(g *graph.Graph) *execute.Run {
	ranks := slices.Repeat([]collective.Rank{{Costs: process.Costs{Eager: eager}}}, len(g.Ranks))
	run := execute.New(&execute.Spec{Graph: g, Ranks: ranks, Clock: units.GHz, Server: process.ServerLink{Ranks: 1}}, nil)
	for _, p := range run.Processes {
		p.Post = func(m *process.Message) {
			p.At(p.Now(), m.Left)
			m.To.At(p.Now()+latency, m.Arrived)
		}
	}
	for {
		p := slices.MinFunc(run.Processes, func(a, b *process.Process) int { return cmp.Compare(a.Due(), b.Due()) })
		if p.Due() == process.Never {
			return run
		}
		p.Step()
	}
}

func TestRandomGraphsRunAsTheRulesAllow(t *testing.T) {
	for seed := range testenv.Pick[uint64](300, 5000) {
		text := randscenario.GOAL(seed, 1+int(seed%4))
		g := read(t, text)
		run, got := runOnDelays(g), make([][]span, len(g.Ranks))
		for rank := range got {
			got[rank] = []span{}
			for _, r := range run.Records(rank) {
				got[rank] = append(got[rank], span{r.Start, r.End})
			}
		}
		_, finished := run.Finished()
		require.True(t, finished, text)
		random := rand.New(rand.NewPCG(seed, 0))
		want := evaluate(g, random, got)
		for tries := 0; tries < 5000 && !reflect.DeepEqual(want, got); tries++ {
			want = evaluate(g, random, got)
		}
		require.Equal(t, want, got, "seed %d\n%s", seed, text)
	}
}

func TestAMessageTakesTheOldestReceiveThatFits(t *testing.T) {
	patterns := []string{"1 tag 7", "-1 tag 7", "1 tag -1", "-1 tag -1"}
	for _, first := range patterns {
		for _, second := range patterns {
			records := runOnDelays(read(t, fmt.Sprintf("num_ranks 2\nrank 0 {\nrecv 8b from %s\nrecv 8b from %s\n}\n"+
				"rank 1 {\nsend 8b to 0 tag 7\nc: calc 5\ns: send 8b to 0 tag 7\ns requires c\n}", first, second))).Records(0)
			require.Equal(t, []units.Tick{latency, latency + 5000}, []units.Tick{records[0].End, records[1].End}, "%s, then %s", first, second)
		}
	}
}

// BenchmarkOperations passes messages round 16 ranks. The bytes that an operation keeps must not grow with their number.
func BenchmarkOperations(b *testing.B) {
	const ranks = 16
	for _, operations := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(operations), func(b *testing.B) {
			var text strings.Builder
			fmt.Fprintf(&text, "num_ranks %d\n", ranks)
			for rank := range ranks {
				fmt.Fprintf(&text, "rank %d {\nr0: calc 1\n", rank)
				for i := 1; i <= operations/ranks/2; i++ {
					fmt.Fprintf(&text, "s%d: send 8b to %d\nr%[1]d: recv 8b from %[3]d\ns%[1]d requires r%[4]d\nr%[1]d requires s%[1]d\n", i, (rank+1)%ranks, (rank+ranks-1)%ranks, i-1)
				}
				text.WriteString("}\n")
			}
			g := read(b, text.String())
			before := liveBytes()
			var run *execute.Run
			for b.Loop() {
				run = runOnDelays(g)
			}
			b.ReportMetric((liveBytes()-before)/float64(operations), "B/operation")
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*operations), "ns/operation")
			_, finished := run.Finished()
			require.True(b, finished)
			runtime.KeepAlive(&text)
		})
	}
}

func liveBytes() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}
